/** Reading strings, and changing parts of them. */

import type { Slice } from '../../../bytes/slice.ts';
import type { Call } from '../../../core/command/call.ts';
import { Flag, family } from '../../../core/command/command.ts';
import { CommandError, STRING_TOO_LONG } from '../../../core/command/errors.ts';
import { EXPIRY_GROUP, EXPIRY_OPTIONS, expiryFromOptions } from '../../../core/command/expiry-times.ts';
import { firstKey, keysFrom } from '../../../core/command/key-specs.ts';
import { forEachKey } from '../../../core/command/many-keys.ts';
import { flag, Options } from '../../../core/command/options.ts';
import type { KeyRecord } from '../../../core/keyspace/key-record.ts';
import { StringValue } from '../string-value.ts';
import { readString, setString, stringOf } from '../whole-strings.ts';
import { clampRange, maxStringBytes } from './editing.ts';

const GETEX_OPTIONS = new Options({ persist: flag(EXPIRY_GROUP), ...EXPIRY_OPTIONS });

function getRange({ db, args, reply }: Call): void {
  const start = args.int64(2);
  const end = args.int64(3);
  const value = readString(db, args.bytes(1));
  if (value === undefined || (start < 0 && start > end)) reply.text('');
  else reply.bulk(value.sub(...clampRange(Number(start), Number(end), value.length)));
}

/** Writes bytes into a string at an offset, creating or growing it as needed, and replies with its length. */
function writeAt(call: Call, found: KeyRecord | undefined, offset: number, bytes: Slice, event: string): void {
  const { db, args, reply } = call;
  if (offset + bytes.length > maxStringBytes(call)) throw STRING_TOO_LONG;
  const value =
    found !== undefined ? db.editFound(args.bytes(1), found, StringValue) : db.create(args.bytes(1), StringValue);
  const length = value.write(offset, bytes);
  value.edit.changed(event);
  reply.integer(length);
}

export const basicStringCommands = family({ group: 'string', categories: ['string'] }, [
  {
    name: 'get',
    arity: 2,
    flags: Flag.Readonly | Flag.Fast,
    keys: firstKey('RO', 'access'),
    since: '1.0.0',
    syntax: 'key',
    summary: "Gives a key's string.",
    run({ db, args, reply }) {
      reply.bulkOrNull(readString(db, args.bytes(1)));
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
      call.reply.bulkOrNull(readString(call.db, key));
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
      const value = stringOf(record);
      if (record === undefined || value === undefined) return reply.null();
      const expiry = expiryFromOptions(call, options);
      reply.bulk(value);
      if (expiry !== undefined && db.hasPassed(expiry)) {
        db.delete(key);
        call.propagateDeletion(key, 'expire');
      } else if (expiry !== undefined || (options.persist && record.hasExpiry)) {
        db.setExpiry(key, record, expiry);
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
    run(call) {
      const { db, args, reply } = call;
      reply.array(args.count - 1);
      forEachKey(call, 1, (at) => {
        const record = db.find(args.bytes(at));
        reply.bulkOrNull(record?.type === StringValue.type ? stringOf(record) : undefined);
      });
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
      reply.integer(readString(db, args.bytes(1))?.length ?? 0);
    },
  },
  {
    name: 'append',
    arity: 3,
    flags: Flag.Write | Flag.DenyOom | Flag.Fast,
    keys: firstKey('RW', 'insert'),
    since: '2.0.0',
    syntax: 'key value',
    summary: 'Adds bytes to the end of a string.',
    run(call) {
      const { db, args, reply } = call;
      const found = db.findForWrite(args.bytes(1));
      const current = stringOf(found);
      if (current !== undefined) return writeAt(call, found, current.length, args.bytes(2), 'append');
      setString(db, args.bytes(1), args.bytes(2), undefined, 'append');
      reply.integer(args.bytes(2).length);
    },
  },
  {
    name: 'setrange',
    arity: 4,
    flags: Flag.Write | Flag.DenyOom | Flag.Brief,
    keys: firstKey('RW', 'update'),
    since: '2.2.0',
    syntax: 'key offset value',
    summary: 'Overwrites part of a string, padding it with zeros if it is too short.',
    run(call) {
      const { db, args, reply } = call;
      const offset = args.integer(2);
      if (offset < 0) throw new CommandError('ERR offset is out of range');
      const found = db.findForWrite(args.bytes(1));
      const length = stringOf(found)?.length ?? 0;
      if (args.bytes(3).length === 0) reply.integer(length);
      else writeAt(call, found, offset, args.bytes(3), 'setrange');
    },
  },
  {
    name: 'getrange',
    arity: 4,
    flags: Flag.Readonly | Flag.Brief,
    keys: firstKey('RO', 'access'),
    since: '2.4.0',
    syntax: 'key start end',
    summary: 'Gives part of a string. Negative offsets count from its end.',
    run: getRange,
  },
  {
    name: 'substr',
    arity: 4,
    flags: Flag.Readonly | Flag.Brief,
    keys: firstKey('RO', 'access'),
    since: '1.0.0',
    syntax: 'key start end',
    summary: 'The old name of GETRANGE.',
    run: getRange,
  },
]);
