import type { AccessTracker } from '../../core/keyspace/access.ts';
import type { KeyRecord } from '../../core/keyspace/key-record.ts';
import type { Capture } from '../../core/structures/capture.ts';
import { afterCapture } from '../../core/structures/capture.ts';
import { KeyCommands, writeCommand } from './command-writer.ts';
import type { FilePlan } from './plan.ts';
import type { RecordEncoder } from './records.ts';
import { AS_COMMANDS, KeyHead } from './records.ts';

/** Has each key's type write it, as RDB or as commands. */
export class KeySender {
  private readonly head = new KeyHead();

  constructor(
    private readonly encoder: RecordEncoder,
    private readonly plan: FilePlan,
    private readonly access: AccessTracker,
  ) {}

  /** If `mayPause`, a large value is only begun, and the caller must step its Capture to the end. */
  send(dbIndex: number, record: KeyRecord, mayPause: boolean): Capture | undefined {
    const { stored } = record.definition;
    const isInPieces = mayPause && stored.isSavedInPieces?.(record) === true;
    if (this.plan.format === 'commands') return this.sendCommands(dbIndex, record, isInPieces);
    const type = stored.typeOf(record);
    const head = this.describe(dbIndex, record, type);
    if (!isInPieces) {
      this.encoder.key(head);
      return stored.save(record, type, this.encoder.direct);
    }
    const out = this.encoder.open(head);
    return ending(stored.save(record, type, out, out), () => out.close());
  }

  private sendCommands(dbIndex: number, record: KeyRecord, isInPieces: boolean): Capture | undefined {
    const { encoder } = this;
    const { stored, kind } = record.definition;
    const { expiry } = record;
    const key = record.key().copy();
    const type = stored.rewrite ? AS_COMMANDS : stored.typeOf(record);
    const out = encoder.open(this.describe(dbIndex, record, type));
    const pieces = isInPieces ? out : undefined;
    const capture =
      type === AS_COMMANDS
        ? stored.rewrite?.(new kind(record), new KeyCommands(out, key), pieces)
        : stored.save(record, type, out, pieces);
    return ending(capture, () => {
      out.close();
      if (expiry !== undefined) writeCommand(encoder.direct, ['PEXPIREAT', key, expiry]);
    });
  }

  private describe(dbIndex: number, record: KeyRecord, type: KeyHead['type']): KeyHead {
    const { head, access } = this;
    const { usage } = this.plan;
    head.dbIndex = dbIndex;
    head.type = type;
    record.key(head.key);
    head.expiry = record.expiry;
    if (usage !== 'none') head.usage = usage === 'idle' ? access.idleSeconds(record) : access.frequency(record);
    return head;
  }
}

function ending(capture: Capture | undefined, end: () => void): Capture | undefined {
  return capture ? afterCapture(capture, end) : void end();
}
