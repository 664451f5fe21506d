/** Strings as numbers. */

import { Slice } from '../../../bytes/slice.ts';
import type { Call } from '../../../core/command/call.ts';
import { Flag, family } from '../../../core/command/command.ts';
import {
  CommandError,
  INCREMENT_OVERFLOW,
  NOT_A_FLOAT,
  NOT_AN_INTEGER,
  NOT_FINITE_RESULT,
} from '../../../core/command/errors.ts';
import { firstKey } from '../../../core/command/key-specs.ts';
import {
  addInt64,
  INT64_MAX_TEXT_LENGTH,
  INT64_MIN,
  type Int64,
  parseInt64,
  writeDecimal,
} from '../../../numbers/int64.ts';
import { addLongDoubleTexts, parseLongDouble } from '../../../numbers/long-double.ts';
import { KEEP_EXPIRY, replaceString, stringOf } from '../whole-strings.ts';
import { incrementWithinBounds } from './bounded-increment.ts';

const digits = Slice.allocate(INT64_MAX_TEXT_LENGTH);

function incrementBy({ db, args, reply }: Call, increment: Int64): void {
  const key = args.bytes(1);
  const record = db.findForWrite(key);
  const text = stringOf(record);
  const current = text === undefined ? 0 : parseInt64(text);
  if (current === undefined) throw NOT_AN_INTEGER;
  const sum = addInt64(current, increment);
  if (sum === undefined) throw INCREMENT_OVERFLOW;
  digits.length = writeDecimal(sum, digits.region.bytes, digits.start) - digits.start;
  replaceString(db, key, record, digits, KEEP_EXPIRY, 'incrby');
  reply.integer(sum);
}

/** The result is what is propagated, because a replica's floating point may round otherwise. */
function incrementByFloat(call: Call): void {
  const { db, args, reply } = call;
  const key = args.bytes(1);
  const record = db.findForWrite(key);
  const text = stringOf(record);
  const increment = args.bytes(2);
  const result = addLongDoubleTexts(text, increment);
  if (result === undefined)
    throw [text ?? increment, increment].every(parseLongDouble) ? NOT_FINITE_RESULT : NOT_A_FLOAT;
  replaceString(db, key, record, result, KEEP_EXPIRY, 'incrbyfloat');
  call.propagate(['SET', key, result, 'KEEPTTL']);
  reply.bulk(result);
}

export const counterCommands = family({ group: 'string', categories: ['string'] }, [
  {
    name: 'incr',
    arity: 2,
    flags: Flag.Write | Flag.DenyOom | Flag.Fast,
    keys: firstKey('RW', 'access', 'update'),
    since: '1.0.0',
    syntax: 'key',
    summary: 'Adds one to an integer.',
    run: (call) => incrementBy(call, 1),
  },
  {
    name: 'decr',
    arity: 2,
    flags: Flag.Write | Flag.DenyOom | Flag.Fast,
    keys: firstKey('RW', 'access', 'update'),
    since: '1.0.0',
    syntax: 'key',
    summary: 'Takes one from an integer.',
    run: (call) => incrementBy(call, -1),
  },
  {
    name: 'incrby',
    arity: 3,
    flags: Flag.Write | Flag.DenyOom | Flag.Fast,
    keys: firstKey('RW', 'access', 'update'),
    since: '1.0.0',
    syntax: 'key increment',
    summary: 'Adds to an integer.',
    run: (call) => incrementBy(call, call.args.int64(2)),
  },
  {
    name: 'decrby',
    arity: 3,
    flags: Flag.Write | Flag.DenyOom | Flag.Fast,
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
  {
    name: 'incrbyfloat',
    arity: 3,
    flags: Flag.Write | Flag.DenyOom | Flag.Fast,
    keys: firstKey('RW', 'access', 'update'),
    since: '2.6.0',
    syntax: 'key increment',
    summary: 'Adds to a floating-point number.',
    run: incrementByFloat,
  },
  {
    name: 'increx',
    arity: -2,
    flags: Flag.Write | Flag.DenyOom | Flag.Fast,
    keys: firstKey('RW', 'access', 'update'),
    since: '8.8.0',
    syntax:
      'key [BYFLOAT float | BYINT integer] [SATURATE] [LBOUND lowerbound] [UBOUND upperbound] [EX seconds | PX milliseconds | EXAT unix-time-seconds | PXAT unix-time-milliseconds | PERSIST] [ENX]',
    summary: 'Adds to a number within bounds and changes when it expires. Gives the number and what was added.',
    run: incrementWithinBounds,
  },
]);
