/**
 * Replies with many elements of a listpack or an intset. For a socket, a kernel turns them into RESP a chunk at a time,
 * which is several times as quick as handing them over one by one. The caller writes the aggregate's header.
 */
import { copyBytes } from '../../bytes/region.ts';
import type { Slice } from '../../bytes/slice.ts';
import { CHUNK_BYTES, kernels, SCRATCH_AT } from '../../kernels/kernels.ts';
import { HEADER_BYTES } from '../structures/listpack-format.ts';
import type { Rows } from '../structures/packed-rows.ts';
import type { Reply } from './reply.ts';

/** What is shown of each row, as bits. */
export enum Columns {
  First = 1,
  Second = 2,
  Both = 3,
  /** The second as a double, in a pair with the first. */
  Score = 4,
  /** A score that is text is known to be as this server prints it. */
  Printed = 8,
  FirstAndScore = First | Score,
  FirstAndPrintedScore = First | Score | Printed,
}

/** For fewer, the copies to and from the kernel cost more than it saves. */
const MIN_KERNEL_ELEMENTS = 6;
/** So they do for elements that are longer than this on average. */
const MAX_KERNEL_ELEMENT_BYTES = 512;
/** How much more is copied than the rows should take, so that one chunk mostly holds them all. */
const SLACK = 1.25;

// While a reply copies the output, other code runs only to cut its client off, and then nobody reads the rest.
const RESULT_AT = SCRATCH_AT;
const OUTPUT_END_WORD = RESULT_AT >> 2;
const REACHED_WORD = OUTPUT_END_WORD + 1;
const INPUT_AT = RESULT_AT + 64;
const OUTPUT_AT = INPUT_AT + CHUNK_BYTES + 64;

export function replyWithRows(reply: Reply, rows: Rows, columns: Columns): void {
  const { listpack, width, count, isBackward } = rows;
  const { region, base, sizeBytes } = listpack;
  const elementBytes = count * width < MIN_KERNEL_ELEMENTS ? Number.POSITIVE_INFINITY : sizeBytes / listpack.count;
  let { boundary } = rows;
  if (reply.resp === undefined || elementBytes > MAX_KERNEL_ELEMENT_BYTES) {
    listpack.touch(boundary, (isBackward ? -count : count) * width);
    for (let left = count; left > 0; left--) boundary = replyWithRow(reply, rows, boundary, columns);
    return;
  }
  const { memory, run } = kernels();
  for (let left = count; left > 0; ) {
    const restBytes = isBackward ? boundary - HEADER_BYTES : sizeBytes - boundary;
    const length = Math.min(Math.ceil(left * width * elementBytes * SLACK), restBytes, CHUNK_BYTES) | 0;
    copyBytes(region, base + (isBackward ? boundary - length : boundary), memory, INPUT_AT, length);
    const from = isBackward ? INPUT_AT + length : INPUT_AT;
    const limit = isBackward ? INPUT_AT : INPUT_AT + length;
    const doneCount = run.encodeRows(RESULT_AT, OUTPUT_AT, from, limit, left, width, columns, reply.protocol);
    boundary += memory.words[REACHED_WORD] - from;
    if (doneCount > 0) reply.resp(memory, OUTPUT_AT, memory.words[OUTPUT_END_WORD] - OUTPUT_AT);
    else boundary = replyWithRow(reply, rows, boundary, columns);
    left -= doneCount || 1;
  }
}

/** Returns the boundary on the row's other side. */
export function replyWithRow(reply: Reply, rows: Rows, boundary: number, columns: Columns): number {
  const { listpack, width, isBackward } = rows;
  let start = boundary;
  if (isBackward) for (let left = width; left > 0; left--) start = listpack.previous(start);
  const second = listpack.skip(start, 1);
  const hasScore = (columns & Columns.Score) !== 0;
  if (hasScore) reply.pair();
  if (columns & Columns.First) reply.bulk(listpack.read(start));
  if (columns & Columns.Second) reply.bulk(listpack.read(second));
  if (hasScore) reply.double(listpack.scoreAt(second));
  return isBackward ? start : listpack.skip(second, width - 1);
}

/** Gives little-endian integers as bulk strings. Returns false if it leaves them to the caller, to give one by one. */
export function replyWithIntegers(reply: Reply, { region, start, length }: Slice, widthBytes: number): boolean {
  if (reply.resp === undefined || length < MIN_KERNEL_ELEMENTS * widthBytes) return false;
  const { memory, run } = kernels();
  for (let done = 0; done < length; done += CHUNK_BYTES) {
    const chunkBytes = Math.min(length - done, CHUNK_BYTES);
    copyBytes(region, start + done, memory, INPUT_AT, chunkBytes);
    reply.resp(
      memory,
      OUTPUT_AT,
      run.encodeIntegers(OUTPUT_AT, INPUT_AT, INPUT_AT + chunkBytes, widthBytes) - OUTPUT_AT,
    );
  }
  return true;
}
