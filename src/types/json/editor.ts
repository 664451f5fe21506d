/** The changes that commands make. Beyond `Document`, they keep track of the kinds of arrays of numbers. */

import { ByteBuffer } from '../../bytes/byte-buffer.ts';
import { MAX_DEPTH } from './limits.ts';
import type { JsonNode } from './node.ts';
import { Document } from './storage/document.ts';
import { ArrayKind, appendFloats, formatFor, isNarrow, kindWith, roundFor } from './text/number-arrays.ts';
import { formatFloat } from './text/numbers.ts';
import type { JsonText } from './text/parser.ts';
import { literalText } from './text/parser.ts';
import { Byte, startsNumber } from './text/scanning.ts';

export function fitsDepth(depth: number, value: JsonText): boolean {
  return depth + value.depth < MAX_DEPTH;
}

/** What merging a patch into nothing gives. */
function appendWithoutNulls(out: ByteBuffer, patch: JsonNode): void {
  if (!patch.isObject) return void out.append(patch.text);
  out.appendByte(Byte.OpenObject);
  const start = out.length;
  for (let member = patch.firstChild; member; member = member.nextSibling) {
    if (member.type === 'null') continue;
    if (out.length > start) out.appendByte(Byte.Comma);
    out.append(member.nameText);
    out.appendByte(Byte.Colon);
    appendWithoutNulls(out, member);
  }
  out.appendByte(Byte.CloseObject);
}

function withoutNulls(patch: JsonNode): JsonText {
  const out = new ByteBuffer();
  appendWithoutNulls(out, patch);
  return { bytes: out.toSlice(), depth: 0, hasMarks: false };
}

export class Editor extends Document {
  /** `keepsKind` is for a float that has been rounded to the kind of its array. */
  set(node: JsonNode, value: JsonText, keepsKind = false): void {
    const { parent } = node;
    if (!parent?.isArray || !(node.isNumber || startsNumber(value.bytes.at(0)))) return void this.replace(node, value);
    const kind = parent.kind as ArrayKind;
    const { index } = node;
    this.changeArray(parent, keepsKind ? kind : kindWith(kind, value.bytes), (array) =>
      this.replace(array === parent ? node : (array.element(index) as JsonNode), value),
    );
  }

  /** Returns the number as it is kept, which is rounded if its array is narrow. */
  setFloat(node: JsonNode, value: number): number {
    const kind = node.parent?.isArray ? (node.parent.kind as ArrayKind) : ArrayKind.Mixed;
    const rounded = roundFor(kind, value);
    const keepsKind = isNarrow(kind) && Number.isFinite(rounded);
    this.set(node, literalText(keepsKind ? formatFor(kind, rounded) : formatFloat(value)), keepsKind);
    return keepsKind ? rounded : value;
  }

  insert(array: JsonNode, index: number, values: readonly JsonText[]): void {
    const kind = values.reduce((joined, { bytes }) => kindWith(joined, bytes), array.kind) as ArrayKind;
    this.changeArray(array, kind, (fresh) => this.addElements(fresh, fresh.element(index), values));
  }

  /** Removes so many elements, which must exist. */
  removeElements(array: JsonNode, from: number, count: number): void {
    const { location } = array;
    this.changeArray(array, array.kind as ArrayKind, (fresh) => {
      let left = count - this.removeRun(fresh.element(from) as JsonNode, count);
      while (left > 0) left -= this.removeRun(this.root.at([...location, from]) as JsonNode, left);
    });
  }

  /** Not for the root. */
  remove(node: JsonNode): void {
    if (node.parent?.isArray) this.removeElements(node.parent, node.index, 1);
    else this.removeMember(node);
  }

  /** As RFC 7386 has it. */
  merge(node: JsonNode, patch: JsonNode): void {
    if (!patch.isObject || !node.isObject) return void this.set(node, withoutNulls(patch));
    const { location } = node;
    for (let member = patch.firstChild; member; member = member.nextSibling) {
      const object = this.root.at(location) as JsonNode;
      const old = object.member(member.nameText);
      if (member.type === 'null') {
        if (old) this.remove(old);
      } else if (old) {
        this.merge(old, member);
      } else {
        this.addMember(object, member.nameText, withoutNulls(member));
      }
    }
  }

  /**
   * Makes a change after which the array is of this kind. The kind is stated first, so that it is kept if the array
   * becomes large, and afterwards again, in case it now goes without saying.
   */
  private changeArray(array: JsonNode, kind: ArrayKind, change: (array: JsonNode) => void): void {
    const { location, statedKind } = array;
    let fresh = array;
    if (statedKind !== undefined && statedKind !== kind && isNarrow(statedKind)) {
      const out = new ByteBuffer();
      const hasMarks = appendFloats(
        out,
        ArrayKind.Double,
        array.children().map(({ number }) => number),
      );
      this.replace(array, { bytes: out.toSlice(), depth: 1, hasMarks });
      fresh = this.root.at(location) as JsonNode;
    }
    if (fresh.large) {
      this.setKind(fresh, kind);
      return void change(fresh);
    }
    this.willChange(fresh);
    fresh.region.bytes[fresh.start] = kind;
    try {
      change(fresh);
    } finally {
      this.setKind(this.root.at(location) as JsonNode, kind);
    }
  }
}
