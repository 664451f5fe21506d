/** Puts SORT's elements in order. Texts and scores stay off the JavaScript heap, and only their indexes are sorted. */
import { ByteBuffer } from '../bytes/byte-buffer.ts';
import { Slice } from '../bytes/slice.ts';
import { CommandError } from '../core/command/errors.ts';
import { parseDouble } from '../numbers/double.ts';

const MAX_ELEMENTS = 50_000_000;
const MAX_TEXT_BYTES = 2 ** 31 - 1;
const TOO_LARGE = new CommandError('ERR SORT takes at most 50 million elements and 2 GB of text');
const NOT_A_SCORE = new CommandError("ERR One or more scores can't be converted into double");

/** Up to so many first elements are picked out, without sorting the rest. */
const FEW_WANTED = 32;

export type Indexes = Int32Array | number[];

/** Copies of up to `capacity` texts, by index. */
export class Texts {
  count = 0;
  private readonly bytes = new ByteBuffer();
  /** Where each text starts, and where the last one ends. */
  private readonly starts: Int32Array;
  private readonly left = new Slice();
  private readonly right = new Slice();

  constructor(capacity: number) {
    if (capacity > MAX_ELEMENTS) throw TOO_LARGE;
    this.starts = new Int32Array(capacity + 1);
  }

  readonly add = (text: Slice): void => {
    const { bytes } = this;
    if (bytes.length + text.length > MAX_TEXT_BYTES) throw TOO_LARGE;
    bytes.reserve(text.length, MAX_TEXT_BYTES);
    bytes.append(text);
    this.starts[++this.count] = bytes.length;
  };

  /** By default the Slice is used again by the next call. */
  at(index: number, into = this.left): Slice {
    const start = this.starts[index];
    return into.set(this.bytes.region, start, this.starts[index + 1] - start);
  }

  compare(a: number, b: number): number {
    return this.at(a, this.left).compare(this.at(b, this.right));
  }
}

/** What an element is sorted by, if anything. */
export type Weigh = (element: Slice) => Slice | undefined;
/** Orders two elements by their indexes. */
export type Comparison = (a: number, b: number) => number;

/** A missing weight counts as 0, and equal ones leave it to the elements' bytes. */
export function byNumber(elements: Texts, weigh: Weigh): Comparison {
  const scores = new Float64Array(elements.count);
  for (let index = 0; index < elements.count; index++) {
    const weight = weigh(elements.at(index));
    const score = weight ? parseDouble(weight) : 0;
    if (score === undefined) throw NOT_A_SCORE;
    scores[index] = score;
  }
  return (a, b) => (scores[a] === scores[b] ? elements.compare(a, b) : Math.sign(scores[a] - scores[b]));
}

/** A missing weight comes before any other. */
export function byText(elements: Texts, weigh: Weigh): Comparison {
  const weights = new Texts(elements.count);
  const isPresent = new Uint8Array(elements.count);
  const nothing = new Slice();
  for (let index = 0; index < elements.count; index++) {
    const weight = weigh(elements.at(index));
    weights.add(weight ?? nothing);
    isPresent[index] = weight ? 1 : 0;
  }
  return (a, b) => isPresent[a] - isPresent[b] || weights.compare(a, b);
}

/** The first `wantedCount` indexes of so many elements, in order. Equal ones stay as they were, in either direction. */
export function sortedIndexes(
  count: number,
  comparison: Comparison | undefined,
  isDescending = false,
  wantedCount = count,
): Indexes {
  const compare: Comparison | undefined = comparison && isDescending ? (a, b) => comparison(b, a) : comparison;
  if (compare && wantedCount <= FEW_WANTED) return selectFirst(count, compare, wantedCount);
  const indexes = new Int32Array(count);
  for (let index = 0; index < count; index++) indexes[index] = index;
  return compare ? indexes.sort(compare) : indexes;
}

/** One pass, in which most elements are compared only with the last of those that lead so far. */
function selectFirst(count: number, compare: Comparison, wantedCount: number): number[] {
  const leaders: number[] = [];
  for (let index = 0; index < count && wantedCount > 0; index++) {
    if (leaders.length === wantedCount && compare(index, leaders[wantedCount - 1]) >= 0) continue;
    let place = Math.min(leaders.length, wantedCount - 1);
    for (; place > 0 && compare(index, leaders[place - 1]) < 0; place--) leaders[place] = leaders[place - 1];
    leaders[place] = index;
  }
  return leaders;
}
