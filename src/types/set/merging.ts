/** Combines intsets. They are in order, so one pass over each two gives the result. */
import { kernels, SCRATCH_AT, SCRATCH_BYTES } from '../../kernels/kernels.ts';
import { type Int64, readInt64 } from '../../numbers/int64.ts';
import type { Intset } from './intset.ts';

/** Which integers a merge keeps, as bits. */
export enum Kept {
  OnlyInFirst = 1,
  InBoth = 2,
  OnlyInSecond = 4,
}

const WIDE_BYTES = 8;
/** The scratch holds the result so far, the next operand, and their merge. */
const PART_BYTES = SCRATCH_BYTES / 4;
const OPERAND_AT = SCRATCH_AT + 2 * PART_BYTES;

export const MAX_MERGED_COUNT = PART_BYTES / WIDE_BYTES - 1;

/** A missing one is empty. Together they must have no more than MAX_MERGED_COUNT integers. */
export function mergeIntsets(intsets: readonly (Intset | undefined)[], kept: Kept): Int64[] {
  const { memory, run } = kernels();
  let start = SCRATCH_AT;
  let end = start;
  for (const [index, intset] of intsets.entries()) {
    const content = intset?.content;
    content?.copyTo(memory, OPERAND_AT);
    const operandEnd = OPERAND_AT + (content?.length ?? 0);
    const to = start === SCRATCH_AT ? SCRATCH_AT + PART_BYTES : SCRATCH_AT;
    const keptNow = index === 0 ? Kept.OnlyInSecond : kept;
    end = run.mergeIntegers(to, start, end, WIDE_BYTES, OPERAND_AT, operandEnd, intset?.width ?? WIDE_BYTES, keptNow);
    start = to;
  }
  const merged: Int64[] = [];
  for (let at = start; at < end; at += WIDE_BYTES) merged.push(readInt64(memory.view, at));
  return merged;
}
