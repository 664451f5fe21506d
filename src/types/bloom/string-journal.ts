import type { Slice } from '../../bytes/slice.ts';
import type { Call } from '../../core/command/call.ts';
import type { Journal } from './string-filter.ts';

/** About what a SETRANGE takes in RESP, apart from its key and bytes. */
const COMMAND_OVERHEAD_BYTES = 40;

/** Propagates changes to a string as a SETRANGE each, or as one SET where that is shorter. */
export class StringJournal implements Journal {
  /** Offsets and lengths, in turn. */
  private readonly ranges: number[] = [];
  private costBytes = 0;

  /** `sizeBytes` is the length of the string. Once the ranges cost more than that, no more are kept. */
  constructor(
    private readonly key: Slice,
    private readonly sizeBytes: number,
  ) {}

  record(offset: number, length: number): void {
    this.costBytes += COMMAND_OVERHEAD_BYTES + this.key.length + length;
    if (this.costBytes <= this.sizeBytes) this.ranges.push(offset, length);
  }

  /** `content` is the string as it is now. */
  propagate(call: Call, content: Slice): void {
    const { key, ranges } = this;
    if (this.costBytes > this.sizeBytes) {
      call.propagate(['SET', key, content, 'KEEPTTL']);
      return;
    }
    for (let at = 0; at < ranges.length; at += 2) {
      call.propagate(['SETRANGE', key, ranges[at], content.sub(ranges[at], ranges[at] + ranges[at + 1])]);
    }
  }
}
