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
import { operationError } from './errors.ts';
import { charge, meter } from './meter.ts';
import type { Value } from './values.ts';

const KEY = 0;
const VALUE = 1;
const NEXT = 2;
const HASH = 3;
const NODE_SLOTS = 4;
const SLOT_BYTES = 8;

/** No node, and the position both before a traversal's first entry and after its last. */
export const NOWHERE = -1;
/** V8 stores a longer array as a dictionary. */
export const MAX_SLOTS = 2 ** 25;
const MAX_ARRAY_BITS = 26;

function blankSlots(count: number): Value[] {
  if (count > MAX_SLOTS) throw operationError('table overflow');
  charge(count * SLOT_BYTES);
  const slots = new Array<Value>(count);
  // Holes read as undefined. One real undefined gives all these arrays the same kind of elements in V8.
  if (count > 0) slots[0] = undefined;
  return slots;
}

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

/** The exponent of the smallest power of two that is at least `count`. */
function bitsFor(count: number): number {
  return 32 - Math.clz32(count - 1);
}

function isIndexUpTo(key: Value, max: number): key is number {
  return typeof key === 'number' && (key | 0) === key && key > 0 && key <= max;
}

export function hashString(text: string): number {
  let hash = text.length;
  meter.ticks -= hash >> 4;
  for (let index = text.length - 1; index >= 0; index--) hash ^= (hash << 5) + (hash >>> 2) + text.charCodeAt(index);
  return hash;
}

const doubleBits = new Float64Array(1);
const doubleWords = new Int32Array(doubleBits.buffer);
const identities = new WeakMap<object, number>();
let lastIdentity = 0;

/** A number that stands in for the address of a table, function or coroutine. */
export function identityOf(object: object): number {
  if (object instanceof Table) {
    object.identity ||= ++lastIdentity;
    return object.identity;
  }
  if (!identities.has(object)) identities.set(object, ++lastIdentity);
  return identities.get(object) as number;
}

function hashOf(key: Value): number {
  if (typeof key === 'string') return hashString(key);
  if (typeof key === 'number') {
    doubleBits[0] = key;
    return key === 0 ? 0 : (doubleWords[0] + doubleWords[1]) | 0;
  }
  return key && key !== true ? identityOf(key) | 0 : Number(key === true);
}

/** While a table is resized: how many of its integer keys need so many bits. */
const keysByBits = new Int32Array(MAX_ARRAY_BITS + 1);

function tallyKey(key: Value): void {
  if (isIndexUpTo(key, 1 << MAX_ARRAY_BITS)) keysByBits[bitsFor(key)]++;
}

/** Its methods are raw: they heed neither the metatable nor `isReadOnly`. */
export class Table {
  /** The values of the keys from 1 on, some of which may be nil. */
  array: Value[];
  metatable: Table | undefined = undefined;
  isReadOnly = false;
  identity = 0;
  private nodes = NO_NODES;
  private nodeMask = 0;
  /** Every node from here on has a key. */
  private spareEnd = 0;

  constructor(arrayLength = 0, keyCount = 0) {
    this.array = arrayLength === 0 ? NO_ARRAY : blankSlots(arrayLength);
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
    return this.nodes === NO_NODES ? undefined : this.getHashed(key, hashOf(key));
  }

  /** For a string whose hash is at hand. */
  getField(name: string, hash: number): Value {
    const node = this.findField(name, hash);
    return node === NOWHERE ? undefined : this.nodes[node + VALUE];
  }

  set(key: Value, value: Value): void {
    if (isIndexUpTo(key, this.array.length)) this.array[key - 1] = value;
    else this.setHashed(key, hashOf(key), value);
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
    for (let index = 0; index < values.length; index++) this.array[offset + index] = values[index];
  }

  /** The `#` operator: some index whose value is not nil while the next one's is. */
  get length(): number {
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
    return this.tallyKeys();
  }

  /** The position of the entry that follows `key`, or NOWHERE. `hint` is where that key was last seen. */
  positionAfter(key: Value, hint = NOWHERE): number {
    const { array, nodes } = this;
    let position = (hint !== NOWHERE && this.keyAt(hint) === key ? hint : this.positionOf(key)) + 1;
    for (; position < array.length; position++) if (array[position] !== undefined) return position;
    for (let node = (position - array.length) * NODE_SLOTS; node < nodes.length; node += NODE_SLOTS, position++) {
      if (nodes[node + VALUE] !== undefined) return position;
    }
    return NOWHERE;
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

  private positionOf(key: Value): number {
    if (key === undefined) return NOWHERE;
    if (isIndexUpTo(key, this.array.length)) return key - 1;
    const node = this.find(key, hashOf(key));
    if (node === NOWHERE) throw operationError("invalid key to 'next'");
    return this.array.length + node / NODE_SLOTS;
  }

  private borderInArray(): number {
    const { array } = this;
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

  private getHashed(key: Value, hash: number): Value {
    const node = this.find(key, hash);
    return node === NOWHERE ? undefined : this.nodes[node + VALUE];
  }

  private setHashed(key: Value, hash: number, value: Value): void {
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
      this.resizeFor(key);
      this.place(key, hash, value);
    } else {
      nodes[node + KEY] = key;
      nodes[node + VALUE] = value;
      nodes[node + HASH] = hash;
    }
  }

  /** Adds a key after a resize, which may have brought it within the array. */
  private place(key: Value, hash: number, value: Value): void {
    if (isIndexUpTo(key, this.array.length)) this.array[key - 1] = value;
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

  private resizeFor(newKey: Value): void {
    const keyCount = this.tallyKeys() + 1;
    tallyKey(newKey);
    let arrayLength = 0;
    let arrayKeyCount = 0;
    for (let bits = 0, covered = 0; bits <= MAX_ARRAY_BITS && 1 << bits < keyCount * 2; bits++) {
      covered += keysByBits[bits];
      if (keysByBits[bits] > 0 && covered * 2 > 1 << bits) {
        arrayLength = 1 << bits;
        arrayKeyCount = covered;
      }
    }
    this.resize(arrayLength, keyCount - arrayKeyCount);
  }

  /** Fills `keysByBits`, and returns the number of all keys. */
  private tallyKeys(): number {
    const { array, nodes } = this;
    let keyCount = 0;
    for (let bits = 0; bits <= MAX_ARRAY_BITS; bits++) keysByBits[bits] = 0;
    for (let index = 0; index < array.length; index++) {
      if (array[index] === undefined) continue;
      keysByBits[bitsFor(index + 1)]++;
      keyCount++;
    }
    for (let node = 0; node < nodes.length; node += NODE_SLOTS) {
      if (nodes[node + VALUE] === undefined) continue;
      tallyKey(nodes[node + KEY]);
      keyCount++;
    }
    return keyCount;
  }

  private resize(arrayLength: number, keyCount: number): void {
    const { array: oldArray, nodes: oldNodes } = this;
    // Both allocations come before any change, so that a script that is stopped in them leaves the table whole.
    const array = arrayLength === oldArray.length ? oldArray : blankSlots(arrayLength);
    this.replaceNodes(keyCount);
    this.array = array;
    for (let index = 0; array !== oldArray && index < oldArray.length; index++) {
      if (index < arrayLength) array[index] = oldArray[index];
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
