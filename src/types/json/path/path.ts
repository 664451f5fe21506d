import type { Slice } from '../../../bytes/slice.ts';
import type { JsonNode, Location } from '../node.ts';

/** Names are canonical text, with their quotes. */
export type Step =
  | { readonly kind: 'names'; readonly names: readonly Slice[] }
  | { readonly kind: 'indexes'; readonly indexes: readonly number[] }
  | { readonly kind: 'slice'; readonly from: number; readonly to: number; readonly stride: number }
  | { readonly kind: 'filter'; readonly filter: Filter }
  /** A descent gives the next step a value and all the containers inside it. */
  | { readonly kind: 'all' | 'descent' };

export type Operator = '==' | '!=' | '<' | '<=' | '>' | '>=' | '=~';

export type Term =
  | { readonly kind: 'current' | 'root'; readonly steps: readonly Step[] }
  | { readonly kind: 'literal'; readonly value: JsonNode };

export type Filter =
  | { readonly kind: 'and' | 'or'; readonly parts: readonly Filter[] }
  | { readonly kind: 'exists'; readonly term: Term }
  | { readonly kind: 'comparison'; readonly left: Term; readonly operator: Operator; readonly right: Term };

export interface Path {
  readonly steps: readonly Step[];
  /** If each step is one name or one index: those. An index may be negative. */
  readonly singleSteps: Location | undefined;
}
