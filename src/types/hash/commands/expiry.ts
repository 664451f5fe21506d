/** The commands that set, read or depend on the expiries of a hash's fields. */
import type { Slice } from '../../../bytes/slice.ts';
import type { Call } from '../../../core/command/call.ts';
import { type Declaration, type Family, Flag, family } from '../../../core/command/command.ts';
import { WRONG_TYPE } from '../../../core/command/errors.ts';
import { TIME_UNITS, type TimeUnit } from '../../../core/command/expiry-times.ts';
import { firstKey } from '../../../core/command/key-specs.ts';
import { expiryCutoffMs } from '../field-expirer.ts';
import { NEVER, SAME_EXPIRY } from '../hash-fields.ts';
import { HashValue } from '../hash-value.ts';
import { type HashAccess, propagateExpiry, propagateKeptExpiries } from './access.ts';
import {
  type ExpireRequest,
  type ExpiryCondition,
  readExpireRequest,
  readExRequest,
  readFieldsAlone,
} from './field-clauses.ts';

/** What a command replies for each field. */
enum Outcome {
  NoField = -2,
  NoExpiry = -1,
  Refused = 0,
  Changed = 1,
  Deleted = 2,
}

const CONDITIONS: Record<ExpiryCondition, (oldMs: number, newMs: number) => boolean> = {
  nx: (oldMs) => oldMs === NEVER,
  xx: (oldMs) => oldMs !== NEVER,
  gt: (oldMs, newMs) => newMs > oldMs,
  lt: (oldMs, newMs) => newMs < oldMs,
};

const WRITE = Flag.Write | Flag.Fast;
const FIELDS = 'FIELDS numfields field [field ...]';
const TIMES = 'EX seconds | PX milliseconds | EXAT unix-time-seconds | PXAT unix-time-milliseconds';

function reportDeletion(call: Call, hash: HashValue, deleted: readonly Slice[]): void {
  const key = call.args.bytes(1);
  hash.edit.changed('hdel', deleted.length);
  hash.edit.about(deleted);
  if (call.isPropagating) call.propagate(['HDEL', key, ...deleted]);
}

/** Gives fields of one hash the same expiry, which deletes them if it has passed, and then reports that. */
class ExpiryChange {
  private readonly changed: Slice[] = [];
  private readonly isDeletion: boolean;

  constructor(
    private readonly call: Call,
    private readonly hash: HashValue | undefined,
    private readonly expiryMs: number,
  ) {
    this.isDeletion = expiryMs !== NEVER && call.db.hasPassed(expiryMs);
  }

  apply(field: Slice, condition?: ExpiryCondition): Outcome {
    const { hash, expiryMs } = this;
    const oldMs = hash?.expiryOf(field);
    if (hash === undefined || oldMs === undefined) return Outcome.NoField;
    if (oldMs === NEVER && expiryMs === NEVER) return Outcome.NoExpiry;
    if (condition && !CONDITIONS[condition](oldMs, expiryMs)) return Outcome.Refused;
    this.changed.push(field);
    if (this.isDeletion) hash.delete(field);
    else hash.setExpiry(field, expiryMs);
    return this.isDeletion ? Outcome.Deleted : Outcome.Changed;
  }

  report(): void {
    const { call, hash, changed, expiryMs } = this;
    if (hash === undefined || changed.length === 0) return;
    if (this.isDeletion) {
      reportDeletion(call, hash, changed);
    } else {
      hash.edit.changed(expiryMs === NEVER ? 'hpersist' : 'hexpire', changed.length);
      hash.edit.about(changed);
      propagateExpiry(call, changed, expiryMs);
    }
  }
}

/** Most of these commands report a key of the wrong type ahead of any fault in their other arguments. */
function readAfterKey<Request>(call: Call, read: () => Request): Request {
  try {
    return read();
  } catch (error) {
    const record = call.db.lookUp(call.args.bytes(1), true);
    throw record !== undefined && record.type !== HashValue.type ? WRONG_TYPE : error;
  }
}

function changeExpiries(call: Call, hashes: HashAccess, { fields, expiryMs, condition }: ExpireRequest): void {
  const hash = hashes.edit(call, fields);
  if (expiryMs !== NEVER) hash?.expectExpiries();
  const change = new ExpiryChange(call, hash, expiryMs);
  call.reply.array(fields.length);
  for (const field of fields) call.reply.integer(change.apply(field, condition));
  change.report();
}

function replyWithExpiries({ db, args, reply, nowMs }: Call, unit: TimeUnit): void {
  const hash = db.read(args.bytes(1), HashValue);
  const fields = readFieldsAlone(args);
  const { unitMs, isRelative } = TIME_UNITS[unit];
  reply.array(fields.length);
  for (const field of fields) {
    const expiryMs = hash?.expiryOf(field);
    if (expiryMs === undefined || expiryMs <= expiryCutoffMs(db)) reply.integer(Outcome.NoField);
    else if (expiryMs === NEVER) reply.integer(Outcome.NoExpiry);
    else reply.integer(Math.ceil((isRelative ? expiryMs - nowMs : expiryMs) / unitMs));
  }
}

/** Replies with each field's value, and then gives the field an expiry. */
function getAndExpire(call: Call, hashes: HashAccess, fields: readonly Slice[], expiryMs: number): void {
  const hash = hashes.edit(call, fields);
  if (expiryMs !== SAME_EXPIRY) hash?.expectExpiries();
  const change = expiryMs === SAME_EXPIRY ? undefined : new ExpiryChange(call, hash, expiryMs);
  call.reply.array(fields.length);
  for (const field of fields) {
    const value = hash?.get(field);
    call.reply.bulkOrNull(value);
    if (value !== undefined) change?.apply(field);
  }
  change?.report();
}

function getAndDelete(call: Call, hashes: HashAccess): void {
  const { reply } = call;
  const fields = readAfterKey(call, () => readFieldsAlone(call.args));
  const hash = hashes.edit(call, fields);
  const deleted: Slice[] = [];
  reply.array(fields.length);
  for (const field of fields) {
    const value = hash?.get(field);
    reply.bulkOrNull(value);
    if (value !== undefined && hash?.delete(field)) deleted.push(field);
  }
  if (hash !== undefined && deleted.length > 0) reportDeletion(call, hash, deleted);
}

/** Returns whether the fields were set. That is propagated as HSET and then the expiry, which Redis 7.4 can follow. */
function setAndExpire(call: Call, hashes: HashAccess): boolean {
  const { db, args } = call;
  const key = args.bytes(1);
  const { expiryMs, presence, listed } = readExRequest(call, 'hsetex');
  const fields = listed.filter((_, index) => index % 2 === 0);
  const existing = hashes.edit(call, fields);
  if (presence && fields.some((field) => (existing?.get(field) === undefined) === (presence === 'fxx'))) return false;

  const hash = existing ?? db.create(key, HashValue);
  const isTimed = expiryMs !== NEVER && expiryMs !== SAME_EXPIRY;
  const isDeletion = isTimed && db.hasPassed(expiryMs);
  hash.expect(fields.length);
  for (let at = 0; at < listed.length; at += 2) {
    hash.set(listed[at], listed[at + 1], expiryMs);
    if (isDeletion) hash.delete(listed[at]);
    hash.edit.touched('hset', isDeletion ? 0 : 1);
  }
  hash.edit.about(fields);
  if (isDeletion) {
    reportDeletion(call, hash, fields);
    return true;
  }
  if (call.isPropagating) call.propagate(['HSET', key, ...listed]);
  if (expiryMs === SAME_EXPIRY) propagateKeptExpiries(call, hash, fields);
  if (isTimed) {
    hash.edit.touched('hexpire');
    hash.edit.about(fields);
    propagateExpiry(call, fields, expiryMs);
  }
  return true;
}

function reader(name: string, unit: TimeUnit, summary: string): Declaration {
  return {
    name,
    arity: -5,
    flags: Flag.Readonly | Flag.Fast,
    keys: firstKey('RO', 'access'),
    since: '7.4.0',
    tips: TIME_UNITS[unit].isRelative ? ['nondeterministic_output'] : [],
    syntax: `key ${FIELDS}`,
    summary,
    run: (call) => replyWithExpiries(call, unit),
  };
}

export function hashExpiryCommands(hashes: HashAccess): Family {
  const setter = (name: string, unit: TimeUnit, amount: string, summary: string): Declaration => ({
    name,
    arity: -6,
    flags: WRITE,
    keys: firstKey('RW', 'update'),
    since: '7.4.0',
    syntax: `key ${amount} [NX | XX | GT | LT] ${FIELDS}`,
    summary,
    run(call) {
      const request = readAfterKey(call, () => readExpireRequest(call, unit));
      changeExpiries(call, hashes, request);
    },
  });

  return family({ group: 'hash', categories: ['hash'] }, [
    setter('hexpire', 'ex', 'seconds', 'Makes fields of a hash expire after so many seconds.'),
    setter('hpexpire', 'px', 'milliseconds', 'Makes fields of a hash expire after so many milliseconds.'),
    setter('hexpireat', 'exat', 'unix-time-seconds', 'Makes fields of a hash expire at a Unix time in seconds.'),
    setter('hpexpireat', 'pxat', 'unix-time-milliseconds', 'Makes fields expire at a Unix time in milliseconds.'),
    reader('httl', 'ex', 'Gives the seconds that each field has left.'),
    reader('hpttl', 'px', 'Gives the milliseconds that each field has left.'),
    reader('hexpiretime', 'exat', 'Gives the Unix time in seconds at which each field expires.'),
    reader('hpexpiretime', 'pxat', 'Gives the Unix time in milliseconds at which each field expires.'),
    {
      name: 'hpersist',
      arity: -5,
      flags: WRITE,
      keys: firstKey('RW', 'update'),
      since: '7.4.0',
      syntax: `key ${FIELDS}`,
      summary: 'Takes away the expiries of fields.',
      run(call) {
        const fields = readAfterKey(call, () => readFieldsAlone(call.args));
        changeExpiries(call, hashes, { fields, expiryMs: NEVER, condition: undefined });
      },
    },
    {
      name: 'hgetex',
      arity: -5,
      flags: WRITE,
      keys: firstKey('RW', 'access', 'update'),
      since: '8.0.0',
      syntax: `key [${TIMES} | PERSIST] ${FIELDS}`,
      summary: 'Gives the values of fields, and changes their expiries.',
      run(call) {
        const { listed, expiryMs } = readAfterKey(call, () => readExRequest(call, 'hgetex'));
        getAndExpire(call, hashes, listed, expiryMs);
      },
    },
    {
      name: 'hgetdel',
      arity: -5,
      flags: WRITE,
      keys: firstKey('RW', 'access', 'delete'),
      since: '8.0.0',
      syntax: `key ${FIELDS}`,
      summary: 'Gives the values of fields, and deletes them.',
      run: (call) => getAndDelete(call, hashes),
    },
    {
      name: 'hsetex',
      arity: -6,
      flags: WRITE | Flag.DenyOom,
      keys: firstKey('RW', 'update'),
      since: '8.0.0',
      syntax: `key [FNX | FXX] [${TIMES} | KEEPTTL] FIELDS numfields field value [field value ...]`,
      summary: 'Sets fields along with their expiry; on request only if none of them exists, or only if all do.',
      run(call) {
        call.reply.integer(Number(setAndExpire(call, hashes)));
      },
    },
  ]);
}
