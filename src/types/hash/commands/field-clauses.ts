/**
 * Reads the arguments of the commands that take `FIELDS numfields field ...`. That clause has no fixed length and may
 * stand anywhere among the options, and Redis words its errors differently in each group of commands.
 */

import type { Slice } from '../../../bytes/slice.ts';
import { isReplaying } from '../../../core/clients/client.ts';
import type { Args } from '../../../core/command/args.ts';
import type { Call } from '../../../core/command/call.ts';
import { CommandError, echoed, invalidExpireTime, wrongArgumentCount } from '../../../core/command/errors.ts';
import { TIME_UNITS, type TimeUnit, toExpiry } from '../../../core/command/expiry-times.ts';
import { INT64_MAX, parseInt64 } from '../../../numbers/int64.ts';
import { MAX_FIELD_EXPIRY_MS, NEVER, SAME_EXPIRY } from '../hash-fields.ts';

const MAX_EXPIRY_MS = 2 ** 46 - 1;
const MAX_FIELD_COUNT = 2 ** 31 - 1;
const MAX_ECHO_LENGTH = 1024;

const NEGATIVE_TIME = new CommandError('ERR invalid expire time, must be >= 0');
const MISSING_TIME = new CommandError('ERR missing expire time');
const FIELDS_MISPLACED = new CommandError('ERR Mandatory argument FIELDS is missing or not at the right position');
const FIELDS_MISSING = new CommandError('ERR missing FIELDS argument');
const FIELDS_REPEATED = new CommandError('ERR FIELDS keyword specified multiple times');
const FIELDS_CUT_SHORT = new CommandError('ERR FIELDS requires at least numfields and one field argument');
const COUNT_NOT_POSITIVE = new CommandError('ERR Number of fields must be a positive integer');
const COUNT_NOT_ABOVE_ZERO = new CommandError('ERR Parameter `numFields` should be greater than 0');
const COUNT_INVALID = new CommandError('ERR invalid number of fields');
const COUNT_MISMATCH = new CommandError('ERR The `numfields` parameter must match the number of arguments');
const TOO_FEW_FIELDS = new CommandError('ERR wrong number of arguments');
const MANY_CONDITIONS = new CommandError('ERR Multiple condition flags specified');
const MANY_PRESENCES = new CommandError('ERR Only one of FXX or FNX arguments can be specified');

const CONDITIONS = ['nx', 'xx', 'gt', 'lt'] as const;
const PRESENCES = ['fnx', 'fxx'] as const;
const UNITS = Object.keys(TIME_UNITS) as TimeUnit[];

export type ExpiryCondition = (typeof CONDITIONS)[number];

interface Grammar {
  /** How many arguments each field takes. */
  readonly width: number;
  /** Reads the count that follows the FIELDS at this index. */
  readCount(at: number): number;
  /** Reads the option at this index, and returns how many arguments it took: 0 if it is none. */
  readOption(at: number): number;
}

/** Redis drops the line breaks that would end a message. */
function unknownArgument(argument: Slice): CommandError {
  return new CommandError(`ERR unknown argument: ${echoed(argument, MAX_ECHO_LENGTH).replace(/[\r\n]+$/, '')}`);
}

/** Reads the clauses from `from` on, and returns the arguments that FIELDS lists. */
function readClauses(args: Args, from: number, { width, readCount, readOption }: Grammar): Slice[] {
  let listed: Slice[] | undefined;
  for (let at = from, length = 0; at < args.count; at += length) {
    if (args.is(at, 'fields')) {
      if (listed !== undefined) throw FIELDS_REPEATED;
      length = 2 + readCount(at) * width;
      if (at + length > args.count) throw TOO_FEW_FIELDS;
      listed = args.range(at + 2, at + length);
    } else {
      length = readOption(at);
      if (length === 0) throw unknownArgument(args.bytes(at));
    }
  }
  if (listed === undefined) throw FIELDS_MISSING;
  return listed;
}

function readExpiry({ args, client, command, nowMs }: Call, at: number, unit: TimeUnit): number {
  const amount = args.int64(at);
  if (amount < 0) throw NEGATIVE_TIME;
  const expiryMs = toExpiry(amount, unit, nowMs);
  // Valkey takes any time, and what a master has taken must not be refused.
  if (expiryMs === undefined || (expiryMs > MAX_EXPIRY_MS && !isReplaying(client)))
    throw invalidExpireTime(command.name);
  return Math.min(Number(expiryMs), MAX_FIELD_EXPIRY_MS);
}

/** `key FIELDS numfields field ...` */
export function readFieldsAlone(args: Args): Slice[] {
  if (!args.is(2, 'fields')) throw FIELDS_MISPLACED;
  if (args.integerBetween(3, 1, INT64_MAX, COUNT_NOT_POSITIVE) !== args.count - 4) throw COUNT_MISMATCH;
  return args.range(4);
}

export interface ExpireRequest {
  readonly expiryMs: number;
  readonly condition: ExpiryCondition | undefined;
  readonly fields: Slice[];
}

/** The arguments of HEXPIRE and its kin. */
export function readExpireRequest(call: Call, unit: TimeUnit): ExpireRequest {
  const { args } = call;
  const expiryMs = readExpiry(call, 2, unit);
  const isPlain = args.is(3, 'fields') && parseInt64(args.bytes(4)) === args.count - 5;
  return isPlain ? { expiryMs, condition: undefined, fields: args.range(5) } : readConditional(args, expiryMs);
}

function readConditional(args: Args, expiryMs: number): ExpireRequest {
  let condition: ExpiryCondition | undefined;
  let hasRivals = false;
  const fields = readClauses(args, 3, {
    width: 1,
    readCount(at) {
      if (at + 2 >= args.count) throw FIELDS_CUT_SHORT;
      return args.integerBetween(at + 1, 1, MAX_FIELD_COUNT, COUNT_NOT_ABOVE_ZERO);
    },
    readOption(at) {
      const stated = args.among(at, CONDITIONS);
      if (stated === undefined) return 0;
      hasRivals ||= condition !== undefined && stated !== condition;
      condition = stated;
      return 1;
    },
  });
  if (hasRivals) throw MANY_CONDITIONS;
  return { expiryMs, condition, fields };
}

export interface ExRequest {
  /** A time, NEVER or SAME_EXPIRY. */
  readonly expiryMs: number;
  readonly presence: (typeof PRESENCES)[number] | undefined;
  /** Fields, or for HSETEX fields and values in turn. */
  readonly listed: Slice[];
}

/** Each has one option that states an expiry without a time, and does the opposite by default. */
const EX_FORMS = {
  hgetex: { width: 1, presences: [], timeless: 'persist', timelessMs: NEVER, defaultMs: SAME_EXPIRY },
  hsetex: { width: 2, presences: PRESENCES, timeless: 'keepttl', timelessMs: SAME_EXPIRY, defaultMs: NEVER },
};

/** Nearly all have a time and then the fields. */
export function readExRequest(call: Call, name: keyof typeof EX_FORMS): ExRequest {
  const { args } = call;
  const unit = args.is(4, 'fields') && args.count > 6 ? args.among(2, UNITS) : undefined;
  if (unit === undefined || parseInt64(args.bytes(5)) !== (args.count - 6) / EX_FORMS[name].width)
    return readExClauses(call, name);
  return { expiryMs: readExpiry(call, 3, unit), presence: undefined, listed: args.range(6) };
}

function readExClauses(call: Call, name: keyof typeof EX_FORMS): ExRequest {
  const { args } = call;
  const { width, presences, timeless, timelessMs, defaultMs } = EX_FORMS[name];
  let expiryMs: number | undefined;
  let presence: ExRequest['presence'];
  const listed = readClauses(args, 2, {
    width,
    readCount(at) {
      if (at + 1 >= args.count) throw wrongArgumentCount(name);
      return args.integerBetween(at + 1, 1, MAX_FIELD_COUNT, COUNT_INVALID);
    },
    readOption(at) {
      const stated = args.among(at, presences);
      if (stated) {
        if (presence) throw MANY_PRESENCES;
        presence = stated;
        return 1;
      }
      const unit = args.among(at, UNITS);
      if (!unit && !args.is(at, timeless)) return 0;
      if (expiryMs !== undefined) {
        throw new CommandError(
          `ERR Only one of EX, PX, EXAT, PXAT or ${timeless.toUpperCase()} arguments can be specified`,
        );
      }
      if (unit && at + 1 === args.count) throw MISSING_TIME;
      expiryMs = unit ? readExpiry(call, at + 1, unit) : timelessMs;
      return unit ? 2 : 1;
    },
  });
  return { expiryMs: expiryMs ?? defaultMs, presence, listed };
}
