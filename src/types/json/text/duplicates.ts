import { ByteBuffer } from '../../../bytes/byte-buffer.ts';
import type { Region } from '../../../bytes/region.ts';
import { equalBytes } from '../../../bytes/region.ts';
import { hashName, NameTable } from './name-table.ts';
import { Byte, skipName, skipString, skipValue } from './scanning.ts';

/** In the object at the end of `out`, leaves each name once: in its first place, with its last value. */
export function dropDuplicateNames(out: ByteBuffer, start: number): void {
  const { region } = out;
  const { bytes } = region;
  const table = new NameTable();
  const starts: number[] = [];
  let hasDuplicate = false;
  for (let at = start + 1; at < out.length; ) {
    const nameEnd = skipString(bytes, at);
    const hash = hashName(region, at, nameEnd);
    const earlier = table.find(hash, (index) =>
      equalBytes(region, starts[index], region, at, nameEnd - at) ? index : undefined,
    );
    if (earlier === undefined) table.add(hash, starts.length);
    else hasDuplicate = true;
    starts[earlier ?? starts.length] = at;
    at = skipValue(bytes, nameEnd + 1) + 1;
  }
  if (!hasDuplicate) return;
  const members = new ByteBuffer();
  for (const at of starts) {
    members.appendRange(region, at, skipValue(bytes, skipName(bytes, at, true)) - at);
    members.appendByte(Byte.Comma);
  }
  out.length = start + 1;
  out.append(members.toSlice());
  out.region.bytes[out.length - 1] = Byte.CloseObject;
}

/** Up to so many names of one object are compared as they come. */
const FEW_NAMES = 64;
const KEPT_HASHES = 4096;

/**
 * Says cheaply that an object has no name twice, as nearly none has. It keeps a quick hash of each name of the objects
 * that are open. Two equal hashes are only a suspicion, so input that is made to collide is merely parsed more slowly.
 */
export class NameHashes {
  count = 0;
  private hashes = new Int32Array(KEPT_HASHES);

  clear(): void {
    this.count = 0;
    if (this.hashes.length > KEPT_HASHES) this.hashes = new Int32Array(KEPT_HASHES);
  }

  /** Takes a name with its quotes, and returns its hash. */
  push({ bytes, view }: Region, start: number, end: number): number {
    let hash = 0;
    let at = start + 1;
    for (; at + 4 <= end; at += 4) hash = Math.imul(hash ^ (hash >>> 15) ^ view.getInt32(at, true), 0x2c1b_3c6d);
    for (; at < end - 1; at++) hash = Math.imul(hash ^ (hash >>> 15) ^ bytes[at], 0x297a_2d39);
    if (this.count === this.hashes.length) this.grow();
    this.hashes[this.count++] = hash;
    return hash;
  }

  /** Whether the last hash repeats one since `first`, where its object begins. False if they are many. */
  repeatsLast(first: number): boolean {
    const { hashes } = this;
    const last = this.count - 1;
    if (last - first >= FEW_NAMES) return false;
    for (let at = first; at < last; at++) if (hashes[at] === hashes[last]) return true;
    return false;
  }

  /** Ends the object. Returns whether there is a repeat that `repeatsLast` did not look for. */
  close(first: number): boolean {
    const { count } = this;
    this.count = first;
    if (count - first <= FEW_NAMES) return false;
    const sorted = this.hashes.subarray(first, count).sort();
    for (let at = 1; at < sorted.length; at++) if (sorted[at] === sorted[at - 1]) return true;
    return false;
  }

  private grow(): void {
    const larger = new Int32Array(2 * this.count);
    larger.set(this.hashes);
    this.hashes = larger;
  }
}
