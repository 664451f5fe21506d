import { Slice } from '../../bytes/slice.ts';
import {
  addInt64,
  INT64_MAX_TEXT_LENGTH,
  INT64_MIN,
  type Int64,
  parseInt64,
  writeDecimal,
} from '../../numbers/int64.ts';
import { EventClass } from '../keyspace/context.ts';
import { KEEP_EXPIRY } from '../keyspace/database.ts';
import { ValueType } from '../values/encoding.ts';
import type { Expiry } from '../values/key-record.ts';
import { StringValue } from '../values/string-value.ts';
import type { Call } from './call.ts';
import { Flag, family } from './command.ts';
import { CommandError, INCREMENT_OVERFLOW, NOT_AN_INTEGER, STRING_TOO_LONG, wrongArgumentCount } from './errors.ts';
import { EXPIRY_GROUP, EXPIRY_OPTIONS, expiryFromOptions, readPositiveExpiry, type TimeUnit } from './expiry-times.ts';
import { firstKey, keysFrom } from './key-specs.ts';
import { flag, Options } from './options.ts';

const CONDITION = { groups: ['condition'] };
const SET_OPTIONS = new Options({
  nx: flag(CONDITION),
  xx: flag(CONDITION),
  get: flag(),
  keepttl: flag(EXPIRY_GROUP),
  ...EXPIRY_OPTIONS,
});
const GETEX_OPTIONS = new Options({ persist: flag(EXPIRY_GROUP), ...EXPIRY_OPTIONS });

const WRITE = Flag.Write | Flag.DenyOom;
const digits = Slice.allocate(INT64_MAX_TEXT_LENGTH);

/** An expiry is propagated as an absolute time, so that it means the same whenever it is replayed. */
function setWithExpiry(call: Call, key: Slice, value: Slice, expiry: Int64): void {
  call.db.setString(key, value, expiry, 'set');
  call.db.notify(EventClass.Generic, 'expire', key);
  call.propagate(['SET', key, value, 'PXAT', expiry]);
}

function setWithOptions(call: Call, key: Slice, value: Slice): void {
  const { db, args, reply } = call;
  const options = SET_OPTIONS.read(args, 3);
  const expiry: Expiry = expiryFromOptions(call, options);
  if (options.get) reply.bulkOrNull(db.readString(key));
  if ((options.nx || options.xx) && (db.findForWrite(key) !== undefined) !== (options.xx ?? false)) {
    if (!options.get) reply.null();
    return;
  }
  if (expiry !== undefined) setWithExpiry(call, key, value, expiry);
  else db.setString(key, value, options.keepttl ? KEEP_EXPIRY : undefined, 'set');
  if (!options.get) reply.ok();
  else if (expiry === undefined) call.propagate(args.range(0).filter((word, index) => index < 3 || !word.is('get')));
}

function setExpiring(call: Call, unit: TimeUnit): void {
  setWithExpiry(call, call.args.bytes(1), call.args.bytes(3), readPositiveExpiry(call, 2, unit));
  call.reply.ok();
}

function setPairs({ db, args }: Call): void {
  for (let at = 1; at < args.count; at += 2) db.setString(args.bytes(at), args.bytes(at + 1), undefined, 'set');
}

function requirePairs({ args, command }: Call): void {
  if (args.count % 2 === 0) throw wrongArgumentCount(command.name);
}

function incrementBy({ db, args, reply }: Call, increment: Int64): void {
  const key = args.bytes(1);
  const text = db.stringOf(db.findForWrite(key));
  const current = text === undefined ? 0 : parseInt64(text);
  if (current === undefined) throw NOT_AN_INTEGER;
  const sum = addInt64(current, increment);
  if (sum === undefined) throw INCREMENT_OVERFLOW;
  digits.length = writeDecimal(sum, digits.region.bytes, digits.start) - digits.start;
  db.setString(key, digits, KEEP_EXPIRY, 'incrby');
  reply.integer(sum);
}

function getRange({ db, args, reply }: Call): void {
  const start = args.integer(2);
  const end = args.integer(3);
  const value = db.readString(args.bytes(1));
  if (value === undefined || (start < 0 && end < 0 && start > end)) {
    reply.text('');
    return;
  }
  const from = Math.max(start < 0 ? value.length + start : start, 0);
  const to = Math.min(Math.max(end < 0 ? value.length + end : end, 0) + 1, value.length);
  reply.bulk(from < to ? value.sub(from, to) : value.sub(0, 0));
}

/** Writes bytes into a string at an offset, creating or growing it as needed, and replies with its length. */
function writeAt({ db, args, reply }: Call, offset: number, bytes: Slice, event: string): void {
  if (offset + bytes.length > db.store.limits.stringBytes.value) throw STRING_TOO_LONG;
  const key = args.bytes(1);
  const value = db.writeOrCreate(key, StringValue);
  const content = value.growTo(offset + bytes.length);
  bytes.copyTo(content.region, content.start + offset);
  db.commit(key, value, event);
  reply.integer(content.length);
}

export const stringCommands = family({ group: 'string', categories: ['string'] }, [
  {
    name: 'get',
    arity: 2,
    flags: Flag.Readonly | Flag.Fast,
    keys: firstKey('RO', 'access'),
    since: '1.0.0',
    syntax: 'key',
    summary: "Gives a key's string.",
    run({ db, args, reply }) {
      reply.bulkOrNull(db.readString(args.bytes(1)));
    },
  },
  {
    name: 'set',
    arity: -3,
    flags: WRITE,
    keys: firstKey('RW', 'access', 'update', 'variable_flags'),
    since: '1.0.0',
    syntax:
      'key value [NX | XX] [GET] [EX seconds | PX milliseconds | EXAT unix-time-seconds | PXAT unix-time-milliseconds | KEEPTTL]',
    summary: 'Sets a key to a string, whatever it held before.',
    findKeys: (args) => [
      {
        index: 1,
        flags: args.range(3).some((word) => word.is('get')) ? ['RW', 'access', 'update'] : ['OW', 'update'],
      },
    ],
    run(call) {
      const { db, args, reply } = call;
      if (args.count > 3) return setWithOptions(call, args.bytes(1), args.bytes(2));
      db.setString(args.bytes(1), args.bytes(2), undefined, 'set');
      reply.ok();
    },
  },
  {
    name: 'setnx',
    arity: 3,
    flags: WRITE | Flag.Fast,
    keys: firstKey('OW', 'insert'),
    since: '1.0.0',
    syntax: 'key value',
    summary: 'Sets a key to a string unless the key exists.',
    run({ db, args, reply }) {
      const isMissing = db.findForWrite(args.bytes(1)) === undefined;
      if (isMissing) db.setString(args.bytes(1), args.bytes(2), undefined, 'set');
      reply.integer(Number(isMissing));
    },
  },
  {
    name: 'setex',
    arity: 4,
    flags: WRITE,
    keys: firstKey('OW', 'update'),
    since: '2.0.0',
    syntax: 'key seconds value',
    summary: 'Sets a key to a string that expires after so many seconds.',
    run: (call) => setExpiring(call, 'ex'),
  },
  {
    name: 'psetex',
    arity: 4,
    flags: WRITE,
    keys: firstKey('OW', 'update'),
    since: '2.6.0',
    syntax: 'key milliseconds value',
    summary: 'Sets a key to a string that expires after so many milliseconds.',
    run: (call) => setExpiring(call, 'px'),
  },
  {
    name: 'getset',
    arity: 3,
    flags: WRITE | Flag.Fast,
    keys: firstKey('RW', 'access', 'update'),
    since: '1.0.0',
    syntax: 'key value',
    summary: 'Sets a key to a string and gives the one that it held.',
    run(call) {
      const { db, args, reply } = call;
      reply.bulkOrNull(db.readString(args.bytes(1)));
      db.setString(args.bytes(1), args.bytes(2), undefined, 'set');
      call.propagate(['SET', args.bytes(1), args.bytes(2)]);
    },
  },
  {
    name: 'getdel',
    arity: 2,
    flags: Flag.Write | Flag.Fast,
    keys: firstKey('RW', 'access', 'delete'),
    since: '6.2.0',
    syntax: 'key',
    summary: "Gives a key's string and deletes the key.",
    run(call) {
      const key = call.args.bytes(1);
      call.reply.bulkOrNull(call.db.readString(key));
      if (call.db.delete(key)) call.propagate(['DEL', key]);
    },
  },
  {
    name: 'getex',
    arity: -2,
    flags: Flag.Write | Flag.Fast,
    keys: firstKey('RW', 'access', 'update'),
    since: '6.2.0',
    syntax: 'key [EX seconds | PX milliseconds | EXAT unix-time-seconds | PXAT unix-time-milliseconds | PERSIST]',
    summary: "Gives a key's string and changes when the key expires.",
    run(call) {
      const { db, args, reply } = call;
      const key = args.bytes(1);
      const options = GETEX_OPTIONS.read(args, 2);
      const record = db.find(key);
      const value = db.stringOf(record);
      if (value === undefined) return reply.null();
      const expiry = expiryFromOptions(call, options);
      reply.bulk(value);
      if (expiry !== undefined && db.hasPassed(expiry)) {
        db.delete(key);
        call.propagate(['DEL', key]);
      } else if (expiry !== undefined || (options.persist && record?.hasExpiry)) {
        db.setExpiry(key, expiry);
        call.propagate(expiry === undefined ? ['PERSIST', key] : ['PEXPIREAT', key, expiry]);
      }
    },
  },
  {
    name: 'mget',
    arity: -2,
    flags: Flag.Readonly | Flag.Fast,
    keys: [keysFrom(1, {}, 'RO', 'access')],
    since: '1.0.0',
    tips: ['request_policy:multi_shard'],
    syntax: 'key [key ...]',
    summary: 'Gives the strings of several keys, with null for a key that holds none.',
    run({ db, args, reply }) {
      reply.array(args.count - 1);
      for (let at = 1; at < args.count; at++) {
        const record = db.find(args.bytes(at));
        reply.bulkOrNull(record?.type === ValueType.String ? db.stringOf(record) : undefined);
      }
    },
  },
  {
    name: 'mset',
    arity: -3,
    flags: WRITE,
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
    flags: WRITE,
    keys: [keysFrom(1, { step: 2 }, 'OW', 'insert')],
    since: '1.0.1',
    syntax: 'key value [key value ...]',
    summary: 'Sets several keys to strings at once, unless any of them exists.',
    run(call) {
      const { db, args, reply } = call;
      requirePairs(call);
      for (let at = 1; at < args.count; at += 2) if (db.findForWrite(args.bytes(at))) return reply.integer(0);
      setPairs(call);
      reply.integer(1);
    },
  },
  {
    name: 'strlen',
    arity: 2,
    flags: Flag.Readonly | Flag.Fast,
    keys: firstKey('RO'),
    since: '2.2.0',
    syntax: 'key',
    summary: "Gives the length in bytes of a key's string.",
    run({ db, args, reply }) {
      reply.integer(db.readString(args.bytes(1))?.length ?? 0);
    },
  },
  {
    name: 'append',
    arity: 3,
    flags: WRITE | Flag.Fast,
    keys: firstKey('RW', 'insert'),
    since: '2.0.0',
    syntax: 'key value',
    summary: 'Adds bytes to the end of a string.',
    run(call) {
      const { db, args, reply } = call;
      const current = db.stringOf(db.findForWrite(args.bytes(1)));
      if (current) return writeAt(call, current.length, args.bytes(2), 'append');
      db.setString(args.bytes(1), args.bytes(2), undefined, 'append');
      reply.integer(args.bytes(2).length);
    },
  },
  {
    name: 'setrange',
    arity: 4,
    flags: WRITE,
    keys: firstKey('RW', 'update'),
    since: '2.2.0',
    syntax: 'key offset value',
    summary: 'Overwrites part of a string, padding it with zeros if it is too short.',
    run(call) {
      const { db, args, reply } = call;
      const offset = args.integer(2);
      if (offset < 0) throw new CommandError('ERR offset is out of range');
      const length = db.stringOf(db.findForWrite(args.bytes(1)))?.length ?? 0;
      if (args.bytes(3).length === 0) reply.integer(length);
      else writeAt(call, offset, args.bytes(3), 'setrange');
    },
  },
  {
    name: 'getrange',
    arity: 4,
    flags: Flag.Readonly,
    keys: firstKey('RO', 'access'),
    since: '2.4.0',
    syntax: 'key start end',
    summary: 'Gives part of a string. Negative offsets count from its end.',
    run: getRange,
  },
  {
    name: 'substr',
    arity: 4,
    flags: Flag.Readonly,
    keys: firstKey('RO', 'access'),
    since: '1.0.0',
    syntax: 'key start end',
    summary: 'The old name of GETRANGE.',
    run: getRange,
  },
  {
    name: 'incr',
    arity: 2,
    flags: WRITE | Flag.Fast,
    keys: firstKey('RW', 'access', 'update'),
    since: '1.0.0',
    syntax: 'key',
    summary: 'Adds one to an integer.',
    run: (call) => incrementBy(call, 1),
  },
  {
    name: 'decr',
    arity: 2,
    flags: WRITE | Flag.Fast,
    keys: firstKey('RW', 'access', 'update'),
    since: '1.0.0',
    syntax: 'key',
    summary: 'Takes one from an integer.',
    run: (call) => incrementBy(call, -1),
  },
  {
    name: 'incrby',
    arity: 3,
    flags: WRITE | Flag.Fast,
    keys: firstKey('RW', 'access', 'update'),
    since: '1.0.0',
    syntax: 'key increment',
    summary: 'Adds to an integer.',
    run: (call) => incrementBy(call, call.args.int64(2)),
  },
  {
    name: 'decrby',
    arity: 3,
    flags: WRITE | Flag.Fast,
    keys: firstKey('RW', 'access', 'update'),
    since: '1.0.0',
    syntax: 'key decrement',
    summary: 'Takes from an integer.',
    run(call) {
      const decrement = call.args.int64(2);
      if (decrement === INT64_MIN) throw new CommandError('ERR decrement would overflow');
      incrementBy(call, -decrement);
    },
  },
]);
