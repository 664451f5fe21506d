import { Slice } from '../bytes/slice.ts';
import type { Call } from '../core/command/call.ts';
import { Flag, family } from '../core/command/command.ts';
import { firstKey, keysFrom } from '../core/command/key-specs.ts';
import { Options, parsed } from '../core/command/options.ts';
import { DEFAULT_SCAN_COUNT, passesMatch, readCursor, replyWithScan, SCAN_OPTIONS } from '../core/command/scanning.ts';
import { ExpiryMode } from '../core/keyspace/context.ts';
import type { Database } from '../core/keyspace/database.ts';
import { KeyRecord } from '../core/keyspace/key-record.ts';
import { hashedKeyOf } from '../core/structures/entry.ts';

const KEY_SCAN_OPTIONS = new Options({ ...SCAN_OPTIONS, type: parsed((args, at) => args.word(at)) });
const SUMMED = ['request_policy:multi_shard', 'response_policy:agg_sum'];

function deleteKeys({ db, args, reply }: Call): void {
  let count = 0;
  for (let at = 1; at < args.count; at++) if (db.delete(args.bytes(at))) count++;
  reply.integer(count);
}

/** How many keys RANDOMKEY draws, where expired ones stay, before it settles for such a one. */
const MAX_HIDDEN_DRAWS = 100;
/** After so many draws among the keys of a slot migration, it gives none. */
const MAX_FOREIGN_DRAWS = 10_000;

function randomKey(db: Database): Slice | undefined {
  const record = new KeyRecord(db.store);
  const { foreignKeys } = db.context;
  for (let draws = 1; db.size > 0; draws++) {
    const key = record.open(db.data.keys.randomEntry()).key().copy();
    if (foreignKeys?.has(key)) {
      if (draws > MAX_FOREIGN_DRAWS) return undefined;
    } else if (
      db.lookUp(key) !== undefined ||
      (db.context.expiryMode === ExpiryMode.Hide && draws >= MAX_HIDDEN_DRAWS)
    ) {
      return key;
    }
  }
  return undefined;
}

export const keyCommands = family({ group: 'generic', categories: ['keyspace'] }, [
  {
    name: 'del',
    arity: -2,
    flags: Flag.Write | Flag.Brief,
    keys: [keysFrom(1, {}, 'RM', 'delete')],
    since: '1.0.0',
    tips: SUMMED,
    syntax: 'key [key ...]',
    summary: 'Deletes keys. Large values are freed in the background.',
    run: deleteKeys,
  },
  {
    name: 'unlink',
    arity: -2,
    flags: Flag.Write | Flag.Fast,
    keys: [keysFrom(1, {}, 'RM', 'delete')],
    since: '4.0.0',
    tips: SUMMED,
    syntax: 'key [key ...]',
    summary: 'Deletes keys, just as DEL does.',
    run: deleteKeys,
  },
  {
    name: 'exists',
    arity: -2,
    flags: Flag.Readonly | Flag.Fast,
    keys: [keysFrom(1, {}, 'RO')],
    since: '1.0.0',
    tips: SUMMED,
    syntax: 'key [key ...]',
    summary: 'Counts how many of the keys exist.',
    run({ db, args, reply }) {
      let count = 0;
      for (let at = 1; at < args.count; at++) if (db.peek(args.bytes(at)) !== undefined) count++;
      reply.integer(count);
    },
  },
  {
    name: 'touch',
    arity: -2,
    flags: Flag.Readonly | Flag.Fast,
    keys: [keysFrom(1, {}, 'RO')],
    since: '3.2.1',
    tips: SUMMED,
    syntax: 'key [key ...]',
    summary: 'Marks keys as just used, and counts those that exist.',
    run({ db, args, reply }) {
      // This is the one use that counts even under CLIENT NO-TOUCH.
      const { access } = db.context;
      const { isEnabled } = access;
      access.isEnabled = true;
      reply.integer(args.range(1).filter((key) => db.find(key)).length);
      access.isEnabled = isEnabled;
    },
  },
  {
    name: 'keys',
    arity: 2,
    flags: Flag.Readonly,
    categories: ['keyspace', 'dangerous'],
    since: '1.0.0',
    tips: ['request_policy:all_shards', 'nondeterministic_output_order'],
    syntax: 'pattern',
    summary: 'Lists all the keys that match a pattern.',
    run({ db, args, reply }) {
      const record = new KeyRecord(db.store);
      const key = new Slice();
      const end = reply.begin('array');
      let count = 0;
      db.data.keys.forEach((ref) => {
        if (!passesMatch(args.bytes(1), record.open(ref).key(key)) || db.isOverdue(record)) return;
        if (db.context.foreignKeys?.has(key)) return;
        reply.bulk(key);
        count++;
      });
      end(count);
    },
  },
  {
    name: 'randomkey',
    arity: 1,
    flags: Flag.Readonly | Flag.TouchesArbitraryKeys,
    since: '1.0.0',
    tips: ['request_policy:all_shards', 'response_policy:special', 'nondeterministic_output'],
    syntax: '',
    summary: 'Gives a key at random.',
    run: ({ db, reply }) => reply.bulkOrNull(randomKey(db)),
  },
  {
    name: 'type',
    arity: 2,
    flags: Flag.Readonly | Flag.Fast,
    keys: firstKey('RO'),
    since: '1.0.0',
    syntax: 'key',
    summary: "Names the type of a key's value.",
    run({ db, args, reply }) {
      const record = db.peek(args.bytes(1));
      reply.status(record?.definition.name ?? 'none');
    },
  },
  {
    name: 'scan',
    arity: -2,
    flags: Flag.Readonly | Flag.TouchesArbitraryKeys,
    since: '2.8.0',
    tips: ['nondeterministic_output', 'request_policy:special', 'response_policy:special'],
    syntax: 'cursor [MATCH pattern] [COUNT count] [TYPE type]',
    summary: 'Lists some keys, and gives the cursor for the next ones.',
    run({ db, args, reply }) {
      const cursor = readCursor(args, 1);
      const { match, type, count = DEFAULT_SCAN_COUNT } = KEY_SCAN_OPTIONS.read(args, 2);
      const keys: Slice[] = [];
      const overdue: Slice[] = [];
      const record = new KeyRecord(db.store);
      const next = db.data.keys.scan(cursor, count, (ref, hash) => {
        const key = hashedKeyOf(db.store.arena, ref, hash, new Slice());
        if (!passesMatch(match, key) || db.context.foreignKeys?.has(key)) return;
        if (db.isOverdue(record.open(ref))) overdue.push(key.copy());
        else if (type === undefined || type === record.definition.name.toLowerCase()) keys.push(key);
      });
      // Deleting them moves no other record.
      for (const key of overdue) db.lookUp(key);
      replyWithScan(reply, next, keys);
    },
  },
]);
