/**
 * Strings of a file that another thread has decompressed and checked, in the order of the file.
 *
 *     entry:  offset in the file, as a double: 8 bytes │ size there: 4 │ length: 4 │ rules: 4 │ row count: 4 │ bytes
 *
 * They only save the reader work. It decodes for itself any string that is not here, or not here in time.
 */
import { EMPTY_REGION, type Region } from '../../bytes/region.ts';
import type { Slice } from '../../bytes/slice.ts';
import type { RowRules } from './listpack-check.ts';

const STORED_BYTES_AT = 8;
const LENGTH_AT = 12;
const RULES_AT = 16;
const ROW_COUNT_AT = 20;
const ENTRY_HEADER_BYTES = 24;
const UNCHECKED = -1;

function codeOf({ width, hasScores }: RowRules): number {
  return (width << 1) | (hasScores ? 1 : 0);
}

export class DecodedWriter {
  usedBytes = 0;

  constructor(private readonly region: Region) {}

  /** For the longest string that would still fit. */
  get roomBytes(): number {
    return this.region.sizeBytes - this.usedBytes - ENTRY_HEADER_BYTES;
  }

  /** `rowCount` is what `countUsualRows` found under those rules, if anything. */
  add(offset: number, storedBytes: number, text: Slice, rules?: RowRules, rowCount?: number): void {
    const { region, usedBytes: at } = this;
    const { view } = region;
    view.setFloat64(at, offset, true);
    view.setInt32(at + STORED_BYTES_AT, storedBytes, true);
    view.setInt32(at + LENGTH_AT, text.length, true);
    view.setInt32(at + RULES_AT, rules && rowCount !== undefined ? codeOf(rules) : UNCHECKED, true);
    view.setInt32(at + ROW_COUNT_AT, rowCount ?? 0, true);
    text.copyTo(region, at + ENTRY_HEADER_BYTES);
    this.usedBytes += ENTRY_HEADER_BYTES + text.length;
  }
}

/** The reader's side: a queue of filled buffers, and a cursor in the first. */
export class DecodedStrings {
  /** The buffers that have been read to their ends. */
  readonly spares: Region[] = [];
  takenCount = 0;
  private readonly waiting: Slice[] = [];
  private region = EMPTY_REGION;
  private at = 0;
  private end = 0;

  add(entries: Slice): void {
    this.waiting.push(entries);
  }

  /** Drops the entries before an offset, and returns whether the cursor's entry is for the string there. */
  seek(offset: number): boolean {
    while (this.at < this.end || this.nextBuffer()) {
      const { view } = this.region;
      const entryOffset = view.getFloat64(this.at, true);
      if (entryOffset >= offset) return entryOffset === offset;
      this.at += ENTRY_HEADER_BYTES + view.getInt32(this.at + LENGTH_AT, true);
    }
    return false;
  }

  /** Points `into` at the cursor's string, which is valid until the next `seek`. Returns its size in the file. */
  take(into: Slice): number {
    const { region, at } = this;
    this.takenCount++;
    into.set(region, at + ENTRY_HEADER_BYTES, region.view.getInt32(at + LENGTH_AT, true));
    return region.view.getInt32(at + STORED_BYTES_AT, true);
  }

  /** Of the cursor's string, if it is known to be a usual listpack under these rules. */
  rowCountUnder(rules: RowRules): number | undefined {
    const { view } = this.region;
    const isChecked = view.getInt32(this.at + RULES_AT, true) === codeOf(rules);
    return isChecked ? view.getInt32(this.at + ROW_COUNT_AT, true) : undefined;
  }

  private nextBuffer(): boolean {
    if (this.region !== EMPTY_REGION) this.spares.push(this.region);
    const next = this.waiting.shift();
    this.region = next?.region ?? EMPTY_REGION;
    this.at = 0;
    this.end = next?.length ?? 0;
    return next !== undefined && (this.end > 0 || this.nextBuffer());
  }
}
