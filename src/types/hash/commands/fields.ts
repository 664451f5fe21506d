import type { Slice } from '../../../bytes/slice.ts';
import type { Args } from '../../../core/command/args.ts';
import type { Call } from '../../../core/command/call.ts';
import { type Family, Flag, family } from '../../../core/command/command.ts';
import {
  CommandError,
  INCREMENT_OVERFLOW,
  NOT_A_FLOAT,
  NOT_FINITE_RESULT,
  wrongArgumentCount,
} from '../../../core/command/errors.ts';
import { firstKey } from '../../../core/command/key-specs.ts';
import type { Database } from '../../../core/keyspace/database.ts';
import { inlineBytesFor, withHeadroom } from '../../../core/keyspace/packed-values.ts';
import { addInt64, formatInt64 } from '../../../numbers/int64.ts';
import { addLongDoubleTexts, isFiniteLongDoubleText, parseLongDouble } from '../../../numbers/long-double.ts';
import { expiryCutoffMs } from '../field-expirer.ts';
import { FieldPacker, hasDistinctFields } from '../field-packer.ts';
import { MISSING, SAME_EXPIRY } from '../hash-fields.ts';
import { HashValue } from '../hash-value.ts';
import { type HashAccess, propagateKeptExpiries } from './access.ts';

const VALUE_NOT_AN_INTEGER = new CommandError('ERR hash value is not an integer');
const VALUE_NOT_A_FLOAT = new CommandError('ERR hash value is not a float');
const INCREMENT_NOT_FINITE = new CommandError('ERR value is NaN or Infinity');

const READ = Flag.Readonly | Flag.Fast;
const WRITE = Flag.Write | Flag.DenyOom | Flag.Fast;

/** Fewer are set one by one as quickly. */
const MANY_FIELDS = 6;
const packer = new FieldPacker();

/** A hash with a long value takes so much less than in Redis that it can afford room for an expiry or another field. */
function create(db: Database, args: Args): HashValue {
  const sizeBytes = inlineBytesFor(args, 2);
  let longestBytes = 0;
  for (let at = 3; sizeBytes > 0 && at < args.count; at += 2)
    longestBytes = Math.max(longestBytes, args.bytes(at).length);
  const isLong = longestBytes > db.store.limits.hashValueBytes.value;
  return db.create(args.bytes(1), HashValue, isLong ? withHeadroom(sizeBytes) : sizeBytes);
}

/** Fills a new hash in one go, and returns whether it could. */
function fillAtOnce(hash: HashValue, args: Args, fieldCount: number): boolean {
  if (!packer.begin(hash.record.store, fieldCount)) return false;
  for (let at = 2; at < args.count; at += 2) if (!packer.add(args.bytes(at), args.bytes(at + 1))) return false;
  const listpack = packer.finish();
  if (!hasDistinctFields(listpack)) return false;
  hash.fill(listpack, packer.encoding);
  hash.edit.changed('hset', fieldCount);
  for (let at = 2; at < args.count; at += 2) hash.edit.about(args.bytes(at));
  return true;
}

/** Returns how many of the fields are new. */
function setPairs({ db, args, command }: Call): number {
  if (args.count % 2 === 1) throw wrongArgumentCount(command.name);
  const existing = db.edit(args.bytes(1), HashValue);
  const hash = existing ?? create(db, args);
  const fieldCount = (args.count - 2) / 2;
  if (existing === undefined && fieldCount >= MANY_FIELDS && fillAtOnce(hash, args, fieldCount)) return fieldCount;
  let added = 0;
  hash.expect(fieldCount);
  for (let at = 2; at < args.count; at += 2) {
    if (hash.set(args.bytes(at), args.bytes(at + 1))) added++;
    hash.edit.changed('hset');
    hash.edit.about(args.bytes(at));
  }
  return added;
}

/** Sets the field that is the second argument, in a hash that may have to be created. It keeps its expiry. */
function setField(call: Call, existing: HashValue | undefined, isNew: boolean, value: Slice, event: string): HashValue {
  const { db, args } = call;
  const hash = existing ?? create(db, args);
  if (isNew) hash.addNew(args.bytes(2), value);
  else hash.set(args.bytes(2), value, SAME_EXPIRY);
  report(call, hash, event);
  return hash;
}

function report({ args }: Call, { edit }: HashValue, event: string): void {
  edit.changed(event);
  edit.about(args.bytes(2));
}

function incrementByInteger(call: Call, hashes: HashAccess): void {
  const field = call.args.bytes(2);
  const increment = call.args.int64(3);
  const hash = hashes.edit(call, [field]);
  const current = hash === undefined ? MISSING : hash.integerOf(field);
  if (current === undefined) throw VALUE_NOT_AN_INTEGER;
  const sum = addInt64(current ?? 0, increment);
  if (sum === undefined) throw INCREMENT_OVERFLOW;
  if (current !== MISSING && hash?.replaceInteger(field, sum)) report(call, hash, 'hincrby');
  else setField(call, hash, current === MISSING, formatInt64(sum), 'hincrby');
  call.reply.integer(sum);
}

/** The sum is propagated, since another machine might round it otherwise. */
function incrementByFloat(call: Call, hashes: HashAccess): void {
  const [key, field, amount] = call.args.range(1);
  if (!isFiniteLongDoubleText(amount)) throw parseLongDouble(amount) !== undefined ? INCREMENT_NOT_FINITE : NOT_A_FLOAT;
  const existing = hashes.edit(call, [field]);
  const text = existing?.get(field);
  const value = addLongDoubleTexts(text, amount);
  if (value === undefined)
    throw text !== undefined && parseLongDouble(text) === undefined ? VALUE_NOT_A_FLOAT : NOT_FINITE_RESULT;
  const hash = setField(call, existing, text === undefined, value, 'hincrbyfloat');
  call.reply.bulk(value);
  call.propagate(['HSET', key, field, value]);
  propagateKeptExpiries(call, hash, [field]);
}

/** The commands for fields that are given by name. */
export function hashCommands(hashes: HashAccess): Family {
  const readField = (call: Call): Slice | undefined =>
    hashes.read(call)?.get(call.args.bytes(2), expiryCutoffMs(call.db));

  return family({ group: 'hash', categories: ['hash'] }, [
    {
      name: 'hset',
      arity: -4,
      flags: WRITE,
      keys: firstKey('RW', 'update'),
      since: '2.0.0',
      syntax: 'key field value [field value ...]',
      summary: 'Sets fields of a hash, and counts those that are new. They lose any expiry.',
      run(call) {
        call.reply.integer(setPairs(call));
      },
    },
    {
      name: 'hmset',
      arity: -4,
      flags: WRITE,
      keys: firstKey('RW', 'update'),
      since: '2.0.0',
      syntax: 'key field value [field value ...]',
      summary: 'An older form of HSET, which replies OK.',
      run(call) {
        setPairs(call);
        call.reply.ok();
      },
    },
    {
      name: 'hsetnx',
      arity: 4,
      flags: WRITE,
      keys: firstKey('RW', 'insert'),
      since: '2.0.0',
      syntax: 'key field value',
      summary: 'Sets a field of a hash, unless it exists.',
      run(call) {
        const field = call.args.bytes(2);
        const hash = hashes.edit(call, [field]);
        const isNew = hash?.get(field) === undefined;
        if (isNew) setField(call, hash, true, call.args.bytes(3), 'hset');
        call.reply.integer(Number(isNew));
      },
    },
    {
      name: 'hincrby',
      arity: 4,
      flags: WRITE,
      keys: firstKey('RW', 'access', 'update'),
      since: '2.0.0',
      syntax: 'key field increment',
      summary: "Adds an integer to a field's value. A missing field counts as 0.",
      run: (call) => incrementByInteger(call, hashes),
    },
    {
      name: 'hincrbyfloat',
      arity: 4,
      flags: WRITE,
      keys: firstKey('RW', 'access', 'update'),
      since: '2.6.0',
      syntax: 'key field increment',
      summary: "Adds a decimal number to a field's value. A missing field counts as 0.",
      run: (call) => incrementByFloat(call, hashes),
    },
    {
      name: 'hdel',
      arity: -3,
      flags: Flag.Write | Flag.Fast,
      keys: firstKey('RW', 'delete'),
      since: '2.0.0',
      syntax: 'key field [field ...]',
      summary: 'Deletes fields of a hash, and counts those that were there.',
      run({ db, args, reply }) {
        const hash = db.edit(args.bytes(1), HashValue);
        for (let at = 2; hash !== undefined && at < args.count; at++) {
          if (!hash.delete(args.bytes(at))) continue;
          hash.edit.changed('hdel');
          hash.edit.about(args.bytes(at));
        }
        reply.integer(hash?.edit.changeCount ?? 0);
      },
    },
    {
      name: 'hget',
      arity: 3,
      flags: READ,
      keys: firstKey('RO', 'access'),
      since: '2.0.0',
      syntax: 'key field',
      summary: "Gives one field's value.",
      run(call) {
        call.reply.bulkOrNull(readField(call));
      },
    },
    {
      name: 'hmget',
      arity: -3,
      flags: READ,
      keys: firstKey('RO', 'access'),
      since: '2.0.0',
      syntax: 'key field [field ...]',
      summary: 'Gives the values of several fields.',
      run(call) {
        const { db, args, reply } = call;
        const hash = hashes.read(call);
        reply.array(args.count - 2);
        for (let at = 2; at < args.count; at++) reply.bulkOrNull(hash?.get(args.bytes(at), expiryCutoffMs(db)));
      },
    },
    {
      name: 'hexists',
      arity: 3,
      flags: READ,
      keys: firstKey('RO'),
      since: '2.0.0',
      syntax: 'key field',
      summary: 'Tells whether a hash has a field.',
      run(call) {
        call.reply.integer(readField(call) !== undefined ? 1 : 0);
      },
    },
    {
      name: 'hstrlen',
      arity: 3,
      flags: READ,
      keys: firstKey('RO'),
      since: '3.2.0',
      syntax: 'key field',
      summary: "Gives the length in bytes of one field's value.",
      run(call) {
        call.reply.integer(readField(call)?.length ?? 0);
      },
    },
    {
      name: 'hlen',
      arity: 2,
      flags: READ,
      keys: firstKey('RO'),
      since: '2.0.0',
      syntax: 'key',
      summary: "Counts a hash's fields, with any that have expired but are yet to be deleted.",
      run({ db, args, reply }) {
        reply.integer(db.read(args.bytes(1), HashValue)?.size ?? 0);
      },
    },
  ]);
}
