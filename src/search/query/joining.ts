import type { QueryNode } from './syntax.ts';

/** Undefined stands for stop words alone, which are as if they had not been written. */
export type Part = QueryNode | undefined;

type Intersection = Extract<QueryNode, { readonly children: unknown }>;

function isOpenIntersection(node: QueryNode): node is Intersection {
  return node.kind === 'and' && node.fields === undefined && node.weight === undefined;
}

export function unionOf(parts: readonly Part[]): Part {
  const children = parts.filter((part) => part !== undefined);
  return children.length > 1 ? { kind: 'or', children } : children[0];
}

/**
 * As in Redis, an intersection in the first or second place takes in its neighbours, and they come under its `$slop`:
 * `(a b)=>{$slop:0} c` asks for three words side by side.
 */
export function intersectionOf(parts: readonly Part[]): Part {
  const children = parts.filter((part) => part !== undefined);
  if (children.length < 2) return children[0];
  const [first, second, ...rest] = children;
  if (isOpenIntersection(first)) return { ...first, children: [...first.children, second, ...rest] };
  if (!isOpenIntersection(second)) return { kind: 'and', children };
  const opening = second.isInOrder ? [...second.children, first] : [first, ...second.children];
  return { ...second, children: [...opening, ...rest] };
}
