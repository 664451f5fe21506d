/** The error replies that more than one family of commands gives. */
import { MAX_TEXT_BYTES, type Slice } from '../../bytes/slice.ts';
import { CommandError } from '../common/command-error.ts';
import type { Args } from './args.ts';

export { CommandError, WRONG_TYPE } from '../common/command-error.ts';

export const SYNTAX_ERROR = new CommandError('ERR syntax error', 'syntax');
export const NOT_AN_INTEGER = new CommandError('ERR value is not an integer or out of range');
export const NOT_A_FLOAT = new CommandError('ERR value is not a valid float');
export const MUST_BE_POSITIVE = new CommandError('ERR value is out of range, must be positive');
export const NO_SUCH_KEY = new CommandError('ERR no such key');
export const INDEX_OUT_OF_RANGE = new CommandError('ERR index out of range');
export const INCREMENT_OVERFLOW = new CommandError('ERR increment or decrement would overflow');
export const NOT_FINITE_RESULT = new CommandError('ERR increment would produce NaN or Infinity');
export const STRING_TOO_LONG = new CommandError('ERR string exceeds maximum allowed size (proto-max-bulk-len)');
export const TEXT_TOO_LONG = new CommandError(`ERR a name or setting cannot be longer than ${MAX_TEXT_BYTES} bytes`);
export const DB_OUT_OF_RANGE = new CommandError('ERR DB index is out of range', 'no-database');
export const INVALID_CURSOR = new CommandError('ERR invalid cursor');
export const NUMKEYS_NOT_POSITIVE = new CommandError('ERR numkeys should be greater than 0');
export const COUNT_NOT_POSITIVE = new CommandError('ERR count should be greater than 0');
export const OUT_OF_MEMORY = new CommandError(
  "OOM command not allowed when used memory > 'maxmemory'.",
  'out-of-memory',
);

export function wrongArgumentCount(commandName: string): CommandError {
  return new CommandError(`ERR wrong number of arguments for '${commandName}' command`);
}

export function invalidExpireTime(commandName: string): CommandError {
  return new CommandError(`ERR invalid expire time in '${commandName}' command`);
}

export function outOfRange(min: number | bigint, max: number | bigint): CommandError {
  return new CommandError(`ERR value is out of range, value must between ${min} and ${max}`);
}

const MAX_ECHO_LENGTH = 128;

/** A client's bytes as Redis repeats them in an error: up to the first NUL, and no more than `maxLength`. */
export function echoed(bytes: Slice, maxLength = MAX_ECHO_LENGTH): string {
  return bytes.head(Math.min(maxLength, MAX_TEXT_BYTES)).toString().split('\0', 1)[0];
}

export function unknownCommand(args: Args): CommandError {
  let shown = '';
  for (let index = 1; index < args.count && shown.length < MAX_ECHO_LENGTH; index++) {
    shown += `'${echoed(args.bytes(index), MAX_ECHO_LENGTH - shown.length)}' `;
  }
  const rest = args.count > 1 ? `, with args beginning with: ${shown}` : '';
  return new CommandError(`ERR unknown command '${echoed(args.bytes(0))}'${rest}`);
}

function helpHint(args: Args): string {
  return `'${echoed(args.bytes(1))}'. Try ${args.text(0).toUpperCase()} HELP.`;
}

export function unknownSubcommand(args: Args): CommandError {
  return new CommandError(`ERR unknown subcommand ${helpHint(args)}`);
}

export function subcommandSyntaxError(args: Args): CommandError {
  return new CommandError(`ERR unknown subcommand or wrong number of arguments for ${helpHint(args)}`);
}
