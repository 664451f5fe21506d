/**
 * A Buffer with a shape of its own. V8 trusts a field to hold one shape only until some object leaves that shape, and
 * libraries add properties to plain Buffers.
 */
class RegionBytes extends Uint8Array<ArrayBufferLike> {}
Object.setPrototypeOf(RegionBytes.prototype, Buffer.prototype);

/**
 * A whole ArrayBuffer with the three views that the server reads it through.
 *
 * Ring memory, arena segments and scratch buffers are all Regions, so the loops that move bytes between them see a
 * single shape and never allocate a view.
 */
export class Region {
  readonly bytes: Buffer;
  readonly view: DataView;
  readonly words: Int32Array;
  readonly sizeBytes: number;
  readonly isShared: boolean;

  constructor(readonly buffer: ArrayBufferLike) {
    this.bytes = new RegionBytes(buffer) as Buffer;
    this.view = new DataView(buffer);
    this.words = new Int32Array(buffer, 0, Math.floor(buffer.byteLength / 4));
    this.sizeBytes = buffer.byteLength;
    this.isShared = buffer instanceof SharedArrayBuffer;
  }

  /** Zero-filled. The OS commits the pages of a large one as they are first written. */
  static allocate(sizeBytes: number): Region {
    return new Region(new ArrayBuffer(sizeBytes));
  }
}

export const EMPTY_REGION = Region.allocate(0);

/** Up to here a loop beats a native copy, which must first allocate a view of the source. */
const LOOP_COPY_MAX_BYTES = 160;
/** Up to here V8's copy of shared memory beats a call into Node. */
const WORD_COPY_MAX_BYTES = 512;
/** Up to here a loop over words beats a call into V8. */
const LOOP_MOVE_MAX_BYTES = 64;
/**
 * AMD's CPUs copy over ten times slower to a place that is up to 31 bytes further into its page than the source. That is
 * common, since large buffers start alike in their pages. glibc copies short pieces with instructions that do not mind.
 */
const SHADOW_BYTES = 31;
const PAGE_BYTES = 4096;
const PIECE_BYTES = 2048;
/** Two doubles. */
const STRIDE_BYTES = 16;

/** V8's optimised code looks up a typed array's method anew at each call, which takes a quarter of a short copy's time. */
const { copyWithin, fill, set } = Uint8Array.prototype;

/** Copies between ranges that do not overlap. */
export function copyBytes(source: Region, from: number, target: Region, to: number, length: number): void {
  if (length >= STRIDE_BYTES) {
    if (length > LOOP_COPY_MAX_BYTES || !copyDoubles(source.view, from, target.view, to, length)) {
      copyNatively(source, from, target, to, length);
    }
  } else if (length >= 4) {
    // Words from both ends, which may overlap.
    const input = source.view;
    const output = target.view;
    output.setInt32(to, input.getInt32(from, true), true);
    output.setInt32(to + length - 4, input.getInt32(from + length - 4, true), true);
    if (length <= 8) return;
    output.setInt32(to + 4, input.getInt32(from + 4, true), true);
    output.setInt32(to + length - 8, input.getInt32(from + length - 8, true), true);
  } else {
    for (let done = 0; done < length; done++) target.bytes[to + done] = source.bytes[from + done];
  }
}

/** A double is the widest word that JavaScript moves. But a NaN need not keep its bits, so this gives up at one. */
function copyDoubles(input: DataView, from: number, output: DataView, to: number, length: number): boolean {
  const last = length - STRIDE_BYTES;
  for (let done = 0; ; done = Math.min(done + STRIDE_BYTES, last)) {
    const first = input.getFloat64(from + done, true);
    const second = input.getFloat64(from + done + 8, true);
    if (Number.isNaN(first) || Number.isNaN(second)) return false;
    output.setFloat64(to + done, first, true);
    output.setFloat64(to + done + 8, second, true);
    if (done === last) return true;
  }
}

function copyNatively(source: Region, from: number, target: Region, to: number, length: number): void {
  const isShadowed = length > PIECE_BYTES && ((to - from - 1) & (PAGE_BYTES - 1)) < SHADOW_BYTES;
  const pieceBytes = isShadowed ? PIECE_BYTES : length;
  for (let done = 0; done < length; done += pieceBytes) {
    copyPiece(source, from + done, target, to + done, Math.min(length - done, pieceBytes));
  }
}

function copyPiece(source: Region, from: number, target: Region, to: number, length: number): void {
  if (source === target && !source.isShared) {
    copyWithin.call(source.bytes, to, from, from + length);
    return;
  }
  const bytes = new Uint8Array(source.buffer, from, length);
  // V8 copies shared memory by words, or by bytes unless both ends are aligned alike. Buffer's fill is a plain memcpy.
  const isSlow = (source.isShared || target.isShared) && (length > WORD_COPY_MAX_BYTES || ((from ^ to) & 7) !== 0);
  if (isSlow) target.bytes.fill(bytes, to, to + length);
  else set.call(target.bytes, bytes, to);
}

/** Copies within one region. The ranges may overlap. */
export function moveBytes({ bytes, view }: Region, from: number, to: number, length: number): void {
  if (length > LOOP_MOVE_MAX_BYTES) {
    copyWithin.call(bytes, to, from, from + length);
  } else if (to < from) {
    let done = 0;
    for (; done + 4 <= length; done += 4) view.setInt32(to + done, view.getInt32(from + done, true), true);
    for (; done < length; done++) bytes[to + done] = bytes[from + done];
  } else {
    let left = length;
    for (; left >= 4; left -= 4) view.setInt32(to + left - 4, view.getInt32(from + left - 4, true), true);
    for (; left > 0; left--) bytes[to + left - 1] = bytes[from + left - 1];
  }
}

const setAside = Region.allocate(4096);

/** Exchanges the bytes before `middle` with those after it. */
export function rotateBytes(region: Region, start: number, middle: number, end: number): void {
  const frontLength = middle - start;
  const backLength = end - middle;
  const length = Math.min(frontLength, backLength);
  const aside = length <= setAside.sizeBytes ? setAside : Region.allocate(length);
  const isFrontAside = length === frontLength;
  copyBytes(region, isFrontAside ? start : middle, aside, 0, length);
  if (isFrontAside) moveBytes(region, middle, start, backLength);
  else moveBytes(region, start, start + backLength, frontLength);
  copyBytes(aside, 0, region, isFrontAside ? start + backLength : start, length);
}

export function zeroBytes({ bytes }: Region, from: number, to: number): void {
  if (to - from > LOOP_MOVE_MAX_BYTES) fill.call(bytes, 0, from, to);
  else for (let at = from; at < to; at++) bytes[at] = 0;
}

export function equalBytes(a: Region, aStart: number, b: Region, bStart: number, length: number): boolean {
  const left = a.view;
  const right = b.view;
  if (length < 4) {
    for (let done = 0; done < length; done++) {
      if (left.getUint8(aStart + done) !== right.getUint8(bStart + done)) return false;
    }
    return true;
  }
  const lastWord = length - 4;
  for (let done = 0; done < lastWord; done += 4) {
    if (left.getInt32(aStart + done, true) !== right.getInt32(bStart + done, true)) return false;
  }
  return left.getInt32(aStart + lastWord, true) === right.getInt32(bStart + lastWord, true);
}

/** Orders two ranges of equal length as `memcmp` does. */
export function compareBytes(a: Region, aStart: number, b: Region, bStart: number, length: number): number {
  const left = a.view;
  const right = b.view;
  if (length < 4) {
    for (let done = 0; done < length; done++) {
      const difference = left.getUint8(aStart + done) - right.getUint8(bStart + done);
      if (difference !== 0) return difference;
    }
    return 0;
  }
  // Big-endian words are in the order of their bytes. The last may overlap the one before it.
  const lastWord = length - 4;
  for (let done = 0; ; done = Math.min(done + 4, lastWord)) {
    const first = left.getInt32(aStart + done);
    const second = right.getInt32(bStart + done);
    if (first !== second) return first >>> 0 < second >>> 0 ? -1 : 1;
    if (done === lastWord) return 0;
  }
}

export const CACHE_LINE_BYTES = 64;
/** What `touchBytes` has loaded ends up here, or the compiler would drop the loads. */
const touched = new Int32Array(1);

/**
 * Loads a range into the CPU's cache. A walk in which each step depends on the last waits for its cache misses one
 * after the other, and in this loop they overlap.
 */
export function touchBytes({ bytes }: Region, from: number, to: number): void {
  let checksum = 0;
  for (let at = from; at < to; at = (at + CACHE_LINE_BYTES) | 0) checksum ^= bytes[at];
  touched[0] = checksum;
}

const LOOP_TEXT_MAX_LENGTH = 32;

/** Writes a latin1 string, a byte a character. */
export function writeText(text: string, target: Region, to: number): void {
  const { length } = text;
  if (length > LOOP_TEXT_MAX_LENGTH) {
    target.bytes.write(text, to, length, 'latin1');
    return;
  }
  const { view } = target;
  let done = 0;
  for (; done + 4 <= length; done += 4) {
    const low = (text.charCodeAt(done) & 0xff) | ((text.charCodeAt(done + 1) & 0xff) << 8);
    const high = (text.charCodeAt(done + 2) & 0xff) | (text.charCodeAt(done + 3) << 8);
    view.setInt32(to + done, low | (high << 16), true);
  }
  for (; done < length; done++) view.setUint8(to + done, text.charCodeAt(done));
}

export function alignUp(sizeBytes: number, alignment: number): number {
  return sizeBytes + (-sizeBytes & (alignment - 1));
}
