/** What SCAN, HSCAN, SSCAN and ZSCAN have in common. */

import { isLoneStar, matchesGlob } from '../../bytes/glob.ts';
import type { Slice } from '../../bytes/slice.ts';
import { formatInt64, parseInt64 } from '../../numbers/int64.ts';
import type { Rows } from '../structures/packed-rows.ts';
import type { Args } from './args.ts';
import { CommandError, INVALID_CURSOR, SYNTAX_ERROR } from './errors.ts';
import { bytes, parsed } from './options.ts';
import { Columns, replyWithRows } from './packed-replies.ts';
import type { Reply } from './reply.ts';

export const DEFAULT_SCAN_COUNT = 10;
const MISPLACED_NOVALUES = new CommandError('ERR NOVALUES option can only be used in HSCAN');

/** Spread these into a command's option table. */
export const SCAN_OPTIONS = {
  match: bytes(),
  count: parsed((args, at) => {
    const count = args.integer(at);
    if (count < 1) throw SYNTAX_ERROR;
    return count;
  }),
  novalues: parsed(
    () => {
      throw MISPLACED_NOVALUES;
    },
    { valueCount: 0 },
  ),
};

/** Any unsigned 64-bit number is a cursor, though the server's own are all below 2^53. */
export function readCursor(args: Args, index: number): number {
  const plain = parseInt64(args.bytes(index));
  if (typeof plain === 'number' && plain >= 0) return plain;
  const text = args.text(index);
  if (!/^\s*\+?\d{1,40}$/.test(text) || BigInt(text) >= 2n ** 64n) throw INVALID_CURSOR;
  return Number(text);
}

export function matchesAll(pattern: Slice | undefined): boolean {
  return pattern === undefined || isLoneStar(pattern);
}

export function passesMatch(pattern: Slice | undefined, name: Slice): boolean {
  return matchesAll(pattern) || matchesGlob(pattern as Slice, name);
}

/** So many elements must follow. */
export function beginScanReply(reply: Reply, cursor: number, elementCount: number): void {
  reply.array(2);
  reply.bulk(formatInt64(cursor));
  reply.array(elementCount);
}

/** For a listpack, which one step scans whole. */
export function replyWithWholeScan(reply: Reply, rows: Rows, withSecond: boolean): void {
  beginScanReply(reply, 0, withSecond ? 2 * rows.count : rows.count);
  replyWithRows(reply, rows, withSecond ? Columns.Both : Columns.First);
}

export function replyWithScan(reply: Reply, cursor: number, elements: readonly Slice[]): void {
  beginScanReply(reply, cursor, elements.length);
  for (const element of elements) reply.bulk(element);
}
