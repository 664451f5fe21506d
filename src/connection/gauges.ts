/**
 * Figures about one thread's connections, in shared memory so that the core can read them without asking.
 * Each has one writer, and a reader that is a moment late does no harm.
 *
 *     a row of totals │ a row for slot 0 │ a row for slot 1 │ …          (64-bit floats)
 */
export enum Total {
  InputBytes,
  OutputBytes,
  Reads,
  Writes,
}

export enum Gauge {
  InputBytes,
  OutputBytes,
  /** The part of an unfinished request that has arrived. */
  PartialInputBytes,
  /** How much of that has been parsed. */
  ParsedInputBytes,
  /** Output that the kernel has not accepted yet. */
  BacklogBytes,
  /** Written by the core: the generation whose output must not be sent, though it may be on its way. */
  AbortedGeneration,
}

const ROW_LENGTH = 8;
/** The most connections on one thread. Rows that are never used are never committed. */
export const MAX_SLOTS = 2 ** 19;

export class Gauges {
  private readonly values: Float64Array;

  constructor(memory: SharedArrayBuffer) {
    this.values = new Float64Array(memory);
  }

  static allocate(): SharedArrayBuffer {
    return new SharedArrayBuffer((1 + MAX_SLOTS) * ROW_LENGTH * Float64Array.BYTES_PER_ELEMENT);
  }

  total(total: Total): number {
    return this.values[total];
  }

  get(slot: number, gauge: Gauge): number {
    return this.values[(1 + slot) * ROW_LENGTH + gauge];
  }

  set(slot: number, gauge: Gauge, value: number): void {
    this.values[(1 + slot) * ROW_LENGTH + gauge] = value;
  }

  reset(slot: number): void {
    this.values.fill(0, (1 + slot) * ROW_LENGTH, (2 + slot) * ROW_LENGTH);
  }

  countRead(slot: number, sizeBytes: number): void {
    this.values[Total.Reads]++;
    this.values[Total.InputBytes] += sizeBytes;
    this.values[(1 + slot) * ROW_LENGTH + Gauge.InputBytes] += sizeBytes;
  }

  countWrite(slot: number, sizeBytes: number): void {
    this.values[Total.Writes]++;
    this.values[Total.OutputBytes] += sizeBytes;
    this.values[(1 + slot) * ROW_LENGTH + Gauge.OutputBytes] += sizeBytes;
  }
}
