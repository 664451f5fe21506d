/**
 * Replies with the members of a large sorted set, a leaf at a time. For a socket they are laid out as RESP in the
 * kernels' memory, where a score is printed in its place, and then handed over in one piece.
 */
import { copyBytes } from '../../../bytes/region.ts';
import type { Reply } from '../../../core/command/reply.ts';
import type { Arena } from '../../../core/memory/arena.ts';
import type { Ref } from '../../../core/memory/ref.ts';
import { keyOf, LONG_KEY, SHORT_PREFIX_BYTES } from '../../../core/structures/entry.ts';
import type { LeafRun } from '../../../core/structures/tree-node.ts';
import { kernels, SCRATCH_AT } from '../../../kernels/kernels.ts';
import { ASTERISK, DOLLAR, writeCrlf, writeDouble, writeNumberLine } from '../../../protocol/resp.ts';

/** For fewer, the extra copy costs more than it saves. */
const MIN_GATHERED_COUNT = 4;

/** The caller writes the aggregate's header. */
export function replyWithRun(reply: Reply, arena: Arena, run: LeafRun, withScores: boolean): void {
  const { count, entries, scores } = run;
  const gatheredCount = reply.resp && count >= MIN_GATHERED_COUNT ? replyAtOnce(reply, arena, run, withScores) : 0;
  for (let index = gatheredCount; index < count; index++) {
    if (withScores) reply.pair();
    reply.bulk(keyOf(arena, entries[index] as Ref));
    if (withScores) reply.double(scores[index]);
  }
}

/** Stops at a long member, and returns how many it has given. Reading members with `keyOf` costs ZRANGE 4% more. */
function replyAtOnce(reply: Reply, arena: Arena, { count, entries, scores }: LeafRun, withScores: boolean): number {
  const { memory, run } = kernels();
  const { protocol } = reply;
  let to = SCRATCH_AT;
  let index = 0;
  for (; index < count; index++) {
    const entry = entries[index] as Ref;
    const region = arena.regionOf(entry);
    const at = arena.offsetOf(entry);
    const length = region.bytes[at];
    if (length === LONG_KEY) break;
    if (withScores && protocol === 3) to = writeNumberLine(memory, to, ASTERISK, 2);
    to = writeNumberLine(memory, to, DOLLAR, length);
    copyBytes(region, at + SHORT_PREFIX_BYTES, memory, to, length);
    to = writeCrlf(memory, to + length);
    if (!withScores) continue;
    const score = scores[index];
    const isOrdinary = score !== 0 && Number.isFinite(score);
    to = isOrdinary ? run.encodeScore(to, score, protocol) : writeDouble(memory, to, score, protocol);
  }
  reply.resp?.(memory, SCRATCH_AT, to - SCRATCH_AT);
  return index;
}
