/** Puts SORT's elements in order. Texts and scores stay off the JavaScript heap, and only their indexes are sorted. */
import { ByteBuffer } from '../bytes/byte-buffer.ts';
import { compareBytes, EMPTY_REGION } from '../bytes/region.ts';
import { Slice } from '../bytes/slice.ts';
import { CommandError } from '../core/command/errors.ts';
import { lazily } from '../core/common/lazily.ts';
import { sortIndexes } from '../core/common/merge-sort.ts';
import { FEW_WANTED, selectFirst } from '../core/common/select-first.ts';
import { parseDouble } from '../numbers/double.ts';
import { untilNul } from './sort-patterns.ts';

const MAX_ELEMENTS = 50_000_000;
const MAX_TEXT_BYTES = 2 ** 31 - 1;
const TOO_LARGE = new CommandError('ERR SORT takes at most 50 million elements and 2 GB of text');
const NOT_A_SCORE = new CommandError("ERR One or more scores can't be converted into double");

export type Indexes = Int32Array | number[];

/** Making a buffer takes as long as sorting dozens of elements, so those for up to this many are kept. */
const KEPT_COUNT = 4096;

/** Copies of texts, by index. */
export class Texts {
  count = 0;
  private readonly bytes = new ByteBuffer();
  private readonly keptStarts = new Int32Array(KEPT_COUNT + 1);
  /** Where each text starts, and where the last one ends. */
  private starts = this.keptStarts;
  private readonly left = new Slice();
  private readonly right = new Slice();

  /** Empties it, and makes room for so many. */
  reset(capacity = 0): this {
    if (capacity > MAX_ELEMENTS) throw TOO_LARGE;
    this.count = 0;
    this.bytes.clear();
    this.starts = capacity <= KEPT_COUNT ? this.keptStarts : new Int32Array(capacity + 1);
    this.left.set(EMPTY_REGION, 0, 0);
    this.right.set(EMPTY_REGION, 0, 0);
    return this;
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

  readonly compare = (a: number, b: number): number => {
    const { region } = this.bytes;
    const { starts } = this;
    const aLength = starts[a + 1] - starts[a];
    const bLength = starts[b + 1] - starts[b];
    return compareBytes(region, starts[a], region, starts[b], Math.min(aLength, bLength)) || aLength - bLength;
  };

  /** Compares them as C strings. */
  comparisonUntilNul(): Comparison {
    if (!this.bytes.toSlice().toBuffer().includes(0)) return this.compare;
    return (a, b) => untilNul(this.at(a, this.left)).compare(untilNul(this.at(b, this.right)));
  }
}

/** The texts of the SORT that is running. */
export const sortedTexts = lazily(() => ({ elements: new Texts(), weights: new Texts() }));

const keptScores = lazily(() => new Float64Array(KEPT_COUNT));
const keptIndexes = lazily(() => [new Int32Array(KEPT_COUNT), new Int32Array(KEPT_COUNT)]);

/** What an element is sorted by, if anything. */
export type Weigh = (element: Slice) => Slice | undefined;
/** Orders two elements by their indexes. */
export type Comparison = (a: number, b: number) => number;

/** A missing weight counts as 0, and equal ones leave it to the elements' bytes. */
export function byNumber(elements: Texts, weigh: Weigh): Comparison {
  const scores = elements.count <= KEPT_COUNT ? keptScores() : new Float64Array(elements.count);
  for (let index = 0; index < elements.count; index++) {
    const weight = weigh(elements.at(index));
    const score = weight ? parseDouble(weight) : 0;
    if (score === undefined) throw NOT_A_SCORE;
    scores[index] = score;
  }
  return (a, b) => (scores[a] === scores[b] ? elements.compare(a, b) : Math.sign(scores[a] - scores[b]));
}

/** A missing weight comes before any other. Without `weigh`, each element is its own. */
export function byText(elements: Texts, weigh: Weigh | undefined, endsAtNul: boolean): Comparison {
  const weights = weigh ? sortedTexts().weights.reset(elements.count) : elements;
  const nothing = new Slice();
  let isMissing: Uint8Array | undefined;
  for (let index = 0; weigh && index < elements.count; index++) {
    const weight = weigh(elements.at(index));
    weights.add(weight ?? nothing);
    if (weight) continue;
    isMissing ??= new Uint8Array(elements.count);
    isMissing[index] = 1;
  }
  const compare = endsAtNul ? weights.comparisonUntilNul() : weights.compare;
  return isMissing ? (a, b) => isMissing[b] - isMissing[a] || compare(a, b) : compare;
}

function unsorted(count: number): Indexes {
  const indexes = count <= KEPT_COUNT ? keptIndexes()[0].subarray(0, count) : new Int32Array(count);
  for (let index = 0; index < count; index++) indexes[index] = index;
  return indexes;
}

/**
 * The first `wantedCount` indexes of so many elements, or more, in order. Equal ones stay as they were, in either
 * direction. They are valid until the next call.
 */
export function sortedIndexes(
  count: number,
  comparison: Comparison | undefined,
  isDescending = false,
  wantedCount = count,
): Indexes {
  if (comparison === undefined) return unsorted(count);
  const compare: Comparison = isDescending ? (a, b) => comparison(b, a) : comparison;
  if (wantedCount <= FEW_WANTED) return selectFirst(count, compare, wantedCount);
  const [sorted, spare] = count <= KEPT_COUNT ? keptIndexes() : [new Int32Array(count), new Int32Array(count)];
  sortIndexes(sorted, spare, count, compare);
  return sorted.subarray(0, count);
}
