/**
 * A Tree as it was at one moment, for a snapshot to read while it goes on changing. Only the order of its leaves is noted
 * at that moment. A leaf's text is copied if it is about to change.
 */

import { Slice } from '../../../bytes/slice.ts';
import { ArrayKind, kindWith } from '../text/number-arrays.ts';
import { Byte, hasMark, skipValue } from '../text/scanning.ts';
import type { Container, Leaf } from './container.ts';

const COMMA = byteOf(Byte.Comma);

interface FrozenContainer {
  readonly kind: ArrayKind;
  readonly leaves: readonly Leaf[];
  /** Its opening bracket, or a mark in place of that. */
  opening: number;
}

function byteOf(byte: number): Slice {
  return Slice.of(String.fromCharCode(byte));
}

/** The kind of an array once it has taken the elements of a leaf. */
function kindWithAll(former: ArrayKind | undefined, { region, start, end }: Slice): ArrayKind | undefined {
  const element = new Slice();
  let kind = former;
  for (let at = start; at < end && kind !== ArrayKind.Mixed; at = element.end + 1) {
    kind = kindWith(kind, element.set(region, at, skipValue(region.bytes, at) - at));
  }
  return kind;
}

export class FrozenTree {
  /** Known once `findMarks` has ended. */
  hasMarks = false;
  private readonly containers = new Map<Container, FrozenContainer>();
  private readonly copies = new Map<Leaf, Slice>();

  /** `serial` differs from that of the tree's earlier ones. */
  constructor(
    private readonly root: Container,
    private readonly serial: number,
  ) {
    this.note(root);
  }

  willChange(leaf: Leaf): void {
    if (leaf.frozenIn === this.serial && !this.copies.has(leaf)) this.copies.set(leaf, this.textOf(leaf).copy());
  }

  /** Must come before `parts`. Each step reads one leaf. */
  *findMarks(): Generator<void> {
    for (const [{ isObject }, frozen] of this.containers) {
      let implied = isObject ? ArrayKind.Mixed : undefined;
      for (const leaf of frozen.leaves) {
        const text = this.textOf(leaf);
        implied = leaf.child ? ArrayKind.Mixed : kindWithAll(implied, text);
        this.hasMarks ||= hasMark(text);
        yield;
      }
      if ((implied ?? frozen.kind) === frozen.kind) continue;
      frozen.opening = frozen.kind;
      this.hasMarks = true;
    }
  }

  /** Its canonical text. A part is valid until the next is asked for, or a command runs. */
  *parts(container = this.root): Generator<Slice> {
    const { leaves, opening } = this.containers.get(container) as FrozenContainer;
    yield byteOf(opening);
    for (const leaf of leaves) {
      if (leaf !== leaves[0]) yield COMMA;
      yield this.textOf(leaf).sub(0, this.textOf(leaf).length - 1);
      if (leaf.child) yield* this.parts(leaf.child);
    }
    yield byteOf(container.isObject ? Byte.CloseObject : Byte.CloseArray);
  }

  private note(container: Container): void {
    const leaves: Leaf[] = [];
    const opening = container.isObject ? Byte.OpenObject : Byte.OpenArray;
    this.containers.set(container, { kind: container.kind, leaves, opening });
    for (let leaf = container.first; leaf; leaf = leaf.next) {
      leaf.frozenIn = this.serial;
      leaves.push(leaf);
      if (leaf.child) this.note(leaf.child);
    }
  }

  private textOf(leaf: Leaf): Slice {
    return this.copies.get(leaf) ?? this.root.tree.textOf(leaf);
  }
}
