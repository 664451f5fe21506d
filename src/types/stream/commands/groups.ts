/** XGROUP. */

import type { Call } from '../../../core/command/call.ts';
import { type Declaration, Flag } from '../../../core/command/command.ts';
import { helpFor } from '../../../core/command/command-table.ts';
import { CommandError, subcommandSyntaxError } from '../../../core/command/errors.ts';
import { keyAt } from '../../../core/command/key-specs.ts';
import { flag, Options, parsed } from '../../../core/command/options.ts';
import type { Blocking } from '../../../core/execution/blocking.ts';
import type { Int64 } from '../../../numbers/int64.ts';
import { UNKNOWN } from '../capture.ts';
import type { Stream } from '../stream.ts';
import { StreamId } from '../stream-id.ts';
import { StreamValue } from '../stream-value.ts';
import { announceQuietly, editWithGroups, requireGroup, requireRoom } from './access.ts';
import { toId, toIdOrExtreme } from './ids.ts';

const BAD_ENTRIES_READ = new CommandError('ERR value for ENTRIESREAD must be positive or -1');
const GROUP_EXISTS = new CommandError('BUSYGROUP Consumer Group name already exists');
const KEY_MISSING = new CommandError(
  'ERR The XGROUP subcommand requires the key to exist. ' +
    'Note that for CREATE you may want to use the MKSTREAM option to create an empty stream automatically.',
);

const OPTIONS_AT = 5;
const entriesread = parsed((args, at) => {
  const count = args.int64(at);
  if (count < UNKNOWN) throw BAD_ENTRIES_READ;
  return count;
});
const CREATE_OPTIONS = new Options({ mkstream: flag(), entriesread }, { unknown: subcommandSyntaxError });
const SETID_OPTIONS = new Options({ entriesread }, { unknown: subcommandSyntaxError });

function requireStream({ db, args }: Call): Stream {
  const stream = editWithGroups(db, args.bytes(2))?.stream;
  if (stream === undefined) throw KEY_MISSING;
  return stream;
}

/** A group cannot have read more than was ever added. */
function plausible(entriesRead: Int64 | undefined, { entriesAdded }: Stream): Int64 {
  if (entriesRead === undefined) return UNKNOWN;
  return entriesRead > entriesAdded ? entriesAdded : entriesRead;
}

function create(call: Call): void {
  const { db, args, reply } = call;
  const key = args.bytes(2);
  const options = CREATE_OPTIONS.read(args, OPTIONS_AT);
  const existing = options.mkstream ? editWithGroups(db, key)?.stream : requireStream(call);
  if (args.count > OPTIONS_AT + 3) throw subcommandSyntaxError(args);
  const lastId = args.is(4, '$') ? (existing?.lastId ?? StreamId.MIN) : toId(args.bytes(4));
  const name = args.text(3);
  if (existing?.groups.has(name)) throw GROUP_EXISTS;
  if (existing !== undefined) requireRoom(existing.groups, name);
  const { stream, edit } = db.editOrCreate(key, StreamValue);
  stream.createGroup(name, lastId, plausible(options.entriesread, stream));
  if (existing !== undefined) announceQuietly(call, key, 'xgroup-create');
  else edit.changed('xgroup-create');
  reply.ok();
}

function setId(call: Call): void {
  const { args, reply } = call;
  const options = SETID_OPTIONS.read(args, OPTIONS_AT);
  const stream = requireStream(call);
  const group = requireGroup(call, stream);
  if (args.count > OPTIONS_AT + 2) throw subcommandSyntaxError(args);
  group.lastId = args.is(4, '$') ? stream.lastId : toIdOrExtreme(args.bytes(4));
  group.entriesRead = plausible(options.entriesread, stream);
  announceQuietly(call, args.bytes(2), 'xgroup-setid');
  reply.ok();
}

function destroy(call: Call, blocking: Blocking): void {
  const { db, args, reply } = call;
  const garbage = requireStream(call).removeGroup(args.text(3));
  reply.integer(garbage !== undefined ? 1 : 0);
  if (garbage === undefined) return;
  db.context.reclaimer.add(garbage);
  announceQuietly(call, args.bytes(2), 'xgroup-destroy');
  blocking.signal(db, args.bytes(2));
}

function createConsumer(call: Call): void {
  const { args, reply, nowMs } = call;
  const group = requireGroup(call, requireStream(call));
  const name = args.text(4);
  requireRoom(group.consumers, name);
  const isNew = !group.consumers.has(name);
  reply.integer(isNew ? 1 : 0);
  if (!isNew) return;
  group.createConsumer(name, nowMs);
  announceQuietly(call, args.bytes(2), 'xgroup-createconsumer');
}

function deleteConsumer(call: Call): void {
  const { args, reply } = call;
  const group = requireGroup(call, requireStream(call));
  const consumer = group.consumers.get(args.text(4));
  reply.integer(consumer?.pendingCount ?? 0);
  if (consumer === undefined) return;
  group.deleteConsumer(consumer);
  announceQuietly(call, args.bytes(2), 'xgroup-delconsumer');
}

export function groupCommands(blocking: Blocking): Declaration[] {
  return [
    {
      name: 'xgroup',
      arity: -2,
      flags: Flag.None,
      categories: [],
      since: '5.0.0',
      syntax: '',
      summary: 'Manages consumer groups and their consumers.',
    },
    {
      name: 'xgroup|create',
      arity: -5,
      flags: Flag.Write | Flag.DenyOom,
      keys: [keyAt(2, 'RW', 'insert')],
      since: '5.0.0',
      syntax: 'key group <id | $> [MKSTREAM] [ENTRIESREAD entries-read]',
      summary: 'Makes a group that reads on from an id.',
      run: create,
    },
    {
      name: 'xgroup|setid',
      arity: -5,
      flags: Flag.Write,
      keys: [keyAt(2, 'RW', 'update')],
      since: '5.0.0',
      syntax: 'key group <id | $> [ENTRIESREAD entries-read]',
      summary: 'Sets the id that a group reads on from.',
      run: setId,
    },
    {
      name: 'xgroup|destroy',
      arity: 4,
      flags: Flag.Write,
      keys: [keyAt(2, 'RW', 'delete')],
      since: '5.0.0',
      syntax: 'key group',
      summary: 'Removes a group, with its consumers and pending list.',
      run: (call) => destroy(call, blocking),
    },
    {
      name: 'xgroup|createconsumer',
      arity: 5,
      flags: Flag.Write | Flag.DenyOom,
      keys: [keyAt(2, 'RW', 'insert')],
      since: '6.2.0',
      syntax: 'key group consumer',
      summary: 'Adds a consumer to a group.',
      run: createConsumer,
    },
    {
      name: 'xgroup|delconsumer',
      arity: 5,
      flags: Flag.Write,
      keys: [keyAt(2, 'RW', 'delete')],
      since: '5.0.0',
      syntax: 'key group consumer',
      summary: 'Removes a consumer with its pending entries, and counts those.',
      run: deleteConsumer,
    },
    helpFor('xgroup', '5.0.0'),
  ];
}
