/** The commands that add and remove entries. */

import type { Slice } from '../../../bytes/slice.ts';
import { isReplaying } from '../../../core/clients/client.ts';
import type { Args } from '../../../core/command/args.ts';
import type { Call } from '../../../core/command/call.ts';
import { type Declaration, Flag } from '../../../core/command/command.ts';
import { CommandError, NO_SUCH_KEY, SYNTAX_ERROR, wrongArgumentCount } from '../../../core/command/errors.ts';
import { firstKey } from '../../../core/command/key-specs.ts';
import { Options, parsed } from '../../../core/command/options.ts';
import { addSaturating } from '../../../numbers/int64.ts';
import { NODE_MAX_BYTES, totalLength } from '../entries.ts';
import type { Idempotence } from '../producers.ts';
import type { Stream } from '../stream.ts';
import { StreamId } from '../stream-id.ts';
import { StreamValue } from '../stream-value.ts';
import { announceQuietly, requireRoom } from './access.ts';
import { replyId } from './entry-replies.ts';
import { contentIdOf } from './idempotence.ts';
import { parseTimeOnly, readIds, toId } from './ids.ts';
import { REFERENCES_SYNTAX } from './removal.ts';
import { TRIM_SYNTAX, TrimOptions } from './trimming.ts';

const ZERO_ID = new CommandError('ERR The ID specified in XADD must be greater than 0-0');
const ID_NOT_ABOVE_TOP = new CommandError(
  'ERR The ID specified in XADD is equal or smaller than the target stream top item',
);
const IDS_EXHAUSTED = new CommandError('ERR The stream has exhausted the last possible ID, unable to add more items');
const NEEDS_AUTOMATIC_ID = new CommandError('ERR syntax error, IDMP/IDMPAUTO can be used only with auto-generated IDs');
const ENTRY_TOO_LARGE = new CommandError('ERR Elements are too large to be stored');
const NEGATIVE_ENTRIES_ADDED = new CommandError('ERR entries_added must be positive');
const ADDED_BELOW_LENGTH = new CommandError(
  'ERR The entries_added specified in XSETID is smaller than the target stream length',
);

function setIdBelow(what: string): CommandError {
  return new CommandError(`ERR The ID specified in XSETID is smaller than ${what}`);
}

/** What XADD's id argument asks for: an id, or only its time, or with neither the clock's. */
interface WantedId {
  readonly id: StreamId | undefined;
  readonly isTimeOnly: boolean;
}

const BY_CLOCK: WantedId = { id: undefined, isTimeOnly: false };

function readWantedId(args: Args, at: number): WantedId {
  if (at === args.count || args.is(at, '*')) return BY_CLOCK;
  const time = parseTimeOnly(args.bytes(at));
  return { id: time ?? toId(args.bytes(at)), isTimeOnly: time !== undefined };
}

function chooseId({ id, isTimeOnly }: WantedId, lastId: StreamId, nowMs: number): StreamId {
  const following = lastId.next();
  if (following === undefined) throw IDS_EXHAUSTED;
  if (id === undefined) return nowMs > lastId.ms ? StreamId.of(nowMs, 0) : following;
  if (isTimeOnly && id.hasTimeOf(following)) return following;
  if (!id.isAfter(lastId)) throw ID_NOT_ABOVE_TOP;
  return id;
}

/**
 * Returns whether an entry has been added before. A duplicate is not propagated. Redis does propagate one, with its "*",
 * and it must not become an entry even if the record has expired since.
 */
function answerDuplicate(
  call: Call,
  idempotence: Idempotence | undefined,
  { producer, ownId }: { producer: string; ownId: string },
): boolean {
  const id = idempotence?.producers?.find(producer, ownId);
  if (idempotence === undefined || id === undefined) {
    if (idempotence?.producers !== undefined) requireRoom(idempotence.producers.byName, producer);
    if (!isReplaying(call.client)) return false;
    call.reply.null();
    return true;
  }
  idempotence.duplicateCount = addSaturating(idempotence.duplicateCount);
  replyId(call.reply, id);
  return true;
}

function clauseOf({ producerClause }: TrimOptions): string[] {
  if (producerClause === undefined) return [];
  const { producer, ownId } = producerClause;
  return ownId === undefined ? ['IDMPAUTO', producer] : ['IDMP', producer, ownId];
}

function add(call: Call): void {
  const { db, args, reply } = call;
  const key = args.bytes(1);
  const options = new TrimOptions(args, true);
  const wanted = readWantedId(args, options.end);
  if (options.producerClause !== undefined && wanted.id !== undefined && !isReplaying(call.client))
    throw NEEDS_AUTOMATIC_ID;
  options.check(call, true);
  const texts = args.range(options.end + 1);
  if (texts.length === 0 || texts.length % 2 === 1) throw wrongArgumentCount('xadd');
  if (!wanted.isTimeOnly && wanted.id?.equals(StreamId.MIN)) throw ZERO_ID;
  const existing = db.edit(key, StreamValue);
  if (existing === undefined && !options.mayCreate) {
    reply.null();
    return;
  }
  const { producerClause, consultsGroups } = options;
  const origin = producerClause && { ...producerClause, ownId: producerClause.ownId ?? contentIdOf(texts) };
  if (origin !== undefined && wanted.id === undefined && answerDuplicate(call, existing?.stream.idempotence, origin))
    return;
  const id = chooseId(wanted, existing?.stream.lastId ?? StreamId.MIN, call.nowMs);
  if (totalLength(texts) > NODE_MAX_BYTES) throw ENTRY_TOO_LARGE;
  const { stream, edit } = existing ?? db.create(key, StreamValue);
  stream.append(id, texts);
  if (origin !== undefined) stream.idempotence.record(origin.producer, origin.ownId, id);
  edit.changed('xadd');
  replyId(reply, id);

  if (consultsGroups) call.propagate(['XADD', key, ...clauseOf(options), id.toText(), ...texts]);
  if (options.apply(call, key, stream) > 0) edit.touched('xtrim');
  if (call.isPropagating && !consultsGroups) propagateAddition(call, options, stream, texts);
}

function propagateAddition(call: Call, options: TrimOptions, stream: Stream, texts: readonly Slice[]): void {
  const { args } = call;
  const lead = options.isPortable
    ? args.range(0, options.end)
    : [...args.range(0, 2), ...clauseOf(options), ...options.exactForm(stream)];
  call.propagate([...lead, stream.lastId.toText(), ...texts]);
}

function trim(call: Call): void {
  const { db, args, reply } = call;
  const key = args.bytes(1);
  const options = new TrimOptions(args, false);
  if (options.end < args.count) throw SYNTAX_ERROR;
  options.check(call, false);
  const value = db.edit(key, StreamValue);
  if (value !== undefined) value.edit.isIdle = options.spares(value.stream);
  const count = value !== undefined ? options.apply(call, key, value.stream) : 0;
  reply.integer(count);
  if (value === undefined || count === 0) return;
  const { stream, edit } = value;
  edit.changed('xtrim', count);
  if (call.isPropagating && !options.isPortable && !options.consultsGroups)
    call.propagate(['XTRIM', key, ...options.exactForm(stream)]);
}

function deleteEntries({ db, args, reply }: Call): void {
  const value = db.edit(args.bytes(1), StreamValue);
  const count = value !== undefined ? readIds(args, 2).filter((id) => value.stream.delete(id)).length : 0;
  if (value !== undefined) value.edit.isIdle = count === 0;
  value?.edit.changed('xdel', count);
  reply.integer(count);
}

const SETID_OPTIONS = new Options({
  entriesadded: parsed((args, at) => {
    const count = args.int64(at);
    if (count < 0) throw NEGATIVE_ENTRIES_ADDED;
    return count;
  }),
  maxdeletedid: parsed((args, at) => {
    const id = toId(args.bytes(at));
    if (toId(args.bytes(2)).isBefore(id)) throw setIdBelow('the provided max_deleted_entry_id');
    return id;
  }),
});

function setLastId(call: Call): void {
  const { db, args, reply } = call;
  const id = toId(args.bytes(2));
  const { entriesadded, maxdeletedid } = SETID_OPTIONS.read(args, 3);
  const stream = db.edit(args.bytes(1), StreamValue)?.stream;
  if (stream === undefined) throw NO_SUCH_KEY;
  if (id.isBefore(stream.maxDeletedId)) throw setIdBelow('current max_deleted_entry_id');
  if (stream.hasEntryAfter(id)) throw setIdBelow('the target stream top item');
  if (entriesadded !== undefined && entriesadded < stream.length) throw ADDED_BELOW_LENGTH;
  stream.setLastId(id);
  stream.entriesAdded = entriesadded ?? stream.entriesAdded;
  if (maxdeletedid?.isAfter(StreamId.MIN)) stream.maxDeletedId = maxdeletedid;
  announceQuietly(call, args.bytes(1), 'xsetid');
  reply.ok();
}

export const writingCommands: Declaration[] = [
  {
    name: 'xadd',
    arity: -5,
    flags: Flag.Write | Flag.DenyOom | Flag.Fast,
    keys: firstKey('RW', 'update'),
    tips: ['nondeterministic_output'],
    since: '5.0.0',
    syntax: `key [NOMKSTREAM] ${REFERENCES_SYNTAX} [IDMPAUTO producer-id | IDMP producer-id idempotent-id] [${TRIM_SYNTAX}] <* | id> field value [field value ...]`,
    summary:
      'Adds an entry at the end of a stream, and gives its id. With IDMP, a repeat gives the same id and adds nothing.',
    run: add,
  },
  {
    name: 'xtrim',
    arity: -4,
    flags: Flag.Write,
    keys: firstKey('RW', 'delete'),
    tips: ['nondeterministic_output'],
    since: '5.0.0',
    syntax: `key ${TRIM_SYNTAX} ${REFERENCES_SYNTAX}`,
    summary: 'Removes the oldest entries, down to a length or up to an id.',
    run: trim,
  },
  {
    name: 'xdel',
    arity: -3,
    flags: Flag.Write | Flag.Fast,
    keys: firstKey('RW', 'delete'),
    since: '5.0.0',
    syntax: 'key id [id ...]',
    summary: 'Removes entries by id, and counts those that existed.',
    run: deleteEntries,
  },
  {
    name: 'xsetid',
    arity: -3,
    flags: Flag.Write | Flag.DenyOom | Flag.Fast,
    keys: firstKey('RW', 'update'),
    since: '5.0.0',
    syntax: 'key last-id [ENTRIESADDED entries-added] [MAXDELETEDID max-deleted-id]',
    summary: "Sets a stream's last id and its counters.",
    run: setLastId,
  },
];
