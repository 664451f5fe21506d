import { SLOT_COUNT, slotOf } from '../../bytes/hash-slot.ts';
import { Slice } from '../../bytes/slice.ts';
import type { Core } from '../../core/core.ts';
import type { JobParts } from '../../core/execution/background-job.ts';
import { BackgroundJob } from '../../core/execution/background-job.ts';
import { KeyRecord } from '../../core/keyspace/key-record.ts';

/** So many keys are weighed in a few milliseconds. */
const MAX_KEYS_AT_ONCE = 20_000;
const KEYS_PER_STEP = 500;
/** After a pass, it rests for so many times as long as that worked. */
const REST_FACTOR = 30;

/**
 * The memory of each slot's keys. Keeping it exact would cost every write, so the keys are weighed instead: on request
 * while they are few, and otherwise in a background pass, which is made again when they have changed.
 */
export class SlotMemory {
  private latest = new Float64Array(SLOT_COUNT);
  private sums = this.latest;
  private cursor = 0;
  private weighedVersion = '';
  private restsUntilMs = 0;
  private readonly job: BackgroundJob;

  constructor(private readonly parts: JobParts & Pick<Core, 'keyspace'>) {
    this.job = new BackgroundJob(parts, this.step, 'slot-stats-cycle');
  }

  /** By slot. */
  get sizesBytes(): Float64Array {
    if (this.parts.keyspace.databases[0].size > MAX_KEYS_AT_ONCE) return this.latest;
    this.latest = new Float64Array(SLOT_COUNT);
    this.weigh(0, Number.POSITIVE_INFINITY, this.latest);
    return this.latest;
  }

  /** To be called now and then, while the figures are wanted. */
  tick(): void {
    const { clock, keyspace } = this.parts;
    const [{ size, context }] = keyspace.databases;
    const version = `${size} ${context.changeCount}`;
    if (size <= MAX_KEYS_AT_ONCE || this.job.isRunning || clock.elapsedMs < this.restsUntilMs) return;
    if (version === this.weighedVersion) return;
    this.weighedVersion = version;
    this.sums = new Float64Array(SLOT_COUNT);
    this.job.workedMs = 0;
    this.job.start();
  }

  private readonly step = (): boolean => {
    this.cursor = this.weigh(this.cursor, KEYS_PER_STEP, this.sums);
    if (this.cursor !== 0) return true;
    this.latest = this.sums;
    this.restsUntilMs = this.parts.clock.elapsedMs + this.job.workedMs * REST_FACTOR;
    return false;
  };

  private weigh(cursor: number, count: number, sums: Float64Array): number {
    const [{ data, store }] = this.parts.keyspace.databases;
    const [record, key] = [new KeyRecord(store), new Slice()];
    return data.keys.scan(cursor, count, (ref) => {
      sums[slotOf(record.open(ref).key(key))] += record.sizeBytes;
    });
  }
}
