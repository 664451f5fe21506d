import { ByteBuffer } from '../../bytes/byte-buffer.ts';
import type { Slice } from '../../bytes/slice.ts';
import type { Config } from '../../config/config.ts';
import { INT32_MAX } from '../../config/directive.ts';
import { linkOptions } from '../../connection/outgoing-link.ts';
import { Args, type Argument } from '../../core/command/args.ts';
import type { Call } from '../../core/command/call.ts';
import { type Family, Flag, family } from '../../core/command/command.ts';
import { CommandError, SYNTAX_ERROR } from '../../core/command/errors.ts';
import { type KeyFlag, keyAt, keysAfter } from '../../core/command/key-specs.ts';
import { flag, Options, parsed } from '../../core/command/options.ts';
import { encodeCommand } from '../../core/command/write-feed.ts';
import type { Identity } from '../../core/core.ts';
import { addInt64, type Int64 } from '../../numbers/int64.ts';
import { MAX_PAYLOAD_BYTES } from '../rdb/payload.ts';
import { type Commands, type Failure, isSuccess, type Outcome } from './migration.ts';
import type { Migrator } from './migrator.ts';
import type { Payloads } from './payloads.ts';

enum At {
  Host = 1,
  Port,
  Key,
  Db,
  Timeout,
  Options,
}

const DEFAULT_TIMEOUT_MS = 1000;
const MAX_PORT = 65_535;
const KEY_FLAGS: KeyFlag[] = ['RW', 'access', 'delete'];
const CREDENTIAL_COUNTS = new Map([
  ['auth', 1],
  ['auth2', 2],
]);

const KEY_WITH_KEYS = new CommandError(
  'ERR When using MIGRATE KEYS option, the key argument must be set to the empty string',
);
const FAILURES: Record<Failure, CommandError> = {
  connecting: new CommandError('IOERR error or timeout connecting to the client'),
  writing: new CommandError('IOERR error or timeout writing to target instance'),
  reading: new CommandError('IOERR error or timeout reading to target instance'),
};

const credentials = (valueCount: number) => parsed((args, at) => args.range(at, at + valueCount), { valueCount });
const options = new Options({ copy: flag(), replace: flag(), auth: credentials(1), auth2: credentials(2) });

/** Where the credentials and the word KEYS are, even among arguments that make no sense. A password may be "keys". */
function survey(args: Args): { secrets: number[]; keysAt: number } {
  const secrets: number[] = [];
  let at: number = At.Options;
  for (; at < args.count && !args.is(at, 'keys'); at++) {
    for (let left = CREDENTIAL_COUNTS.get(args.word(at)) ?? 0; left > 0 && at + 1 < args.count; left--)
      secrets.push(++at);
  }
  return { secrets, keysAt: at };
}

/** Undefined if both forms are used at once. */
function keyIndexes(args: Args): number[] | undefined {
  const first = survey(args).keysAt + 1;
  if (first > args.count) return [At.Key];
  return args.bytes(At.Key).length > 0
    ? undefined
    : Array.from({ length: args.count - first }, (_, index) => first + index);
}

class Batch {
  private count = 0;
  private readonly buffer = new ByteBuffer();

  get sizeBytes(): number {
    return this.buffer.length;
  }

  add(parts: readonly Argument[]): this {
    encodeCommand(Args.of(parts), this.buffer);
    this.count++;
    return this;
  }

  finish(): Commands {
    return { bytes: this.buffer.toSlice().toBuffer(), count: this.count };
  }
}

function errorOf({ replies, refusal, failure }: Outcome): CommandError | undefined {
  const line = refusal ?? replies.find((reply) => !isSuccess(reply));
  if (line !== undefined) return new CommandError(`ERR Target instance replied with error: ${line.slice(1)}`);
  return failure && FAILURES[failure];
}

interface Parts {
  readonly config: Config;
  readonly identity: Identity;
  readonly payloads: Payloads;
  readonly migrator: Migrator;
}

/** A RESTORE for each of the keys that exist. */
function pack({ db, args, nowMs }: Call, { identity, payloads }: Parts, indexes: number[], replaces: boolean) {
  const name = identity.mode === 'cluster' ? 'RESTORE-ASKING' : 'RESTORE';
  const restores = new Batch();
  const keys: Slice[] = [];
  for (const key of indexes.map((index) => args.bytes(index))) {
    const record = db.find(key);
    if (record === undefined) continue;
    const { expiry } = record;
    const leftMs = expiry === undefined ? 0 : expiry > nowMs ? (addInt64(expiry, -nowMs) as Int64) : 1;
    const payload = payloads.dump(record, MAX_PAYLOAD_BYTES - restores.sizeBytes);
    restores.add([name, key, leftMs, payload, ...(replaces ? ['REPLACE'] : [])]);
    keys.push(key);
  }
  return { keys, restores: restores.finish() };
}

/** Returns whether any of the keys exists. A key is deleted only once the target has said that it has it. */
function migrate(call: Call, parts: Parts): boolean {
  const { db, args } = call;
  const { copy, replace = false, auth, auth2: login = auth } = options.readLeading(args, At.Options);
  if (options.end < args.count && !args.is(options.end, 'keys')) throw SYNTAX_ERROR;
  const indexes = keyIndexes(args);
  if (indexes === undefined) throw KEY_WITH_KEYS;
  const timeoutMs = Math.min(args.integer(At.Timeout), INT32_MAX);
  const targetDb = args.int64(At.Db);
  const { keys, restores } = pack(call, parts, indexes, replace);
  if (keys.length === 0) return false;
  const host = args.text(At.Host);
  if (host === '') throw FAILURES.connecting;
  const outcome = parts.migrator.run({
    host,
    port: args.integerBetween(At.Port, 1, MAX_PORT, FAILURES.connecting),
    linkOptions: linkOptions(parts.config, 'tls-cluster'),
    timeoutMs: timeoutMs > 0 ? timeoutMs : DEFAULT_TIMEOUT_MS,
    login: login && new Batch().add(['AUTH', ...login]).finish(),
    select: new Batch().add(['SELECT', targetDb]).finish(),
    restores,
  });
  const moved = copy ? [] : keys.filter((key, index) => isSuccess(outcome.replies[index] ?? '') && db.delete(key));
  if (moved.length > 0) call.propagate(['DEL', ...moved]);
  const error = errorOf(outcome);
  if (error) throw error;
  return true;
}

export function migrateCommand(parts: Parts): Family {
  return family({ group: 'generic', categories: ['keyspace', 'dangerous'] }, [
    {
      name: 'migrate',
      arity: -6,
      flags: Flag.Write,
      keys: [
        keyAt(At.Key, ...KEY_FLAGS),
        keysAfter('KEYS', { startFrom: -2, lastKey: -1 }, ...KEY_FLAGS, 'incomplete'),
      ],
      tips: ['nondeterministic_output'],
      since: '2.6.0',
      syntax:
        'host port <key | ""> destination-db timeout [COPY] [REPLACE] [AUTH password | AUTH2 username password] ' +
        '[KEYS key [key ...]]',
      summary: 'Moves or copies keys to another server, with no other command in between.',
      findKeys: (args) => (keyIndexes(args) ?? []).map((index) => ({ index, flags: KEY_FLAGS })),
      findSecrets: (args) => survey(args).secrets,
      run: (call) => call.reply.status(migrate(call, parts) ? 'OK' : 'NOKEY'),
    },
  ]);
}
