import { lowerCaseAscii, type Slice } from '../../bytes/slice.ts';
import { TYPE_NAMES } from '../values/encoding.ts';
import { KeyRecord } from '../values/key-record.ts';
import type { Call } from './call.ts';
import { Flag, family } from './command.ts';
import { firstKey, keysFrom } from './key-specs.ts';
import { Options, parsed } from './options.ts';
import { DEFAULT_SCAN_COUNT, passesMatch, readCursor, replyWithScan, SCAN_OPTIONS } from './scanning.ts';

const KEY_SCAN_OPTIONS = new Options({ ...SCAN_OPTIONS, type: parsed((args, at) => lowerCaseAscii(args.text(at))) });
const SUMMED = ['request_policy:multi_shard', 'response_policy:agg_sum'];

function deleteKeys({ db, args, reply }: Call): void {
  let count = 0;
  for (let at = 1; at < args.count; at++) if (db.delete(args.bytes(at))) count++;
  reply.integer(count);
}

export const keyCommands = family({ group: 'generic', categories: ['keyspace'] }, [
  {
    name: 'del',
    arity: -2,
    flags: Flag.Write,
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
      for (let at = 1; at < args.count; at++) if (db.peek(args.bytes(at))) count++;
      reply.integer(count);
    },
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
      reply.status(record ? TYPE_NAMES[record.type] : 'none');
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
      const record = new KeyRecord(db.store);
      const keys: Slice[] = [];
      const next = db.data.keys.scan(cursor, count, (ref) => {
        const key = record.open(ref).key();
        if (passesMatch(match, key) && (type === undefined || type === TYPE_NAMES[record.type])) keys.push(key.copy());
      });
      replyWithScan(
        reply,
        next,
        keys.filter((key) => db.lookUp(key)),
      );
    },
  },
]);
