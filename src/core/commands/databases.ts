import { INT32_MAX } from '../../config/directive.ts';
import type { Database } from '../keyspace/database.ts';
import type { Call } from './call.ts';
import { Flag, family } from './command.ts';
import { type CommandError, DB_OUT_OF_RANGE, SYNTAX_ERROR } from './errors.ts';

const EVERY_SHARD = ['request_policy:all_shards', 'response_policy:all_succeeded'];

/** The database that an argument numbers. */
export function readDatabase({ args, keyspace }: Call, index: number, error?: CommandError): Database {
  const db = keyspace.databases[args.integerBetween(index, -INT32_MAX - 1, INT32_MAX, error)];
  if (db === undefined) throw DB_OUT_OF_RANGE;
  return db;
}

function flush(call: Call, only: Database | undefined): void {
  const { args, keyspace, reply } = call;
  const inBackground = args.is(1, 'async');
  if (args.count > 2 || (args.count === 2 && !inBackground && !args.is(1, 'sync'))) throw SYNTAX_ERROR;
  keyspace.flush(only, inBackground);
  call.propagateAsReceived();
  reply.ok();
}

export const databaseCommands = family({ group: 'server', categories: ['keyspace'] }, [
  {
    name: 'dbsize',
    arity: 1,
    flags: Flag.Readonly | Flag.Fast,
    since: '1.0.0',
    tips: ['request_policy:all_shards', 'response_policy:agg_sum'],
    syntax: '',
    summary: 'Counts the keys of the current database.',
    run({ db, reply }) {
      reply.integer(db.size);
    },
  },
  {
    name: 'flushdb',
    arity: -1,
    flags: Flag.Write,
    categories: ['keyspace', 'dangerous'],
    since: '1.0.0',
    tips: EVERY_SHARD,
    syntax: '[ASYNC | SYNC]',
    summary: 'Deletes every key of the current database.',
    run: (call) => flush(call, call.db),
  },
  {
    name: 'flushall',
    arity: -1,
    flags: Flag.Write,
    categories: ['keyspace', 'dangerous'],
    since: '1.0.0',
    tips: EVERY_SHARD,
    syntax: '[ASYNC | SYNC]',
    summary: 'Deletes every key of every database.',
    run: (call) => flush(call, undefined),
  },
]);
