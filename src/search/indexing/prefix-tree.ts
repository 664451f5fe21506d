import type { Slice } from '../../bytes/slice.ts';

function sharedLength(label: string, text: string, from: number): number {
  let length = 0;
  while (length < label.length && label[length] === text[from + length]) length++;
  return length;
}

/**
 * Finds the values that have a prefix of a key, in a time that does not grow with their number. It is a radix tree, in
 * which each node knows the values of its own prefix and of all shorter ones.
 */
export class PrefixTree<Value> {
  /** No two of their labels begin alike. */
  private children: PrefixTree<Value>[] = [];

  /** `label` is what its prefix has beyond its parent's. */
  constructor(
    private label = '',
    private values: readonly Value[] = [],
  ) {}

  /** `prefix` is latin1. */
  add(prefix: string, value: Value): void {
    for (const pending = [this.nodeFor(prefix)]; pending.length > 0; ) {
      const node = pending.pop() as PrefixTree<Value>;
      if (!node.values.includes(value)) node.values = [...node.values, value];
      pending.push(...node.children);
    }
  }

  /** Each comes once. */
  valuesFor({ region: { bytes }, start, end }: Slice): readonly Value[] {
    let node: PrefixTree<Value> = this;
    for (let at = start; at < end; ) {
      const child = node.childFor(bytes[at]);
      if (child === undefined || child.label.length > end - at) break;
      const { label } = child;
      for (let index = 1; index < label.length; index++) {
        if (label.charCodeAt(index) !== bytes[at + index]) return node.values;
      }
      at += label.length;
      node = child;
    }
    return node.values;
  }

  private childFor(byte: number): PrefixTree<Value> | undefined {
    const { children } = this;
    for (let index = 0; index < children.length; index++) {
      if (children[index].label.charCodeAt(0) === byte) return children[index];
    }
    return undefined;
  }

  private nodeFor(prefix: string): PrefixTree<Value> {
    let node: PrefixTree<Value> = this;
    for (let at = 0; at < prefix.length; at += node.label.length) {
      const found = node.childFor(prefix.charCodeAt(at));
      const child = found ?? new PrefixTree(prefix.slice(at), node.values);
      if (found) found.cutAt(sharedLength(found.label, prefix, at), node.values);
      else node.children.push(child);
      node = child;
    }
    return node;
  }

  /** Passes the rest of its label, its own values and its children to a new child. */
  private cutAt(length: number, inherited: readonly Value[]): void {
    if (length === this.label.length) return;
    const rest = new PrefixTree(this.label.slice(length), this.values);
    rest.children = this.children;
    this.children = [rest];
    this.values = inherited;
    this.label = this.label.slice(0, length);
  }
}
