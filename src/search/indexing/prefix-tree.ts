import type { Slice } from '../../bytes/slice.ts';

const NOTHING: readonly never[] = [];

/**
 * Finds the values that have a prefix of a key, in a time that does not grow with their number. Each node is a byte of
 * a prefix, and knows the values of its own prefix and of all shorter ones.
 */
export class PrefixTree<Value> {
  private readonly children: (PrefixTree<Value> | undefined)[] = [];
  private values: readonly Value[] = NOTHING;

  /** `prefix` is latin1. */
  add(prefix: string, value: Value): void {
    let node: PrefixTree<Value> = this;
    for (let at = 0; at < prefix.length; at++) {
      const byte = prefix.charCodeAt(at);
      node.children[byte] ??= Object.assign(new PrefixTree<Value>(), { values: node.values });
      node = node.children[byte] as PrefixTree<Value>;
    }
    for (const pending = [node]; pending.length > 0; ) {
      const below = pending.pop() as PrefixTree<Value>;
      if (!below.values.includes(value)) below.values = [...below.values, value];
      below.children.forEach((child) => void pending.push(child as PrefixTree<Value>));
    }
  }

  /** Each comes once. */
  valuesFor({ region, start, end }: Slice): readonly Value[] {
    let node: PrefixTree<Value> = this;
    for (let at = start; at < end; at++) {
      const byte = region.bytes[at];
      const child = byte < node.children.length ? node.children[byte] : undefined;
      if (child === undefined) break;
      node = child;
    }
    return node.values;
  }
}
