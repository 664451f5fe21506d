/** The table `redis`, and the globals around it. */
import { hash } from 'node:crypto';
import { decodeUtf8 } from '../bytes/text.ts';
import { Audience } from '../core/command/write-feed.ts';
import { REDIS_VERSION } from '../core/common/version.ts';
import type { Log } from '../log/log.ts';
import { LOG_LEVELS } from '../log/log-line.ts';
import { apiError, errorTable, MAX_LINE_LENGTH } from './error-tables.ts';
import type { Arguments } from './lua/arguments.ts';
import { libraryError } from './lua/errors.ts';
import { pcallWith } from './lua/libraries/base.ts';
import { freeze, type Library } from './lua/libraries/library.ts';
import { charge, TextBuilder } from './lua/meter.ts';
import { Table } from './lua/table.ts';
import { asNumber, asString, NOTHING, type Results, untilNul, type Value } from './lua/values.ts';
import type { Runner } from './runner.ts';

const LOG_WARNING = LOG_LEVELS.indexOf('warning');

export function sha1(text: string): string {
  return hash('sha1', Buffer.from(text, 'latin1'));
}

/** Makes a table read-only, and an error of reading what it lacks. */
export function strict(table: Table): Table {
  table.metatable = Table.ofFields({
    __index(_, key) {
      const name = asString(key);
      if (name === undefined)
        throw libraryError('Second argument to luaProtectedTableError must be a string or number');
      throw libraryError(`Script attempted to access nonexistent global variable '${untilNul(name)}'`);
    },
  });
  return freeze(table);
}

function writeLog(log: Log, [level, ...values]: Arguments): Results {
  if (values.length === 0) throw apiError('redis.log() requires two arguments or more.');
  const rank = asNumber(level);
  if (rank === undefined) throw apiError('First argument must be a number (log level).');
  if (!(rank > -1 && rank < LOG_WARNING + 1)) throw apiError('Invalid log level.');
  const message = new TextBuilder();
  values.forEach((value, index) => {
    const text = asString(value);
    if (text !== undefined) message.add(index > 0 ? ` ${text}` : text);
  });
  log.write(LOG_LEVELS[rank | 0], decodeUtf8(message.finish().slice(0, MAX_LINE_LENGTH)));
  return NOTHING;
}

/** The part of `redis` that a library can use while it is being loaded. */
export function commonApi(log: Log): Library {
  return {
    log: (...args) => writeLog(log, args),
    ...Object.fromEntries(
      LOG_LEVELS.slice(0, LOG_WARNING + 1).map((level, rank) => [`LOG_${level.toUpperCase()}`, rank]),
    ),
    REDIS_VERSION,
    REDIS_VERSION_NUM: REDIS_VERSION.split('.').reduce((number, part) => (number << 8) | Number(part), 0),
  };
}

function replyHelper(make: (text: string) => Table): (...args: Arguments) => Value {
  return (...args) => {
    const isValid = args.length === 1 && typeof args[0] === 'string';
    return isValid ? make(args[0] as string) : errorTable('ERR wrong number or type of arguments');
  };
}

function onlyInteger(args: Arguments, name: string): number {
  if (args.length !== 1) throw apiError(`redis.${name}() requires one argument.`);
  return Math.trunc(asNumber(args[0]) ?? 0);
}

function runtimeApi(runner: Runner): Library {
  const { scriptClient } = runner;
  return {
    call: (...args) => scriptClient.call(args, true),
    pcall: (...args) => scriptClient.call(args, false),
    acl_check_cmd: (...args) => scriptClient.isPermitted(args),
    error_reply: replyHelper((text) => errorTable(text.replace(/^-/, ''))),
    status_reply: replyHelper((ok) => Table.ofFields({ ok })),
    sha1hex(...args) {
      if (args.length !== 1) throw apiError('wrong number of arguments');
      const text = asString(args[0]) ?? '';
      charge(text.length);
      return sha1(text);
    },
    setresp(...args) {
      const protocol = onlyInteger(args, 'setresp');
      if (protocol !== 2 && protocol !== 3) throw apiError('RESP version must be 2 or 3.');
      scriptClient.useProtocol(protocol);
      return NOTHING;
    },
    set_repl(...args) {
      const audience = onlyInteger(args, 'set_repl');
      if (!(audience >= Audience.None && audience <= Audience.All)) {
        throw apiError('Invalid replication flags. Use REPL_AOF, REPL_REPLICA, REPL_ALL or REPL_NONE.');
      }
      runner.replicateTo(audience);
      return NOTHING;
    },
    ...{ REPL_NONE: Audience.None, REPL_AOF: Audience.Aof, REPL_ALL: Audience.All },
    ...{ REPL_REPLICA: Audience.Replicas, REPL_SLAVE: Audience.Replicas },
  };
}

/** Effects are always what is replicated, and the debugger's two functions do what they do outside the debugger. */
export const EVAL_ONLY_API: Library = { replicate_commands: () => true, breakpoint: () => false, debug: () => NOTHING };

/** What scripts and functions run with. `extras` are further members of `redis`. */
export function createGlobals(runner: Runner, log: Log, extras: Library = {}): Table {
  const globals = new Table();
  const members = {
    ...runner.libraries.globalsFor(globals),
    redis: Table.ofFields({ ...runtimeApi(runner), ...commonApi(log), ...extras }),
    pcall: pcallWith((error) =>
      error instanceof Table && asString(error.get('err')) !== undefined ? error.get('err') : error,
    ),
  };
  for (const [name, value] of Object.entries(members)) globals.set(name, value);
  return strict(globals);
}
