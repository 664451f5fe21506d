/** A parsed query. Parameters have been put in, and text is as the index has it: unescaped, and in lower case. */
import type { Slice } from '../../bytes/slice.ts';
import type { Point } from '../../types/sorted-set/geo/geohash.ts';
import type { Field } from '../schema/definition.ts';
import type { Relation } from '../shapes/relations.ts';

/** What `=>{ $name: value }` can set, and the text fields that `@field:` confines a part to. */
interface Attributes {
  weight?: number;
  slop?: number;
  isInOrder?: boolean;
  isPhonetic?: boolean;
  fields?: readonly Field[];
}

export interface TermNode {
  readonly kind: 'term';
  readonly text: string;
  /** Whether it stands for itself alone, and not for its stem, sound or synonyms too. */
  readonly isVerbatim: boolean;
}

/** It stands for all the terms that it fits. A wildcard's text keeps its escapes. */
export interface PatternNode {
  readonly kind: 'prefix' | 'suffix' | 'infix' | 'wildcard';
  readonly text: string;
}

export interface FuzzyNode {
  readonly kind: 'fuzzy';
  readonly text: string;
  readonly distance: number;
}

export interface Bound {
  readonly value: number;
  readonly isOpen: boolean;
}

export interface RangeNode {
  readonly kind: 'range';
  readonly field: Field;
  readonly min: Bound;
  readonly max: Bound;
}

export interface CircleNode {
  readonly kind: 'circle';
  readonly field: Field;
  readonly center: Point;
  readonly radius: number;
  readonly unit: string;
  readonly unitMeters: number;
}

export interface ShapeNode {
  readonly kind: 'shape';
  readonly field: Field;
  readonly relation: Relation;
  readonly text: string;
}

export interface TagNode {
  readonly kind: 'tag';
  readonly field: Field;
  readonly values: readonly (TermNode | PatternNode)[];
}

interface VectorClause {
  readonly field: Field;
  readonly blob: Slice;
  /** The name of the parameter that gave the blob. */
  readonly blobName: string;
  /** What a result calls its distance. */
  distanceName: string | undefined;
}

export interface VectorRangeNode extends VectorClause {
  readonly kind: 'vector-range';
  readonly radius: number;
  epsilon?: number;
}

export interface NearestNode extends VectorClause {
  readonly kind: 'nearest';
  readonly count: number;
  filter: QueryNode;
  width?: number;
  isExact?: boolean;
}

export type QueryNode = Attributes &
  (
    | TermNode
    | PatternNode
    | FuzzyNode
    | RangeNode
    | CircleNode
    | ShapeNode
    | TagNode
    | VectorRangeNode
    | NearestNode
    | { readonly kind: 'and' | 'phrase' | 'or'; readonly children: readonly QueryNode[] }
    | { readonly kind: 'not' | 'optional'; readonly child: QueryNode }
    | { readonly kind: 'missing'; readonly field: Field }
    | { readonly kind: 'keys'; readonly keys: readonly Slice[] }
    | { readonly kind: 'all' | 'nothing' }
  );

export function childrenOf(node: QueryNode): readonly QueryNode[] {
  if ('children' in node) return node.children;
  if ('child' in node) return [node.child];
  return node.kind === 'nearest' ? [node.filter] : [];
}

/** The text fields that a node may match in, given those of its parent. */
export function fieldsOf({ fields }: QueryNode, outer: readonly Field[]): readonly Field[] {
  return fields === undefined ? outer : outer.filter((field) => fields.includes(field));
}
