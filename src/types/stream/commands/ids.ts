/** Stream ids as arguments. */

import type { Slice } from '../../../bytes/slice.ts';
import type { Args } from '../../../core/command/args.ts';
import { CommandError } from '../../../core/command/errors.ts';
import { parseUint64 } from '../../../numbers/int64.ts';
import { StreamId } from '../stream-id.ts';

const INVALID_ID = new CommandError('ERR Invalid stream ID specified as stream command argument');
const INVALID_START = new CommandError('ERR invalid start ID for the interval');
const INVALID_END = new CommandError('ERR invalid end ID for the interval');

const MAX_ID_LENGTH = 127;
const DASH = 0x2d;
const OPEN_PARENTHESIS = 0x28;
/** Halves wrap around, so this is the greatest. */
const LAST_SEQUENCE = -1;

/** The index of the first `byte` before `end`, or `end`. */
function indexOf(text: Slice, byte: number, end: number): number {
  let index = 0;
  while (index < end && text.at(index) !== byte) index++;
  return index;
}

/** "ms-sequence", or "ms" alone. As in Redis, a NUL ends the text. */
export function parseId(text: Slice, missingSequence = 0): StreamId | undefined {
  if (text.length > MAX_ID_LENGTH) return undefined;
  const end = indexOf(text, 0, text.length);
  const dashAt = indexOf(text, DASH, end);
  const ms = parseUint64(text, 0, dashAt);
  const sequence = dashAt === end ? missingSequence : parseUint64(text, dashAt + 1, end);
  return ms === undefined || sequence === undefined ? undefined : StreamId.of(ms, sequence);
}

export function toId(text: Slice, missingSequence = 0): StreamId {
  const id = parseId(text, missingSequence);
  if (id === undefined) throw INVALID_ID;
  return id;
}

/** Every one is checked before any is used. */
export function readIds(args: Args, from: number, to = args.count): StreamId[] {
  const ids = new Array<StreamId>(to - from);
  for (let at = from; at < to; at++) ids[at - from] = toId(args.bytes(at));
  return ids;
}

/** Also takes "-" and "+", for the least and the greatest id. */
export function toIdOrExtreme(text: Slice, missingSequence = 0): StreamId {
  if (text.is('-')) return StreamId.MIN;
  return text.is('+') ? StreamId.MAX : toId(text, missingSequence);
}

function isExclusive(text: Slice): boolean {
  return text.length > 1 && text.at(0) === OPEN_PARENTHESIS;
}

/** The first id of a range. */
export function toStartId(text: Slice): StreamId {
  const id = isExclusive(text) ? toId(text.sub(1)).next() : toIdOrExtreme(text);
  if (id === undefined) throw INVALID_START;
  return id;
}

/** The last id of a range. */
export function toEndId(text: Slice): StreamId {
  const id = isExclusive(text) ? toId(text.sub(1), LAST_SEQUENCE).previous() : toIdOrExtreme(text, LAST_SEQUENCE);
  if (id === undefined) throw INVALID_END;
  return id;
}

/** The id with sequence 0 for the form "ms-*", and undefined for any other. */
export function parseTimeOnly(text: Slice): StreamId | undefined {
  const dashAt = indexOf(text, DASH, text.length);
  return text.length === dashAt + 2 && text.sub(dashAt).is('-*') ? toId(text.sub(0, dashAt)) : undefined;
}
