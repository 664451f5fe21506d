/**
 * Replies with many entries of a table or a tree. For a socket they are gathered side by side, and a kernel turns them
 * into RESP, which takes half as long as handing them over one by one. The caller writes the aggregate's header.
 */
import { copyBytes, type Region } from '../../bytes/region.ts';
import { kernels, SCRATCH_AT } from '../../kernels/kernels.ts';
import { type Arena, GATHERED_BYTES } from '../memory/arena.ts';
import type { Ref } from '../memory/ref.ts';
import { LONG_KEY, SHORT_PREFIX_BYTES } from '../structures/entry.ts';
import { MAX_SLOTS } from '../structures/tree-node.ts';
import { Columns } from './packed-replies.ts';
import type { Reply } from './reply.ts';

/** A tree's leaf is one run too. */
export const MAX_RUN_COUNT = Math.max(128, MAX_SLOTS);
/** For fewer, the extra copy costs more than it saves. */
const MIN_GATHERED_COUNT = 4;
const MAX_ENTRY_BYTES = 256;
/** Were it a power of two, the entries would crowd into a few sets of the CPU's cache. */
const STRIDE_BYTES = MAX_ENTRY_BYTES + 32;
const SCORE_BYTES = 8;

// While a reply copies the output, other code runs only to cut its client off, and then nobody reads the rest.
const RESULT_AT = SCRATCH_AT;
const SCORES_AT = RESULT_AT + 64;
const ENTRIES_AT = SCORES_AT + MAX_RUN_COUNT * SCORE_BYTES;
const OUTPUT_AT = ENTRIES_AT + MAX_RUN_COUNT * STRIDE_BYTES;

/** Up to MAX_RUN_COUNT entries. `scores` is read only if the columns have one. */
export interface EntryRun {
  readonly count: number;
  readonly entries: Int32Array;
  readonly scores: Float64Array;
}

/**
 * An entry's first column is its key. A second is a payload of a 4-byte length and then text. `replyWithOne` gives an
 * entry that is left to it, by its index.
 */
export function replyWithEntries(
  reply: Reply,
  arena: Arena,
  entryRun: EntryRun,
  columns: Columns,
  replyWithOne: (index: number) => void,
): void {
  const { count } = entryRun;
  if (reply.resp === undefined || count < MIN_GATHERED_COUNT) {
    arena.touch(entryRun.entries, count);
    for (let index = 0; index < count; index++) replyWithOne(index);
    return;
  }
  const { memory } = kernels();
  const hasPayloads = (columns & Columns.Second) !== 0;
  arena.gather(entryRun.entries, count, memory, ENTRIES_AT, STRIDE_BYTES);
  if (columns & Columns.Score) gatherScores(entryRun, memory);
  let index = hasPayloads ? 0 : encode(reply, 0, count, columns, GATHERED_BYTES - SHORT_PREFIX_BYTES);
  if (index === count) return;
  gatherRests(arena, entryRun, index, memory, hasPayloads);
  while (index < count) {
    index = encode(reply, index, count, columns, LONG_KEY - 1);
    if (index < count) replyWithOne(index++);
  }
}

/** Gives gathered entries up to the first that is unusual, and returns its index. */
function encode(reply: Reply, from: number, to: number, columns: Columns, maxKeyBytes: number): number {
  const { memory, run } = kernels();
  const at = ENTRIES_AT + from * STRIDE_BYTES;
  const scoresAt = SCORES_AT + from * SCORE_BYTES;
  const { protocol } = reply;
  const count = run.encodeEntries(
    RESULT_AT,
    OUTPUT_AT,
    at,
    STRIDE_BYTES,
    maxKeyBytes,
    scoresAt,
    to - from,
    columns,
    protocol,
  );
  if (count > 0) reply.resp?.(memory, OUTPUT_AT, memory.words[RESULT_AT >> 2] - OUTPUT_AT);
  return from + count;
}

/** Copies what `Arena.gather` has left of the longer ones. One that is too long gets the mark of a long key. */
function gatherRests(
  arena: Arena,
  { count, entries }: EntryRun,
  first: number,
  memory: Region,
  needsPayloads: boolean,
): void {
  const { bytes } = memory;
  for (let index = first, to = ENTRIES_AT + first * STRIDE_BYTES; index < count; index++, to += STRIDE_BYTES) {
    const entry = entries[index] as Ref;
    const sizeBytes = needsPayloads ? arena.capacityOf(entry) : SHORT_PREFIX_BYTES + bytes[to];
    if (sizeBytes <= GATHERED_BYTES) continue;
    if (sizeBytes > MAX_ENTRY_BYTES) {
      bytes[to] = LONG_KEY;
    } else {
      // The last stretch that was gathered is copied again, since `copyBytes` is quickest for 16 bytes or more.
      const from = GATHERED_BYTES / 2;
      copyBytes(arena.regionOf(entry), arena.offsetOf(entry) + from, memory, to + from, sizeBytes - from);
    }
  }
}

function gatherScores({ count, scores }: EntryRun, { view }: Region): void {
  for (let index = 0; index < count; index++) view.setFloat64(SCORES_AT + index * SCORE_BYTES, scores[index], true);
}
