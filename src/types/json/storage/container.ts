/** A large array or object: its members in order, in leaves. A leaf is found by a member's index in two short scans. */

import type { Ref } from '../../../core/memory/ref.ts';
import { NameTable } from '../text/name-table.ts';
import type { ArrayKind } from '../text/number-arrays.ts';
import type { Tree } from './tree.ts';

const MAX_GROUP_LEAVES = 128;

/** A run of whole members as canonical text, each followed by a comma. */
export class Leaf {
  group!: Group;
  previous: Leaf | undefined = undefined;
  next: Leaf | undefined = undefined;
  /** If the leaf's one member is itself large: its value, which the text then leaves out. */
  child: Container | undefined = undefined;
  /** The serial number of the latest FrozenTree that has it. */
  frozenIn = 0;

  constructor(
    readonly id: number,
    public block: Ref,
    public length: number,
    public count: number,
  ) {}
}

class Group {
  count = 0;

  /** `counts` repeats those of the leaves, so that a scan need not visit them. */
  constructor(
    readonly owner: Container,
    readonly leaves: Leaf[] = [],
    readonly counts: number[] = [],
  ) {
    for (const leaf of leaves) {
      leaf.group = this;
      this.count += leaf.count;
    }
  }
}

export class Container {
  count = 0;
  first: Leaf | undefined = undefined;
  last: Leaf | undefined = undefined;
  /** For an object: the id of the leaf that has each name. */
  readonly names: NameTable | undefined;
  private readonly groups = [new Group(this)];

  /** `kind` is that of an array. */
  constructor(
    readonly tree: Tree,
    readonly isObject: boolean,
    public kind: ArrayKind,
  ) {
    this.names = isObject ? new NameTable() : undefined;
  }

  /** The leaf that has the member at an existing index, and the member's place in it. */
  locate(index: number): { leaf: Leaf; place: number } {
    const last = this.last as Leaf;
    if (index >= this.count - last.count) return { leaf: last, place: index - this.count + last.count };
    let place = index;
    let at = 0;
    while (place >= this.groups[at].count) place -= this.groups[at++].count;
    const { leaves, counts } = this.groups[at];
    for (at = 0; place >= counts[at]; at++) place -= counts[at];
    return { leaf: leaves[at], place };
  }

  /** Puts a leaf after another, or else first. */
  link(leaf: Leaf, previous: Leaf | undefined): void {
    const group = previous?.group ?? this.groups[0];
    const { leaves, counts } = group;
    const at = previous ? leaves.lastIndexOf(previous) + 1 : 0;
    this.join(leaf, previous ? previous.next : this.first);
    this.join(previous, leaf);
    leaf.group = group;
    leaves.splice(at, 0, leaf);
    counts.splice(at, 0, leaf.count);
    group.count += leaf.count;
    this.count += leaf.count;
    if (leaves.length <= MAX_GROUP_LEAVES) return;
    const half = new Group(this, leaves.splice(MAX_GROUP_LEAVES / 2), counts.splice(MAX_GROUP_LEAVES / 2));
    group.count -= half.count;
    this.groups.splice(this.groups.lastIndexOf(group) + 1, 0, half);
  }

  unlink(leaf: Leaf): void {
    const { group } = leaf;
    const at = group.leaves.indexOf(leaf);
    this.join(leaf.previous, leaf.next);
    group.leaves.splice(at, 1);
    group.counts.splice(at, 1);
    group.count -= leaf.count;
    this.count -= leaf.count;
    if (group.count === 0 && this.groups.length > 1) this.groups.splice(this.groups.indexOf(group), 1);
  }

  /** For a leaf that has gained members, or lost some but not all. */
  recount(leaf: Leaf, gained: number): void {
    const { group } = leaf;
    leaf.count += gained;
    group.counts[group.leaves.lastIndexOf(leaf)] = leaf.count;
    group.count += gained;
    this.count += gained;
  }

  private join(left: Leaf | undefined, right: Leaf | undefined): void {
    if (left) left.next = right;
    else this.first = right;
    if (right) right.previous = left;
    else this.last = left;
  }
}
