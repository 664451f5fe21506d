import type { Slice } from '../../../bytes/slice.ts';
import type { Call } from '../../../core/command/call.ts';
import { type FieldExpirer, horizonOf } from '../field-expirer.ts';
import { NEVER } from '../hash-fields.ts';
import { HashValue } from '../hash-value.ts';

/**
 * Opens the hash that is a command's first argument, once the overdue fields that the command is about have expired.
 * A read on a replica leaves them in place, so readers must also pass `horizonOf(db)` to the hash.
 */
export class HashAccess {
  constructor(private readonly expirer: FieldExpirer) {}

  /** For a command whose remaining arguments are fields. */
  read({ db, args }: Call): HashValue | undefined {
    const hash = db.read(args.bytes(1), HashValue);
    if (hash === undefined || hash.nextExpiryMs >= horizonOf(db) || !this.expirer.isDeleting) return hash;
    return this.expirer.expireAmong(db, args.bytes(1), hash, args.range(2));
  }

  /** For a command that may read any field. */
  readAny({ db, args }: Call): HashValue | undefined {
    const hash = db.read(args.bytes(1), HashValue);
    return hash && this.expirer.isDeleting ? this.expirer.expireAll(db, args.bytes(1), hash) : hash;
  }

  write({ db, args }: Call, fields: readonly Slice[]): HashValue | undefined {
    const hash = db.write(args.bytes(1), HashValue);
    if (hash === undefined || hash.nextExpiryMs >= horizonOf(db)) return hash;
    return this.expirer.expireAmong(db, args.bytes(1), hash, fields);
  }
}

/** Propagates a new expiry of some fields as an absolute time, so that it means the same whenever it is replayed. */
export function propagateExpiry(call: Call, fields: readonly Slice[], expiryMs: number): void {
  const key = call.args.bytes(1);
  const head = expiryMs === NEVER ? ['HPERSIST', key] : ['HPEXPIREAT', key, expiryMs];
  call.propagate([...head, 'FIELDS', fields.length, ...fields]);
}

/** Propagates fields that kept their expiries while their values changed. HSET alone would make them stay. */
export function propagateKeptExpiries(call: Call, hash: HashValue, fields: readonly Slice[]): void {
  if (!call.isPropagating) return;
  for (const field of fields) {
    const expiryMs = hash.expiryOf(field) ?? NEVER;
    if (expiryMs !== NEVER) propagateExpiry(call, [field], expiryMs);
  }
}
