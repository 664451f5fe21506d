import type { Slice } from '../../../bytes/slice.ts';
import type { Call } from '../../../core/command/call.ts';
import type { Database } from '../../../core/keyspace/database.ts';
import { expiryCutoffMs, type FieldExpirer } from '../field-expirer.ts';
import { NEVER } from '../hash-fields.ts';
import { HashValue } from '../hash-value.ts';

/** For a command that has counted its use of the key already. */
function reopen(db: Database, key: Slice): HashValue | undefined {
  const record = db.inspect(key);
  return record && new HashValue(record.copyView());
}

/**
 * Opens the hash that is a command's first argument, once the overdue fields that the command is about have expired.
 * A read on a replica leaves them in place, so readers must also pass `expiryCutoffMs(db)` to the hash.
 */
export class HashAccess {
  constructor(private readonly expirer: FieldExpirer) {}

  /** For a command whose remaining arguments are fields. */
  read({ db, args }: Call): HashValue | undefined {
    const hash = db.read(args.bytes(1), HashValue);
    if (hash === undefined || hash.nextExpiryMs >= expiryCutoffMs(db) || !this.expirer.isDeleting) return hash;
    return this.expirer.expireAmong(db, args.bytes(1), hash, args.range(2)) ? reopen(db, args.bytes(1)) : hash;
  }

  /** For a command that may read any field. */
  readAny({ db, args }: Call): HashValue | undefined {
    const key = args.bytes(1);
    let hash = db.read(key, HashValue);
    while (hash !== undefined && this.expirer.isDeleting && hash.nextExpiryMs < expiryCutoffMs(db)) {
      this.expirer.expireEarliest(db, key, hash.record);
      hash = reopen(db, key);
    }
    return hash;
  }

  edit({ db, args }: Call, fields: readonly Slice[]): HashValue | undefined {
    const key = args.bytes(1);
    const hash = db.edit(key, HashValue);
    if (hash === undefined || hash.nextExpiryMs >= expiryCutoffMs(db)) return hash;
    return this.expirer.expireAmong(db, key, hash, fields) ? db.edit(key, HashValue) : hash;
  }
}

/** Propagates a new expiry of some fields as an absolute time, so that it means the same whenever it is replayed. */
export function propagateExpiry(call: Call, fields: readonly Slice[], expiryMs: number): void {
  if (!call.isPropagating) return;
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
