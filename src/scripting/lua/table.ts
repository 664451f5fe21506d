/**
 * A Lua table: an array for the keys 1 to n, and a chained scatter table for the rest.
 *
 * Scripts can see how a table is laid out, in the order of `pairs`, in the JSON that they store, and in the length of
 * a list with holes. So this uses the hash functions and placement rules of Lua 5.1, and gives the same answers:
 *
 * - A key's home is the node that its hash selects. A newcomer evicts a key that is there away from its own home, and
 *   otherwise is chained right behind it. Spare nodes are handed out from the end.
 * - Assigning nil leaves the key in its node, which is why a traversal may clear fields.
 * - With no spare node left, both parts are sized afresh: the array to the largest power of two that would be more
 *   than half full, and the nodes to the smallest that holds the other keys.
 *
 * The nodes lie in one flat array, four slots each:  | key | value | next node in the chain | hash of the key |
 */
import { Backlog, suitsBacklog } from './backlog.ts';
import { operationError } from './errors.ts';
import { hashOf } from './hashing.ts';
import { chargeReading, spend } from './meter.ts';
import { bitsFor, blankSlots, isIndexUpTo, KeyCensus, SLOT_BYTES } from './slots.ts';
import type { Value } from './values.ts';

const KEY = 0;
const VALUE = 1;
const NEXT = 2;
const HASH = 3;
const NODE_SLOTS = 4;

/** No node, and the position both before a traversal's first entry and after its last. */
export const NOWHERE = -1;
/** In place of `listLength`. */
const MAY_HAVE_HOLES = -1;

function blankNodes(count: number): Value[] {
  const nodes = blankSlots(count * NODE_SLOTS);
  for (let node = 0; node < nodes.length; node += NODE_SLOTS) {
    nodes[node + NEXT] = NOWHERE;
    nodes[node + HASH] = 0;
  }
  return nodes;
}

/** Shared by the tables that lack one of their parts, and never written to. */
const NO_NODES = blankNodes(1);
const NO_ARRAY = blankSlots(1).slice(1);

const census = new KeyCensus();

/** Its methods are raw: they heed neither the metatable nor `isReadOnly`. */
export class Table {
  /** The values of the keys from 1 on, some of which may be nil. Whoever gave its length may fill it directly. */
  array: Value[];
  metatable: Table | undefined = undefined;
  isReadOnly = false;
  identity = 0;
  private nodes = NO_NODES;
  private nodeMask = 0;
  /** Every node from here on has a key. */
  private spareEnd = 0;
  /** The array has so many values, and then only nils. */
  private listLength = 0;
  /** While there is one, it has all the entries, and both parts are empty. A table gets no second one. */
  private backlog: Backlog | undefined = undefined;
  private hasHadBacklog = false;

  constructor(arrayLength = 0, keyCount = 0) {
    this.array = arrayLength === 0 ? NO_ARRAY : blankSlots(arrayLength);
    if (arrayLength > 0) this.listLength = MAY_HAVE_HOLES;
    if (keyCount > 0) this.replaceNodes(keyCount);
  }

  static ofList(values: readonly Value[]): Table {
    const table = new Table();
    table.setList(0, values);
    return table;
  }

  static ofFields(fields: Readonly<Record<string, Value>>): Table {
    const table = new Table();
    for (const [name, value] of Object.entries(fields)) table.set(name, value);
    return table;
  }

  get(key: Value): Value {
    if (isIndexUpTo(key, this.array.length)) return this.array[key - 1];
    return this.nodes === NO_NODES ? this.backlog?.get(key) : this.getHashed(key);
  }

  /** For a string whose hash is at hand. */
  getField(name: string, hash: number): Value {
    const node = this.findField(name, hash);
    return node === NOWHERE ? undefined : this.nodes[node + VALUE];
  }

  set(key: Value, value: Value): void {
    if (isIndexUpTo(key, this.array.length)) this.setItem(key - 1, value);
    else if (!this.backlog?.tryStore(key, value)) this.setHashed(key, value);
  }

  setField(name: string, hash: number, value: Value): void {
    const node = this.findField(name, hash);
    if (node === NOWHERE) this.insert(name, hash, value);
    else this.nodes[node + VALUE] = value;
  }

  /** Stores values under the keys that follow `offset`, in the array. */
  setList(offset: number, values: readonly Value[]): void {
    const arrayLength = offset + values.length;
    if (arrayLength > this.array.length) this.resize(arrayLength, this.nodes === NO_NODES ? 0 : this.nodeMask + 1);
    for (let index = 0; index < values.length; index++) this.setItem(offset + index, values[index]);
  }

  /** The `#` operator: some index whose value is not nil while the next one's is. */
  get length(): number {
    this.layOut();
    const size = this.array.length;
    if (size > 0 && this.array[size - 1] === undefined) return this.borderInArray();
    return this.nodes === NO_NODES ? size : this.borderPastArray();
  }

  /** False if it certainly has no keys but whole numbers. */
  get hasFields(): boolean {
    return this.nodes !== NO_NODES;
  }

  /** How many entries it has. */
  count(): number {
    this.layOut();
    if (this.nodes === NO_NODES && this.listLength !== MAY_HAVE_HOLES) return this.listLength;
    this.takeCensus();
    return census.keyCount;
  }

  /** The position of the entry that follows `key`, or NOWHERE. `hint` is where that key was last seen. */
  positionAfter(key: Value, hint = NOWHERE): number {
    this.layOut();
    const start = (hint !== NOWHERE && this.keyAt(hint) === key ? hint : this.positionOf(key)) + 1;
    const end = this.array.length + this.nodeMask + 1;
    let position = start;
    while (position < end && this.valueAt(position) === undefined) position++;
    spend(1 + ((position - start) >> 2));
    return position < end ? position : NOWHERE;
  }

  keyAt(position: number): Value {
    const size = this.array.length;
    return position < size ? position + 1 : this.nodes[(position - size) * NODE_SLOTS + KEY];
  }

  valueAt(position: number): Value {
    const size = this.array.length;
    return position < size ? this.array[position] : this.nodes[(position - size) * NODE_SLOTS + VALUE];
  }

  /** Visits the entries in the order of `pairs`, until `visit` returns false. Returns whether it saw them all. */
  walk(visit: (key: Value, value: Value) => unknown): boolean {
    for (let at = this.positionAfter(undefined); at !== NOWHERE; ) {
      const key = this.keyAt(at);
      if (visit(key, this.valueAt(at)) === false) return false;
      at = this.positionAfter(key, at);
    }
    return true;
  }

  private setItem(index: number, value: Value): void {
    const { listLength } = this;
    this.array[index] = value;
    if (value === undefined) {
      if (index < listLength) this.listLength = index === listLength - 1 ? index : MAY_HAVE_HOLES;
    } else if (index >= listLength) {
      this.listLength = index === listLength ? index + 1 : MAY_HAVE_HOLES;
    }
  }

  private positionOf(key: Value): number {
    if (key === undefined) return NOWHERE;
    if (isIndexUpTo(key, this.array.length)) return key - 1;
    const node = this.find(key, hashOf(key));
    if (node === NOWHERE) throw operationError("invalid key to 'next'");
    return this.array.length + node / NODE_SLOTS;
  }

  private borderInArray(): number {
    const { array } = this;
    if (this.listLength !== MAY_HAVE_HOLES) return this.listLength;
    let present = 0;
    for (let absent = array.length; absent - present > 1; ) {
      const middle = (present + absent) >> 1;
      if (array[middle - 1] === undefined) absent = middle;
      else present = middle;
    }
    return present;
  }

  private borderPastArray(): number {
    let present = this.array.length;
    let absent = present + 1;
    for (; this.get(absent) !== undefined; absent *= 2) {
      present = absent;
      if (absent >= 2 ** 30) return this.countFromOne();
    }
    while (absent - present > 1) {
      const middle = (present + absent) >>> 1;
      if (this.get(middle) === undefined) absent = middle;
      else present = middle;
    }
    return present;
  }

  /** How many keys from 1 on have values, with no gap. */
  countFromOne(): number {
    let count = 0;
    while (this.get(count + 1) !== undefined) count++;
    chargeReading(count * SLOT_BYTES);
    return count;
  }

  private homeOf(key: Value, hash: number): number {
    const isMasked = typeof key === 'string' || typeof key === 'boolean';
    return (isMasked ? hash & this.nodeMask : (hash >>> 0) % ((this.nodeMask | 1) >>> 0)) * NODE_SLOTS;
  }

  private findField(name: string, hash: number): number {
    const { nodes } = this;
    let node = (hash & this.nodeMask) * NODE_SLOTS;
    while (node !== NOWHERE && (nodes[node + HASH] !== hash || nodes[node + KEY] !== name)) {
      node = nodes[node + NEXT] as number;
    }
    return node;
  }

  private find(key: Value, hash: number): number {
    if (key === undefined) return NOWHERE;
    const { nodes } = this;
    let node = this.homeOf(key, hash);
    while (node !== NOWHERE && (nodes[node + HASH] !== hash || nodes[node + KEY] !== key)) {
      node = nodes[node + NEXT] as number;
    }
    return node;
  }

  private getHashed(key: Value): Value {
    const node = this.find(key, hashOf(key));
    return node === NOWHERE ? undefined : this.nodes[node + VALUE];
  }

  private setHashed(key: Value, value: Value): void {
    const hash = hashOf(key);
    const node = this.find(key, hash);
    if (node !== NOWHERE) this.nodes[node + VALUE] = value;
    else if (key === undefined) throw operationError('table index is nil');
    else if (Number.isNaN(key)) throw operationError('table index is NaN');
    else this.insert(key, hash, value);
  }

  /** Adds a key that the table does not have. */
  private insert(key: Value, hash: number, value: Value): void {
    const { nodes } = this;
    let node = this.homeOf(key, hash);
    if (nodes === NO_NODES || nodes[node + VALUE] !== undefined) node = this.makeRoomAt(node);
    if (node === NOWHERE) {
      this.insertWhenFull(key, hash, value);
    } else {
      nodes[node + KEY] = key;
      nodes[node + VALUE] = value;
      nodes[node + HASH] = hash;
    }
  }

  /** Adds a key after a resize, which may have brought it within the array. */
  private place(key: Value, hash: number, value: Value): void {
    if (isIndexUpTo(key, this.array.length)) this.setItem(key - 1, value);
    else this.insert(key, hash, value);
  }

  /** The node for a new key whose home is taken, or NOWHERE if the table is full. */
  private makeRoomAt(home: number): number {
    const { nodes } = this;
    do {
      if (this.spareEnd === 0) return NOWHERE;
      this.spareEnd -= NODE_SLOTS;
    } while (nodes[this.spareEnd + KEY] !== undefined);
    const spare = this.spareEnd;

    let previous = this.homeOf(nodes[home + KEY], nodes[home + HASH] as number);
    if (previous === home) {
      nodes[spare + NEXT] = nodes[home + NEXT];
      nodes[home + NEXT] = spare;
      return spare;
    }
    while (nodes[previous + NEXT] !== home) previous = nodes[previous + NEXT] as number;
    nodes[previous + NEXT] = spare;
    for (let slot = 0; slot < NODE_SLOTS; slot++) nodes[spare + slot] = nodes[home + slot];
    nodes[home + NEXT] = NOWHERE;
    return home;
  }

  private insertWhenFull(key: Value, hash: number, value: Value): void {
    const { listLength } = this;
    if (this.backlog !== undefined) {
      this.layOut();
      this.set(key, value);
    } else if (this.nodes === NO_NODES && listLength === this.array.length && key === listLength + 1) {
      this.resize(1 << bitsFor(listLength + 1), 0);
      this.setItem(listLength, value);
    } else {
      this.takeCensus();
      census.add(key);
      census.chooseArray();
      this.resize(census.arrayLength, census.keyCount - census.arrayKeyCount);
      this.place(key, hash, value);
      if (!this.hasHadBacklog && value !== undefined && suitsBacklog(census)) this.startBacklog(census.maxIndex);
    }
  }

  private takeCensus(): void {
    const { array, nodes } = this;
    chargeReading((array.length + nodes.length) * SLOT_BYTES);
    census.clear();
    for (let index = 0; index < array.length; index++) if (array[index] !== undefined) census.add(index + 1);
    for (let node = 0; node < nodes.length; node += NODE_SLOTS) {
      if (nodes[node + VALUE] !== undefined) census.add(nodes[node + KEY]);
    }
  }

  private startBacklog(maxKey: number): void {
    const base = new Table();
    this.hasHadBacklog = base.hasHadBacklog = true;
    base.takePartsOf(this);
    this.backlog = new Backlog(base, maxKey);
    this.takePartsOf(new Table());
  }

  /** Comes before anything that shows or depends on where the keys are. */
  private layOut(): void {
    if (this.backlog === undefined) return;
    this.takePartsOf(this.backlog.layOut());
    this.backlog = undefined;
  }

  private takePartsOf(other: Table): void {
    this.array = other.array;
    this.listLength = other.listLength;
    this.nodes = other.nodes;
    this.nodeMask = other.nodeMask;
    this.spareEnd = other.spareEnd;
  }

  private resize(arrayLength: number, keyCount: number): void {
    const { array: oldArray, nodes: oldNodes } = this;
    // Both allocations come before any change, so that a script that is stopped in them leaves the table whole.
    const array = arrayLength === oldArray.length ? oldArray : blankSlots(arrayLength);
    this.replaceNodes(keyCount);
    this.array = array;
    if (array !== oldArray) this.listLength = 0;
    for (let index = 0; array !== oldArray && index < oldArray.length; index++) {
      if (index < arrayLength) this.setItem(index, oldArray[index]);
      else if (oldArray[index] !== undefined) this.insert(index + 1, hashOf(index + 1), oldArray[index]);
    }
    for (let node = oldNodes.length - NODE_SLOTS; node >= 0; node -= NODE_SLOTS) {
      const value = oldNodes[node + VALUE];
      if (value !== undefined) this.place(oldNodes[node + KEY], oldNodes[node + HASH] as number, value);
    }
  }

  private replaceNodes(keyCount: number): void {
    const nodeCount = keyCount === 0 ? 0 : 1 << bitsFor(keyCount);
    this.nodes = nodeCount === 0 ? NO_NODES : blankNodes(nodeCount);
    this.nodeMask = Math.max(nodeCount - 1, 0);
    this.spareEnd = nodeCount * NODE_SLOTS;
  }
}
