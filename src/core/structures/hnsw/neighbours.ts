import type { DistanceKey, NodeId } from './nodes.ts';

const FIRST_CAPACITY = 256;

/** Nodes with their distances from some point: a plain list, or a heap with the highest key on top. */
export class Neighbours {
  count = 0;
  ids = new Int32Array(FIRST_CAPACITY);
  keys = new Int32Array(FIRST_CAPACITY);

  clear(): this {
    this.count = 0;
    return this;
  }

  append(id: NodeId, key: DistanceKey): void {
    this.reserve(this.count + 1);
    this.ids[this.count] = id;
    this.keys[this.count++] = key;
  }

  push(id: NodeId, key: DistanceKey): void {
    this.reserve(this.count + 1);
    const { ids, keys } = this;
    let at = this.count++;
    for (let parent = (at - 1) >> 1; at > 0 && keys[parent] < key; at = parent, parent = (at - 1) >> 1) {
      ids[at] = ids[parent];
      keys[at] = keys[parent];
    }
    ids[at] = id;
    keys[at] = key;
  }

  replaceTop(id: NodeId, key: DistanceKey): void {
    const { ids, keys, count } = this;
    let at = 0;
    for (let child = 1; child < count; at = child, child = 2 * at + 1) {
      if (child + 1 < count && keys[child + 1] > keys[child]) child++;
      if (keys[child] <= key) break;
      ids[at] = ids[child];
      keys[at] = keys[child];
    }
    ids[at] = id;
    keys[at] = key;
  }

  pop(): void {
    const last = --this.count;
    this.replaceTop(this.ids[last], this.keys[last]);
  }

  /** Turns a heap into a list with the lowest key first. */
  sort(): this {
    const { ids, keys, count } = this;
    while (this.count > 1) {
      const id = ids[0];
      const key = keys[0];
      this.pop();
      ids[this.count] = id;
      keys[this.count] = key;
    }
    this.count = count;
    return this;
  }

  reserve(count: number): void {
    const { ids, keys } = this;
    if (count <= ids.length) return;
    this.ids = new Int32Array(Math.max(count, 2 * ids.length));
    this.keys = new Int32Array(this.ids.length);
    this.ids.set(ids);
    this.keys.set(keys);
  }
}
