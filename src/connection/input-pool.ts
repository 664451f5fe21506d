import { copyBytes, type Region } from '../bytes/region.ts';
import { allocateReusable, SpareRegions } from '../bytes/spare-regions.ts';
import type { ParseProgress } from '../protocol/request-parser.ts';

type Announcement = Pick<ParseProgress, 'announcedBytes' | 'argumentsLeft'>;

const MIN_BYTES = 256;
const MAX_LIKELY_VALUES = 16;
const MAX_SPARE_BYTES = 64 * 1024 * 1024;

/** The memory for one thread's unfinished requests. */
export class InputPool extends SpareRegions {
  /** `readBytes` is the most that one read brings, and so the most that can follow the end of a request. */
  constructor(private readonly readBytes: number) {
    super(MAX_SPARE_BYTES);
  }

  /**
   * Moves `keptBytes` of `region`, which is given up, to one of at least `minBytes`. Fresh memory only doubles,
   * whatever size the request has announced, so that it follows the bytes received. The announced size merely picks a
   * spare, or keeps the last doubling from overshooting.
   */
  grow(region: Region, keptBytes: number, minBytes: number, { announcedBytes, argumentsLeft }: Announcement): Region {
    const doubledBytes = Math.max(region.sizeBytes * 2, MIN_BYTES);
    // Only the last argument tells the size of the whole. Before it, a spare must be a doubling too.
    const isWhole = argumentsLeft === 1 && announcedBytes > 0;
    const spareBytes = Math.max(minBytes, MIN_BYTES, announcedBytes, isWhole ? 0 : doubledBytes);
    const freshBytes = isWhole ? Math.min(doubledBytes, announcedBytes + this.readBytes) : doubledBytes;
    // As much again may come with each further pair of arguments, as in an MSET of long values.
    const likelyBytes = announcedBytes * Math.min(Math.ceil(argumentsLeft / 2), MAX_LIKELY_VALUES);
    const spare = likelyBytes > spareBytes ? this.takeRoomiest(spareBytes, likelyBytes) : this.take(spareBytes);
    const larger = spare ?? allocateReusable(Math.max(minBytes, freshBytes));
    copyBytes(region, 0, larger, 0, keptBytes);
    this.release(region);
    return larger;
  }
}
