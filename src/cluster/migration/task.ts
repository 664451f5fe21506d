import type { ReplyValue } from '../../core/command/reply.ts';
import type { SlotSet } from '../bus/slot-set.ts';
import type { ClusterNode } from '../member/node.ts';
import { formatSlotRanges } from './slot-ranges.ts';

const NEVER = -1;

/** As CLUSTER MIGRATION STATUS names them. Each side goes through its own in this order. */
type ImportState = 'none' | 'connecting' | 'accumulate-buffer' | 'streaming-buffer' | 'wait-stream-eof' | 'takeover';
type ExportState = 'wait-rdbchannel' | 'wait-bgsave-start' | 'send-bulk-and-stream' | 'send-stream' | 'stream-eof';
export type Outcome = 'completed' | 'failed' | 'canceled';

/** One side's record of a migration. Times are Unix milliseconds. */
export class Task {
  state: ImportState | ExportState | Outcome = 'none';
  lastError = '';
  retryCount = 0;
  startedMs = NEVER;
  endedMs = NEVER;
  /** How long the source held writes back. */
  pauseMs = 0;

  constructor(
    readonly id: string,
    readonly operation: 'import' | 'migrate',
    readonly slots: SlotSet,
    readonly source: ClusterNode,
    readonly destination: ClusterNode,
    readonly createdMs: number,
  ) {}

  /** What a master tells its replicas: `id:source:destination:operation:state:slots`. */
  get notice(): string {
    const state = this.state === 'canceled' ? 'failed' : this.state;
    return [this.id, this.source.id, this.destination.id, this.operation, state, formatSlotRanges(this.slots)].join(
      ':',
    );
  }

  get status(): ReplyValue {
    return {
      id: this.id,
      slots: formatSlotRanges(this.slots),
      source: this.source.id,
      dest: this.destination.id,
      operation: this.operation,
      state: this.state,
      last_error: this.lastError,
      retries: this.retryCount,
      create_time: this.createdMs,
      start_time: this.startedMs,
      end_time: this.endedMs,
      write_pause_ms: this.pauseMs,
    };
  }

  noteError(reason: string): void {
    this.lastError = `${reason} (state: ${this.state})`;
  }
}
