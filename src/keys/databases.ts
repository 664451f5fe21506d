import { INT32_MAX } from '../config/directive.ts';
import type { Call } from '../core/command/call.ts';
import { type Family, Flag, family } from '../core/command/command.ts';
import { CommandError, DB_OUT_OF_RANGE, SYNTAX_ERROR } from '../core/command/errors.ts';
import type { Core } from '../core/core.ts';
import type { Database } from '../core/keyspace/database.ts';

const INT32_MIN = -INT32_MAX - 1;
const INVALID_FIRST = new CommandError('ERR invalid first DB index');
const INVALID_SECOND = new CommandError('ERR invalid second DB index');
const SWAP_IN_CLUSTER = new CommandError('ERR SWAPDB is not allowed in cluster mode');
const EVERY_SHARD = ['request_policy:all_shards', 'response_policy:all_succeeded'];

/** The database that an argument numbers. */
export function readDatabase(
  { args, keyspace }: Pick<Call, 'args' | 'keyspace'>,
  index: number,
  error?: CommandError,
): Database {
  const db = keyspace.databases[args.integerBetween(index, INT32_MIN, INT32_MAX, error)];
  if (db === undefined) throw DB_OUT_OF_RANGE;
  return db;
}

function flush(call: Call, only: Database | undefined, isLazyByDefault: boolean): void {
  const { args, keyspace, reply } = call;
  const inBackground = args.count === 1 ? isLazyByDefault : args.is(1, 'async');
  if (args.count > 2 || (args.count === 2 && !inBackground && !args.is(1, 'sync'))) throw SYNTAX_ERROR;
  keyspace.flush(only, inBackground);
  call.propagateAsReceived();
  reply.ok();
}

export function databaseCommands({ config, identity }: Core): Family {
  const lazyFlush = config.setting('lazyfree-lazy-user-flush');
  return family({ group: 'server', categories: ['keyspace'] }, [
    {
      name: 'dbsize',
      arity: 1,
      flags: Flag.Readonly | Flag.Fast,
      since: '1.0.0',
      tips: ['request_policy:all_shards', 'response_policy:agg_sum'],
      syntax: '',
      summary: 'Counts the keys of the current database.',
      run({ db, reply }) {
        reply.integer(db.size - (db.context.foreignKeys?.count ?? 0));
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
      run: (call) => flush(call, call.db, lazyFlush.value),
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
      run: (call) => flush(call, undefined, lazyFlush.value),
    },
    {
      name: 'swapdb',
      arity: 3,
      flags: Flag.Write | Flag.Fast,
      categories: ['keyspace', 'dangerous'],
      since: '4.0.0',
      syntax: 'index1 index2',
      summary: 'Swaps the contents of two databases.',
      run(call) {
        if (identity.mode === 'cluster') throw SWAP_IN_CLUSTER;
        call.args.integerBetween(1, INT32_MIN, INT32_MAX, INVALID_FIRST);
        call.args.integerBetween(2, INT32_MIN, INT32_MAX, INVALID_SECOND);
        call.keyspace.swap(readDatabase(call, 1), readDatabase(call, 2));
        call.reply.ok();
      },
    },
  ]);
}
