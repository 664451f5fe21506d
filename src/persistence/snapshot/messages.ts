/**
 * What the core and the writer say to each other. Orders and outcomes are in MessagePack.
 *
 *     to the writer:  kind: 1 byte │ length: 4 bytes │ an Order, or records
 *     from it:        one Outcome for each snapshot that is begun and not aborted
 */

import type { FilePlan } from './plan.ts';

export enum FrameKind {
  Order,
  Records,
}

export const FRAME_LENGTH_AT = 1;
export const FRAME_HEADER_BYTES = 5;

export type Order = { readonly type: 'begin'; readonly plan: FilePlan } | { readonly type: 'finish' | 'abort' };

export interface Outcome {
  readonly path: string;
  readonly failure?: string;
}
