/** INCREX: one procedure over two kinds of number. */

import { Slice } from '../../../bytes/slice.ts';
import type { Call } from '../../../core/command/call.ts';
import { CommandError } from '../../../core/command/errors.ts';
import { EXPIRY_OPTIONS, expiryFromOptions } from '../../../core/command/expiry-times.ts';
import { bytes, type Found, flag, Options, parsed } from '../../../core/command/options.ts';
import type { Reply } from '../../../core/command/reply.ts';
import { EventClass } from '../../../core/keyspace/event-class.ts';
import type { Expiry } from '../../../core/keyspace/key-record.ts';
import {
  addInt64,
  formatInt64,
  INT64_MAX,
  INT64_MIN,
  type Int64,
  isBelowInt64,
  parseInt64,
  toInt64,
} from '../../../numbers/int64.ts';
import {
  addLongDouble,
  compareLongDouble,
  formatLongDouble,
  isFiniteLongDouble,
  LONG_DOUBLE_MAX,
  LONG_DOUBLE_ZERO,
  type LongDouble,
  negateLongDouble,
  parseLongDouble,
} from '../../../numbers/long-double.ts';
import { setString, stringOf } from '../whole-strings.ts';

interface Arithmetic<T> {
  readonly zero: T;
  readonly min: T;
  readonly max: T;
  readonly event: string;
  readonly overflow: CommandError;
  /** `subject` names the text in the error. */
  parse(text: Slice, subject: string): T;
  isFinite(value: T): boolean;
  compare(a: T, b: T): number;
  /** Undefined on overflow. */
  add(a: T, b: T): T | undefined;
  /** Undefined on overflow. */
  subtract(a: T, b: T): T | undefined;
  format(value: T): Slice;
  reply(reply: Reply, value: T): void;
}

function refuse(reason: string): never {
  throw new CommandError(`ERR ${reason}`);
}

const INTEGERS: Arithmetic<Int64> = {
  zero: 0,
  min: INT64_MIN,
  max: INT64_MAX,
  event: 'incrby',
  overflow: new CommandError('ERR applied increment would overflow'),
  parse: (text, subject) => parseInt64(text) ?? refuse(`${subject} is not an integer or out of range`),
  isFinite: () => true,
  compare: (a, b) => Number(isBelowInt64(b, a)) - Number(isBelowInt64(a, b)),
  add: addInt64,
  subtract: (a, b) => (typeof b === 'number' ? addInt64(a, 0 - b) : toInt64(BigInt(a) - b)),
  format: formatInt64,
  reply: (reply, value) => reply.integer(value),
};

const FLOATS: Arithmetic<LongDouble> = {
  zero: LONG_DOUBLE_ZERO,
  min: negateLongDouble(LONG_DOUBLE_MAX),
  max: LONG_DOUBLE_MAX,
  event: 'incrbyfloat',
  overflow: new CommandError('ERR applied increment would be Infinity'),
  parse: (text, subject) => parseLongDouble(text) ?? refuse(`${subject} is not a valid float`),
  isFinite: isFiniteLongDouble,
  compare: compareLongDouble,
  add: addLongDouble,
  subtract: (a, b) => addLongDouble(a, negateLongDouble(b)),
  format: (value) => Slice.of(formatLongDouble(value)),
  reply: (reply, value) => reply.doubleText(formatLongDouble(value)),
};

function readFloatIncrement(text: Slice): LongDouble {
  const increment = FLOATS.parse(text, 'Increment');
  return isFiniteLongDouble(increment) ? increment : refuse('BYFLOAT increment cannot be Infinity');
}

const ONCE = { once: true };
const INCREMENT = { groups: ['increment'], once: true };
const TABLE = {
  byint: parsed((args, at) => INTEGERS.parse(args.bytes(at), 'Increment'), INCREMENT),
  byfloat: parsed((args, at) => readFloatIncrement(args.bytes(at)), INCREMENT),
  lbound: bytes(ONCE),
  ubound: bytes(ONCE),
  saturate: flag(ONCE),
  ex: { ...EXPIRY_OPTIONS.ex, ...ONCE },
  px: { ...EXPIRY_OPTIONS.px, ...ONCE },
  exat: { ...EXPIRY_OPTIONS.exat, ...ONCE },
  pxat: { ...EXPIRY_OPTIONS.pxat, ...ONCE },
  persist: flag({ groups: ['expiry', 'persistence'], once: true }),
  enx: flag({ groups: ['persistence'], once: true }),
};
const OPTIONS = new Options(TABLE);
type Request = Found<typeof TABLE>;

/** Stores the new number with its expiry, and propagates the outcome. */
function store(call: Call, text: Slice, event: string, request: Request, askedExpiry: Expiry): void {
  const { db } = call;
  const key = call.args.bytes(1);
  const oldExpiry = db.lookUp(key, true)?.expiry;
  const newExpiry = request.enx && oldExpiry !== undefined ? undefined : askedExpiry;
  if (newExpiry === undefined) {
    setString(db, key, text, request.persist ? undefined : oldExpiry, event);
    if (request.persist && oldExpiry !== undefined) db.notify(EventClass.Generic, 'persist', key);
    call.propagate(request.persist ? ['SET', key, text] : ['SET', key, text, 'KEEPTTL']);
  } else if (!db.hasPassed(newExpiry)) {
    setString(db, key, text, newExpiry, event);
    db.notify(EventClass.Generic, 'expire', key);
    call.propagate(['SET', key, text, 'PXAT', newExpiry]);
  } else if (db.delete(key)) {
    call.propagateDeletion(key, 'expire');
  }
}

function readBounds<T>(numbers: Arithmetic<T>, { lbound, ubound }: Request): [lower: T, upper: T] {
  const lower = lbound !== undefined ? numbers.parse(lbound, 'LBOUND') : numbers.min;
  const upper = ubound !== undefined ? numbers.parse(ubound, 'UBOUND') : numbers.max;
  return numbers.compare(lower, upper) > 0 ? refuse("LBOUND can't be greater than UBOUND") : [lower, upper];
}

/** The bound that a sum has passed, if any. */
function passedBound<T>(numbers: Arithmetic<T>, sum: T | undefined, increment: T, [lower, upper]: T[]): T | undefined {
  if (sum === undefined) return numbers.compare(increment, numbers.zero) > 0 ? upper : lower;
  if (numbers.compare(sum, upper) > 0) return upper;
  return numbers.compare(sum, lower) < 0 ? lower : undefined;
}

function incrementAs<T>(numbers: Arithmetic<T>, call: Call, increment: T, request: Request): void {
  const { db, args, reply } = call;
  const bounds = readBounds(numbers, request);
  const expiry = expiryFromOptions(call, request);
  if (request.enx && expiry === undefined) refuse('ENX flag requires an expiration');
  const text = stringOf(db.findForWrite(args.bytes(1)));
  const current = text !== undefined ? numbers.parse(text, 'value') : numbers.zero;
  if (!numbers.isFinite(current)) refuse('value cannot be Infinity');

  const sum = numbers.add(current, increment);
  const bound = passedBound(numbers, sum, increment, bounds);
  const isRefused = bound !== undefined && !request.saturate;
  const result = isRefused ? current : ((bound ?? sum) as T);
  const applied = numbers.subtract(result, current);
  if (applied === undefined) throw numbers.overflow;
  if (!isRefused) store(call, numbers.format(result), numbers.event, request, expiry);
  reply.array(2);
  numbers.reply(reply, result);
  numbers.reply(reply, applied);
}

export function incrementWithinBounds(call: Call): void {
  const request = OPTIONS.read(call.args, 2);
  if (request.byfloat !== undefined) incrementAs(FLOATS, call, request.byfloat, request);
  else incrementAs(INTEGERS, call, request.byint ?? 1, request);
}
