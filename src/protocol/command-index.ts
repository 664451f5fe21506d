import type { Region } from '../bytes/region.ts';
import { lowerCaseByte, Slice } from '../bytes/slice.ts';

export const UNKNOWN_COMMAND = -1;

/** What a parser must know of a command. Its position in the list is its id. */
export interface CommandOutline {
  /** In lower case. */
  readonly name: string;
  /** The argument that holds the first key, or 0 when that has no fixed place. */
  readonly firstKeyIndex: number;
}

/** Finds a command's id from the bytes of its name, in any letter case, without making a string. */
export class CommandIndex {
  private readonly names: Slice[];
  private readonly firstKeyIndexes: Uint8Array;
  private readonly idsByHash: Int16Array;
  private readonly longestName: number;

  constructor(outlines: readonly CommandOutline[]) {
    this.names = outlines.map(({ name }) => Slice.of(name));
    this.firstKeyIndexes = Uint8Array.from(outlines, ({ firstKeyIndex }) => firstKeyIndex);
    this.longestName = Math.max(0, ...this.names.map(({ length }) => length));
    this.idsByHash = new Int16Array(8 << (32 - Math.clz32(outlines.length))).fill(UNKNOWN_COMMAND);
    for (const [id, name] of this.names.entries()) {
      let slot = this.homeSlot(name.region.bytes, name.start, name.length);
      while (this.idsByHash[slot] !== UNKNOWN_COMMAND) slot = (slot + 1) & (this.idsByHash.length - 1);
      this.idsByHash[slot] = id;
    }
  }

  find({ bytes }: Region, start: number, length: number): number {
    if (length > this.longestName) return UNKNOWN_COMMAND;
    for (let slot = this.homeSlot(bytes, start, length); ; slot = (slot + 1) & (this.idsByHash.length - 1)) {
      const id = this.idsByHash[slot];
      if (id === UNKNOWN_COMMAND) return id;
      const name = this.names[id];
      if (name.length !== length) continue;
      let matched = 0;
      while (matched < length && lowerCaseByte(bytes[start + matched]) === name.at(matched)) matched++;
      if (matched === length) return id;
    }
  }

  firstKeyIndexOf(id: number): number {
    return id === UNKNOWN_COMMAND ? 0 : this.firstKeyIndexes[id];
  }

  private homeSlot(bytes: Buffer, start: number, length: number): number {
    let hash = 0;
    for (let index = 0; index < length; index++) hash = (Math.imul(hash, 31) + (bytes[start + index] | 0x20)) | 0;
    return hash & (this.idsByHash.length - 1);
  }
}
