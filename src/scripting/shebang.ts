/** The `#!` line that may open a script, and must open a library. */
import { splitWords } from '../bytes/quoting.ts';
import { lowerCaseAscii } from '../bytes/slice.ts';
import { CommandError } from '../core/command/errors.ts';
import { SCRIPT_FLAGS, ScriptFlag } from './flags.ts';

const MARK = '#!';
const MAX_LENGTH = 64 * 1024;

/** The source without that line, but with its line break, so that the other lines keep their numbers. */
export function withoutShebang(source: string): string {
  return source.startsWith(MARK) ? source.slice(source.indexOf('\n')) : source;
}

/** `unended` and `unreadable` are the messages for a line that has no end, and for one with unbalanced quotes. */
function wordsOf(source: string, unended: string, unreadable = unended): string[] {
  const end = source.indexOf('\n');
  const words = end < 0 || end > MAX_LENGTH ? undefined : splitWords(source.slice(0, end));
  if (!words) throw new CommandError(`ERR ${end < 0 ? unended : unreadable}`);
  return words;
}

export function readScriptFlags(source: string): ScriptFlag {
  if (!source.startsWith(MARK)) return ScriptFlag.Undeclared;
  const [engine, ...options] = wordsOf(source, 'Invalid script shebang', 'Invalid engine in script shebang');
  if (engine !== `${MARK}lua`) throw new CommandError(`ERR Unexpected engine in script shebang: ${engine}`);
  let flags = ScriptFlag.None;
  for (const option of options) {
    if (!option.startsWith('flags=')) throw new CommandError(`ERR Unknown lua shebang option: ${option}`);
    const names = option.slice('flags='.length);
    for (const name of names === '' ? [] : names.split(',')) {
      const flag = SCRIPT_FLAGS.get(name);
      if (flag === undefined) throw new CommandError(`ERR Unexpected flag in script shebang: ${name}`);
      flags |= flag;
    }
  }
  return flags;
}

/** What is wrong with the name of a library or function, if anything. */
export function faultOfName(name: string): string | undefined {
  if (name.length <= MAX_LENGTH && /^\w+$/.test(name)) return undefined;
  return 'Library names can only contain letters, numbers, or underscores(_) and must be at least one character long';
}

export function readLibraryName(source: string): string {
  if (!source.startsWith(MARK)) throw new CommandError('ERR Missing library metadata');
  const [opening, ...options] = wordsOf(source, 'Invalid library metadata');
  let name: string | undefined;
  for (const option of options) {
    if (!/^name=/i.test(option)) throw new CommandError(`ERR Invalid metadata value given: ${option}`);
    if (name !== undefined)
      throw new CommandError('ERR Invalid metadata value, name argument was given multiple times');
    name = option.slice('name='.length);
  }
  if (name === undefined) throw new CommandError('ERR Library name was not given');
  const fault = faultOfName(name);
  if (fault) throw new CommandError(`ERR ${fault}`);
  const engine = opening.slice(MARK.length);
  if (lowerCaseAscii(engine) !== 'lua') throw new CommandError(`ERR Engine '${engine}' not found`);
  return name;
}
