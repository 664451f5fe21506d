/**
 * Replies with the members of a large sorted set, a leaf at a time. For a socket they are gathered in the kernels'
 * memory, turned into RESP there, and handed over in one piece.
 */
import { copyBytes } from '../../../bytes/region.ts';
import type { Reply } from '../../../core/command/reply.ts';
import type { Arena } from '../../../core/memory/arena.ts';
import type { Ref } from '../../../core/memory/ref.ts';
import { keyOf, LONG_KEY, SHORT_PREFIX_BYTES } from '../../../core/structures/entry.ts';
import { type LeafRun, MAX_SLOTS } from '../../../core/structures/tree-node.ts';
import { CHUNK_BYTES, kernels, SCRATCH_AT } from '../../../kernels/kernels.ts';

/** For fewer, the extra copy costs more than it saves. */
const MIN_GATHERED_COUNT = 4;

const SCORE_BYTES = 8;
const SCORES_AT = SCRATCH_AT;
const MEMBERS_AT = SCORES_AT + MAX_SLOTS * SCORE_BYTES;
const OUTPUT_AT = MEMBERS_AT + CHUNK_BYTES;

/** The caller writes the aggregate's header. */
export function replyWithRun(reply: Reply, arena: Arena, run: LeafRun, withScores: boolean): void {
  const { count, entries, scores } = run;
  run.touch(arena);
  const gatheredCount =
    reply.resp !== undefined && count >= MIN_GATHERED_COUNT ? replyAtOnce(reply, arena, run, withScores) : 0;
  for (let index = gatheredCount; index < count; index++) {
    if (withScores) reply.pair();
    reply.bulk(keyOf(arena, entries[index] as Ref));
    if (withScores) reply.double(scores[index]);
  }
}

/** Stops at a long member or an unusual score, and returns how many it has given. */
function replyAtOnce(reply: Reply, arena: Arena, { count, entries, scores }: LeafRun, withScores: boolean): number {
  const { memory, run } = kernels();
  let to = MEMBERS_AT;
  let index = 0;
  for (; index < count; index++) {
    const entry = entries[index] as Ref;
    const region = arena.regionOf(entry);
    const at = arena.offsetOf(entry);
    const length = region.bytes[at];
    const score = scores[index];
    if (length === LONG_KEY || (withScores && (!Number.isFinite(score) || Object.is(score, -0)))) break;
    // An entry starts as the kernel wants a member.
    copyBytes(region, at, memory, to, SHORT_PREFIX_BYTES + length);
    to += SHORT_PREFIX_BYTES + length;
    memory.view.setFloat64(SCORES_AT + index * SCORE_BYTES, score, true);
  }
  const end = run.encodeMembers(OUTPUT_AT, MEMBERS_AT, withScores ? SCORES_AT : 0, index, reply.protocol);
  reply.resp?.(memory, OUTPUT_AT, end - OUTPUT_AT);
  return index;
}
