import { isUtf8 } from 'node:buffer';
import type { Slice } from '../../../bytes/slice.ts';
import { kernels, SCRATCH_AT } from '../../../kernels/kernels.ts';
import type { JsonText } from './parser.ts';

/** Text that turns out to need the parser has been copied in vain. */
const MAX_BYTES = 256 * 1024;
const RESULT_BYTES = 8 * 1024;
const TEXT_AT = SCRATCH_AT + RESULT_BYTES;
const DEPTH_WORD = SCRATCH_AT >> 2;
const HIGH_BITS_WORD = DEPTH_WORD + 1;
const COUNT_WORD = DEPTH_WORD + 2;
const ENDS_WORD = DEPTH_WORD + 3;

/** What the parser would make of text that needs no change, at a third of its cost. Undefined leaves it to the parser. */
export function takeIfCanonical(input: Slice): JsonText | undefined {
  if (input.length > MAX_BYTES) return undefined;
  const { memory, run } = kernels();
  const { words } = memory;
  input.copyTo(memory, TEXT_AT);
  if (!run.checkCanonicalJson(SCRATCH_AT, TEXT_AT, input.length)) return undefined;
  if (words[HIGH_BITS_WORD] !== 0 && !isUtf8(input.toBuffer())) return undefined;
  const memberEnds: number[] = [];
  for (let index = 0; index < words[COUNT_WORD]; index++) memberEnds.push(words[ENDS_WORD + index]);
  return { bytes: input, depth: words[DEPTH_WORD], hasMarks: false, memberEnds };
}
