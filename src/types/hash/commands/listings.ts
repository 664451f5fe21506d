/** The commands that list a hash's fields: all of them, some at a time, or at random. */
import type { Slice } from '../../../bytes/slice.ts';
import type { Call } from '../../../core/command/call.ts';
import { type Declaration, type Family, Flag, family } from '../../../core/command/command.ts';
import { firstKey } from '../../../core/command/key-specs.ts';
import { flag, Options } from '../../../core/command/options.ts';
import { Columns, replyWithRows } from '../../../core/command/packed-replies.ts';
import {
  readPickCount,
  replyWithPick,
  replyWithPickedRows,
  replyWithPicks,
  type Sampled,
} from '../../../core/command/random-picks.ts';
import {
  DEFAULT_SCAN_COUNT,
  matchesAll,
  passesMatch,
  readCursor,
  replyWithScan,
  replyWithWholeScan,
  SCAN_OPTIONS,
} from '../../../core/command/scanning.ts';
import { replyWithTable, replyWithTableScan } from '../../../core/command/table-replies.ts';
import type { Database } from '../../../core/keyspace/database.ts';
import { expiryCutoffMs } from '../field-expirer.ts';
import type { VisitField } from '../hash-fields.ts';
import { HashValue } from '../hash-value.ts';
import type { HashAccess } from './access.ts';

const HSCAN_OPTIONS = new Options({ ...SCAN_OPTIONS, novalues: flag() });

type VisitPair = (field: Slice, value: Slice) => void;

/** A hash without the fields that have expired but are yet to be deleted. */
class LiveFields implements Sampled<Slice> {
  size = 0;
  /** Listed at the first draw. */
  private readonly pairs: [Slice, Slice][] = [];

  constructor(
    private readonly db: Database,
    private readonly hash: HashValue,
  ) {
    this.forEach(() => {
      this.size++;
    });
  }

  static of(db: Database, hash: HashValue | undefined): Sampled<Slice> | undefined {
    return hash !== undefined && hash.nextExpiryMs < expiryCutoffMs(db) ? new LiveFields(db, hash) : hash;
  }

  forEach(visit: VisitPair): void {
    const cutoffMs = expiryCutoffMs(this.db);
    this.hash.forEach((field, value, expiryMs) => {
      if (expiryMs >= cutoffMs) visit(field, value);
    });
  }

  draw(): number {
    if (this.pairs.length === 0) this.forEach((field, value) => void this.pairs.push([field.sub(0), value.sub(0)]));
    return this.db.store.random.below(this.size);
  }

  show(index: number, visit: VisitPair): void {
    visit(...this.pairs[index]);
  }
}

function replyWithAll({ db, args, reply }: Call, columns: Columns): void {
  const hash = db.read(args.bytes(1), HashValue);
  const size = LiveFields.of(db, hash)?.size ?? 0;
  const cutoffMs = expiryCutoffMs(db);
  const rows = hash?.rowsAt(cutoffMs);
  const listed = hash?.listed;
  const write: VisitField = (field, value, expiryMs) => {
    if (expiryMs < cutoffMs) return;
    if (columns & Columns.First) reply.bulk(field);
    if (columns & Columns.Second) reply.bulk(value);
  };
  if (columns === Columns.Both) reply.map(size);
  else reply.array(size);
  if (rows !== undefined) replyWithRows(reply, rows, columns);
  else if (listed !== undefined) replyWithTable(reply, listed, columns);
  else hash?.forEach(write, columns !== Columns.First);
}

function replyWithRandomFields(call: Call, hashes: HashAccess): void {
  const { db, args, reply } = call;
  const picks = args.count > 2 ? readPickCount(args, 'withvalues') : undefined;
  const hash = hashes.readAny(call);
  const rows = picks && hash?.rowsAt(expiryCutoffMs(db));
  if (rows) {
    replyWithPickedRows(reply, db.store.random, rows, picks.count, picks.withDetails ? Columns.Both : Columns.First);
    return;
  }
  const fields = LiveFields.of(db, hash);
  const writeValue = picks?.withDetails ? (value: Slice) => reply.bulk(value) : undefined;
  if (picks !== undefined) replyWithPicks(reply, db.store.random, fields, picks.count, writeValue);
  else replyWithPick(reply, fields);
}

function scanFields({ db, args, reply }: Call): void {
  const cursor = readCursor(args, 2);
  const hash = db.read(args.bytes(1), HashValue);
  const found: Slice[] = [];
  let next = 0;
  if (hash !== undefined) {
    const { match, novalues, count = DEFAULT_SCAN_COUNT } = HSCAN_OPTIONS.read(args, 3);
    const rows = matchesAll(match) && hash.rowsAt(expiryCutoffMs(db));
    if (rows) {
      replyWithWholeScan(reply, rows, !novalues);
      return;
    }
    const listed = matchesAll(match) ? hash.listed : undefined;
    if (listed !== undefined) {
      replyWithTableScan(reply, listed, novalues ? Columns.First : Columns.Both, cursor, count);
      return;
    }
    const collect: VisitField = (field, value, expiryMs) => {
      if (expiryMs < expiryCutoffMs(db) || !passesMatch(match, field)) return;
      found.push(field.sub(0));
      if (!novalues) found.push(value.sub(0));
    };
    next = hash.scan(cursor, count, collect, !novalues && matchesAll(match));
  }
  replyWithScan(reply, next, found);
}

/** These are not brief, because they may pass over any number of expired fields. */
const LISTING = { flags: Flag.Readonly, keys: firstKey('RO', 'access') } satisfies Partial<Declaration>;
const WHOLE = { ...LISTING, arity: 2, since: '2.0.0', tips: ['nondeterministic_output_order'], syntax: 'key' };

export function hashListingCommands(hashes: HashAccess): Family {
  return family({ group: 'hash', categories: ['hash'] }, [
    {
      ...WHOLE,
      name: 'hkeys',
      summary: "Lists a hash's fields.",
      run: (call) => replyWithAll(call, Columns.First),
    },
    {
      ...WHOLE,
      name: 'hvals',
      summary: "Lists a hash's values.",
      run: (call) => replyWithAll(call, Columns.Second),
    },
    {
      ...WHOLE,
      name: 'hgetall',
      summary: "Lists a hash's fields with their values.",
      run: (call) => replyWithAll(call, Columns.Both),
    },
    {
      ...LISTING,
      name: 'hrandfield',
      arity: -2,
      since: '6.2.0',
      tips: ['nondeterministic_output'],
      syntax: 'key [count [WITHVALUES]]',
      summary: 'Gives random fields of a hash. A negative count allows repeats.',
      run: (call) => replyWithRandomFields(call, hashes),
    },
    {
      ...LISTING,
      name: 'hscan',
      arity: -3,
      since: '2.8.0',
      tips: ['nondeterministic_output'],
      syntax: 'key cursor [MATCH pattern] [COUNT count] [NOVALUES]',
      summary: 'Lists some fields of a hash with their values, and gives the cursor for the next ones.',
      run: scanFields,
    },
  ]);
}
