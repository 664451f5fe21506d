import { replyWithEntries } from '../../../core/command/entry-replies.ts';
import { Columns } from '../../../core/command/packed-replies.ts';
import type { Reply } from '../../../core/command/reply.ts';
import type { Arena } from '../../../core/memory/arena.ts';
import type { Ref } from '../../../core/memory/ref.ts';
import { keyOf } from '../../../core/structures/entry.ts';
import type { LeafRun } from '../../../core/structures/tree-node.ts';

/** Gives the members in one leaf of a large sorted set. The caller writes the aggregate's header. */
export function replyWithRun(reply: Reply, arena: Arena, run: LeafRun, withScores: boolean): void {
  replyWithEntries(reply, arena, run, withScores ? Columns.FirstAndScore : Columns.First, (index) => {
    if (withScores) reply.pair();
    reply.bulk(keyOf(arena, run.entries[index] as Ref));
    if (withScores) reply.double(run.scores[index]);
  });
}
