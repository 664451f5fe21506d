import type { Call } from '../core/command/call.ts';
import { type Declaration, Flag, family } from '../core/command/command.ts';
import { CommandError, echoed, invalidExpireTime } from '../core/command/errors.ts';
import { TIME_UNITS, type TimeUnit, toExpiry } from '../core/command/expiry-times.ts';
import { firstKey } from '../core/command/key-specs.ts';
import { type Found, flag, Options } from '../core/command/options.ts';
import type { Expiry } from '../core/keyspace/key-record.ts';
import { type Int64, narrow } from '../numbers/int64.ts';

const CONDITIONS = { nx: flag(), xx: flag(), gt: flag(), lt: flag() };
const EXPIRE_OPTIONS = new Options(CONDITIONS, {
  unknown: (args, at) => {
    // Redis drops the line ends that a message ends with.
    const option = echoed(args.bytes(at), Number.POSITIVE_INFINITY).replace(/(?<![\r\n])[\r\n]+$/, '');
    return new CommandError(`ERR Unsupported option ${option}`);
  },
});
const NX_WITH_OTHERS = new CommandError('ERR NX and XX, GT or LT options at the same time are not compatible');
const GT_WITH_LT = new CommandError('ERR GT and LT options at the same time are not compatible');

const NO_KEY = -2;
const NO_EXPIRY = -1;

/** A key with no expiry counts as one that expires last of all. */
function meetsConditions({ nx, xx, gt, lt }: Found<typeof CONDITIONS>, current: Expiry, wanted: Int64): boolean {
  if (current === undefined) return !xx && !gt;
  return !nx && (!gt || wanted > current) && (!lt || wanted < current);
}

function expire(call: Call, unit: TimeUnit): void {
  const { db, args, reply } = call;
  const conditions = EXPIRE_OPTIONS.read(args, 3);
  if (conditions.nx && (conditions.xx || conditions.gt || conditions.lt)) throw NX_WITH_OTHERS;
  if (conditions.gt && conditions.lt) throw GT_WITH_LT;
  const expiry = toExpiry(args.int64(2), unit, call.nowMs);
  if (expiry === undefined) throw invalidExpireTime(call.command.name);

  const key = args.bytes(1);
  const record = db.findForWrite(key);
  const applies = record !== undefined && meetsConditions(conditions, record.expiry, expiry);
  if (applies && db.hasPassed(expiry)) {
    db.delete(key);
    call.propagateDeletion(key, 'expire');
  } else if (applies) {
    db.setExpiry(key, record, expiry);
    if (call.isPropagating) call.propagate(['PEXPIREAT', key, expiry, ...args.range(3)]);
  }
  reply.integer(Number(applies));
}

/** The opposite of `toExpiry`, rounded to the nearest unit. */
function fromExpiry(expiry: Int64, unit: TimeUnit, nowMs: number): Int64 {
  const { unitMs, isRelative } = TIME_UNITS[unit];
  const originMs = isRelative ? nowMs : 0;
  if (expiry <= originMs) return 0;
  if (typeof expiry === 'number') return Math.round((expiry - originMs) / unitMs);
  return narrow((expiry - BigInt(originMs) + BigInt(unitMs >> 1)) / BigInt(unitMs));
}

function setter(name: string, unit: TimeUnit, since: string, amount: string, summary: string): Declaration {
  return {
    name,
    arity: -3,
    flags: Flag.Write | Flag.Fast,
    keys: firstKey('RW', 'update'),
    since,
    syntax: `key ${amount} [NX | XX | GT | LT]`,
    summary,
    run: (call) => expire(call, unit),
  };
}

function getter(name: string, unit: TimeUnit, since: string, summary: string): Declaration {
  return {
    name,
    arity: 2,
    flags: Flag.Readonly | Flag.Fast,
    keys: firstKey('RO', 'access'),
    since,
    tips: TIME_UNITS[unit].isRelative ? ['nondeterministic_output'] : [],
    syntax: 'key',
    summary,
    run({ db, args, reply, nowMs }) {
      const record = db.peek(args.bytes(1));
      const expiry = record?.expiry;
      if (expiry === undefined) reply.integer(record !== undefined ? NO_EXPIRY : NO_KEY);
      else reply.integer(fromExpiry(expiry, unit, nowMs));
    },
  };
}

export const expiryCommands = family({ group: 'generic', categories: ['keyspace'] }, [
  setter('expire', 'ex', '1.0.0', 'seconds', 'Has a key expire in so many seconds.'),
  setter('pexpire', 'px', '2.6.0', 'milliseconds', 'Has a key expire in so many milliseconds.'),
  setter('expireat', 'exat', '1.2.0', 'unix-time-seconds', 'Has a key expire at a Unix time in seconds.'),
  setter('pexpireat', 'pxat', '2.6.0', 'unix-time-milliseconds', 'Has a key expire at a Unix time in milliseconds.'),
  getter('ttl', 'ex', '1.0.0', 'Gives the seconds that a key has left.'),
  getter('pttl', 'px', '2.6.0', 'Gives the milliseconds that a key has left.'),
  getter('expiretime', 'exat', '7.0.0', 'Gives the Unix time in seconds at which a key expires.'),
  getter('pexpiretime', 'pxat', '7.0.0', 'Gives the Unix time in milliseconds at which a key expires.'),
  {
    name: 'persist',
    arity: 2,
    flags: Flag.Write | Flag.Fast,
    keys: firstKey('RW', 'update'),
    since: '2.2.0',
    syntax: 'key',
    summary: "Takes a key's expiry away.",
    run({ db, args, reply }) {
      const record = db.findForWrite(args.bytes(1));
      const hasExpiry = record?.hasExpiry === true;
      if (hasExpiry) db.setExpiry(args.bytes(1), record, undefined);
      reply.integer(Number(hasExpiry));
    },
  },
]);
