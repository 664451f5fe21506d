import type { JsonNode } from './node.ts';

/** Whether two values are the same, of the same types, with the members of objects in any order. */
export function areEqual(a: JsonNode, b: JsonNode, spend?: (node: JsonNode) => void): boolean {
  spend?.(a);
  const { type } = a;
  if (type !== b.type) return false;
  if (type === 'number') return a.number === b.number;
  if (!a.isContainer) return a.text.equals(b.text);
  let other = b.firstChild;
  for (let child = a.firstChild; child; child = child.nextSibling) {
    if (!other) return false;
    const isInPlace = type === 'array' || child.nameText.equals(other.nameText);
    if (!isInPlace) spend?.(b);
    const match = isInPlace ? other : b.member(child.nameText);
    if (!match || !areEqual(child, match, spend)) return false;
    other = other.nextSibling;
  }
  return other === undefined;
}

/** As a filter orders two scalars: below, at or above 0. NaN if they have no order, as with different types. */
export function compare(a: JsonNode, b: JsonNode): number {
  if (a.isNumber && b.isNumber) {
    const [left, right] = [a.integer, b.integer];
    const [x, y] = left !== undefined && right !== undefined ? [left, right] : [a.number, b.number];
    return x < y ? -1 : Number(x > y);
  }
  const { type } = a;
  if (type !== b.type || a.isContainer) return Number.NaN;
  return type === 'string' ? a.string.compare(b.string) : Number(a.isTrue) - Number(b.isTrue);
}
