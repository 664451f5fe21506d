/** Setting strings whole. */

import { ByteBuffer } from '../../../bytes/byte-buffer.ts';
import type { Slice } from '../../../bytes/slice.ts';
import type { Args } from '../../../core/command/args.ts';
import type { Call } from '../../../core/command/call.ts';
import { Flag, family } from '../../../core/command/command.ts';
import { CommandError, SYNTAX_ERROR, wrongArgumentCount } from '../../../core/command/errors.ts';
import {
  EXPIRY_GROUP,
  EXPIRY_OPTIONS,
  expiryFromOptions,
  readPositiveExpiry,
  type TimeUnit,
} from '../../../core/command/expiry-times.ts';
import { firstKey, type KeyFlag, keysFrom } from '../../../core/command/key-specs.ts';
import { forEachKey } from '../../../core/command/many-keys.ts';
import { type Found, flag, Options, parsed } from '../../../core/command/options.ts';
import { EventClass } from '../../../core/keyspace/event-class.ts';
import type { Int64 } from '../../../numbers/int64.ts';
import { KEEP_EXPIRY, readString, setString, stringOf } from '../whole-strings.ts';
import { COMPARISON_OPTIONS, type Comparison, comparisonAmong, holdsFor } from './comparing.ts';

/** NX or XX, which gives the index after its first occurrence. */
const PRESENCE = parsed<number>((_, at, earlier) => earlier ?? at, { groups: ['presence'], valueCount: 0 });
const MSETEX_TABLE = { nx: PRESENCE, xx: PRESENCE, ...EXPIRY_OPTIONS, keepttl: flag(EXPIRY_GROUP) };
const SET_TABLE = { ...MSETEX_TABLE, get: flag(), ...COMPARISON_OPTIONS };
const MSETEX_OPTIONS = new Options(MSETEX_TABLE);
const SET_OPTIONS = new Options(SET_TABLE);

const MAX_KEY_COUNT = 2 ** 31 - 1;
const INVALID_KEY_COUNT = new CommandError('ERR invalid numkeys value');

const aside = new ByteBuffer();

function keyFlagsOfSet(args: Args): KeyFlag[] {
  const words = args.range(3);
  if (words.some((word) => word.is('get'))) return ['RW', 'access', 'update'];
  const compares = words.some((word) => Object.keys(COMPARISON_OPTIONS).some((name) => word.is(name)));
  return [compares ? 'RW' : 'OW', 'update'];
}

/** An expiry is propagated as an absolute time, so that it means the same whenever it is replayed. */
function propagateSet(call: Call, key: Slice, value: Slice, expiry: Int64 | undefined | typeof KEEP_EXPIRY): void {
  if (!call.isPropagating) return;
  if (expiry === undefined) call.propagate(['SET', key, value]);
  else call.propagate(expiry === KEEP_EXPIRY ? ['SET', key, value, 'KEEPTTL'] : ['SET', key, value, 'PXAT', expiry]);
}

function setWithExpiry(call: Call, key: Slice, value: Slice, expiry: Int64, isReplayable = false): void {
  const { db } = call;
  if (db.hasPassed(expiry)) {
    if (db.delete(key)) call.propagateDeletion(key, 'server-del');
    return;
  }
  setString(db, key, value, expiry, 'set');
  db.notify(EventClass.Generic, 'expire', key);
  if (!isReplayable) propagateSet(call, key, value, expiry);
}

function meetsPresence({ db }: Call, key: Slice, { nx, xx }: Found<typeof MSETEX_TABLE>): boolean {
  if (nx === undefined && xx === undefined) return true;
  return (db.findForWrite(key) !== undefined) === (xx !== undefined);
}

function comparisonOf(options: Found<typeof SET_TABLE>): Comparison | undefined {
  const comparison = comparisonAmong(options);
  const presenceEnd = options.nx ?? options.xx;
  // Redis refuses NX or XX before a comparison, but after one it applies both.
  if (comparison !== undefined && presenceEnd !== undefined && presenceEnd < comparison.at) throw SYNTAX_ERROR;
  return comparison;
}

/** A copy that lasts until the next one. Fresh memory for each long value would cost more than the rest of the command. */
function setAside(value: Slice | undefined): Slice | undefined {
  if (value === undefined) return undefined;
  aside.append(value);
  const copy = aside.toSlice();
  aside.clear();
  return copy;
}

function setWithOptions(call: Call, key: Slice, value: Slice): void {
  const { db, args, reply } = call;
  const options = SET_OPTIONS.read(args, 3);
  const comparison = comparisonOf(options);
  const expiry = expiryFromOptions(call, options);
  // The reply must wait until nothing can fail.
  const old = options.get && setAside(readString(db, key));
  const isAllowed =
    meetsPresence(call, key, options) &&
    (comparison === undefined || holdsFor(comparison, stringOf(db.findForWrite(key))));
  const isPlain = comparison === undefined && !options.get;
  if (isAllowed && expiry !== undefined) {
    setWithExpiry(call, key, value, expiry, isPlain && options.pxat !== undefined);
  } else if (isAllowed) {
    const keptExpiry = options.keepttl && KEEP_EXPIRY;
    setString(db, key, value, keptExpiry, 'set');
    if (comparison !== undefined) propagateSet(call, key, value, keptExpiry);
    else if (options.get && call.isPropagating)
      call.propagate(args.range(0).filter((word, index) => index < 3 || !word.is('get')));
  }
  if (options.get) reply.bulkOrNull(old);
  else if (isAllowed) reply.ok();
  else reply.null();
}

function setExpiring(call: Call, unit: TimeUnit): void {
  setWithExpiry(call, call.args.bytes(1), call.args.bytes(3), readPositiveExpiry(call, 2, unit));
  call.reply.ok();
}

function setPairs(call: Call): void {
  const { db, args } = call;
  forEachKey(call, 2, (at) => setString(db, args.bytes(at), args.bytes(at + 1), undefined, 'set'));
}

function requirePairs({ args, command }: Call): void {
  if (args.count % 2 === 0) throw wrongArgumentCount(command.name);
}

function setPairsWithOptions(call: Call): boolean {
  const { db, args } = call;
  const end = 2 + 2 * args.integerBetween(1, 1, MAX_KEY_COUNT, INVALID_KEY_COUNT);
  if (end > args.count) throw new CommandError('ERR wrong number of key-value pairs');
  const options = MSETEX_OPTIONS.read(args, end);
  const expiry = options.keepttl ? KEEP_EXPIRY : expiryFromOptions(call, options);
  for (let at = 2; at < end; at += 2) if (!meetsPresence(call, args.bytes(at), options)) return false;
  for (let at = 2; at < end; at += 2) {
    const key = args.bytes(at);
    setString(db, key, args.bytes(at + 1), expiry, 'set');
    if (expiry !== undefined && expiry !== KEEP_EXPIRY) db.notify(EventClass.Generic, 'expire', key);
    propagateSet(call, key, args.bytes(at + 1), expiry);
  }
  return true;
}

export const stringSettingCommands = family({ group: 'string', categories: ['string'] }, [
  {
    name: 'set',
    arity: -3,
    flags: Flag.Write | Flag.DenyOom | Flag.Brief,
    keys: firstKey('RW', 'access', 'update', 'variable_flags'),
    since: '1.0.0',
    syntax:
      'key value [NX | XX | IFEQ ifeq-value | IFNE ifne-value | IFDEQ ifdeq-digest | IFDNE ifdne-digest] [GET] [EX seconds | PX milliseconds | EXAT unix-time-seconds | PXAT unix-time-milliseconds | KEEPTTL]',
    summary: 'Sets a key to a string, whatever it held before.',
    findKeys: (args) => [{ index: 1, flags: keyFlagsOfSet(args) }],
    run(call) {
      const { db, args, reply } = call;
      if (args.count > 3) return setWithOptions(call, args.bytes(1), args.bytes(2));
      setString(db, args.bytes(1), args.bytes(2), undefined, 'set');
      reply.ok();
    },
  },
  {
    name: 'setnx',
    arity: 3,
    flags: Flag.Write | Flag.DenyOom | Flag.Fast,
    keys: firstKey('OW', 'insert'),
    since: '1.0.0',
    syntax: 'key value',
    summary: 'Sets a key to a string unless the key exists.',
    run({ db, args, reply }) {
      const isMissing = db.findForWrite(args.bytes(1)) === undefined;
      if (isMissing) setString(db, args.bytes(1), args.bytes(2), undefined, 'set');
      reply.integer(Number(isMissing));
    },
  },
  {
    name: 'setex',
    arity: 4,
    flags: Flag.Write | Flag.DenyOom | Flag.Brief,
    keys: firstKey('OW', 'update'),
    since: '2.0.0',
    syntax: 'key seconds value',
    summary: 'Sets a key to a string that expires after so many seconds.',
    run: (call) => setExpiring(call, 'ex'),
  },
  {
    name: 'psetex',
    arity: 4,
    flags: Flag.Write | Flag.DenyOom | Flag.Brief,
    keys: firstKey('OW', 'update'),
    since: '2.6.0',
    syntax: 'key milliseconds value',
    summary: 'Sets a key to a string that expires after so many milliseconds.',
    run: (call) => setExpiring(call, 'px'),
  },
  {
    name: 'getset',
    arity: 3,
    flags: Flag.Write | Flag.DenyOom | Flag.Fast,
    keys: firstKey('RW', 'access', 'update'),
    since: '1.0.0',
    syntax: 'key value',
    summary: 'Sets a key to a string and gives the one that it held.',
    run(call) {
      const { db, args, reply } = call;
      reply.bulkOrNull(readString(db, args.bytes(1)));
      setString(db, args.bytes(1), args.bytes(2), undefined, 'set');
      call.propagate(['SET', args.bytes(1), args.bytes(2)]);
    },
  },
  {
    name: 'mset',
    arity: -3,
    flags: Flag.Write | Flag.DenyOom | Flag.Brief,
    keys: [keysFrom(1, { step: 2 }, 'OW', 'update')],
    since: '1.0.1',
    tips: ['request_policy:multi_shard', 'response_policy:all_succeeded'],
    syntax: 'key value [key value ...]',
    summary: 'Sets several keys to strings at once.',
    run(call) {
      requirePairs(call);
      setPairs(call);
      call.reply.ok();
    },
  },
  {
    name: 'msetnx',
    arity: -3,
    flags: Flag.Write | Flag.DenyOom | Flag.Brief,
    keys: [keysFrom(1, { step: 2 }, 'OW', 'insert')],
    since: '1.0.1',
    syntax: 'key value [key value ...]',
    summary: 'Sets several keys to strings at once, unless any of them exists.',
    run(call) {
      const { db, args, reply } = call;
      requirePairs(call);
      for (let at = 1; at < args.count; at += 2)
        if (db.findForWrite(args.bytes(at)) !== undefined) return reply.integer(0);
      setPairs(call);
      reply.integer(1);
    },
  },
  {
    name: 'msetex',
    arity: -4,
    flags: Flag.Write | Flag.DenyOom,
    keys: [{ flags: ['OW', 'update'], search: { type: 'index', index: 1 }, extent: { type: 'keynum', step: 2 } }],
    since: '8.4.0',
    tips: ['request_policy:multi_shard', 'response_policy:all_succeeded'],
    syntax:
      'numkeys key value [key value ...] [NX | XX] [EX seconds | PX milliseconds | EXAT unix-time-seconds | PXAT unix-time-milliseconds | KEEPTTL]',
    summary: 'Sets several keys to strings at once, with one expiry for all.',
    run: (call) => call.reply.integer(Number(setPairsWithOptions(call))),
  },
]);
