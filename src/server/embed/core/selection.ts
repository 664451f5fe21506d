/** Which commands a fault, or a record, is about. */
import { inspect } from 'node:util';
import { matchesGlob } from '../../../bytes/glob.ts';
import { Slice } from '../../../bytes/slice.ts';
import { encodeUtf8 } from '../../../bytes/text.ts';
import type { Args } from '../../../core/command/args.ts';
import { allCategories, type Command } from '../../../core/command/command.ts';
import type { CommandTable } from '../../../core/command/command-table.ts';
import type { Commands } from '../api.d.ts';

/** The command is missing if the request names none. */
export type Selection = (command: Command | undefined, args: Args) => boolean;

/** A misspelt `key` or `times` would make a fault wider than the test means it to be. */
export function checkOptions(options: object, types: Record<string, string>): void {
  const fits = ([name, value]: [string, unknown]): boolean => value === undefined || typeof value === types[name];
  if (typeof options === 'object' && options && Object.entries(options).every(fits)) return;
  const shape = Object.entries(types).map(([name, type]) => `${name}?: ${type}`);
  throw new Error(`The options must be { ${shape.join(', ')} }, not ${inspect(options)}`);
}

function testFor(table: CommandTable, given: string): (command: Command | undefined) => boolean {
  const name = String(given).toLowerCase();
  if (name === '*' || name === '@all') return () => true;
  if (name.startsWith('@')) {
    const category = name.slice(1);
    if (!allCategories(table.all).includes(category)) throw new Error(`There is no ACL category '${given}'`);
    return (command) => command?.categories.includes(category) === true;
  }
  const named = table.named(name.replace(' ', '|'));
  if (!named) throw new Error(`There is no command '${given}'`);
  return (command) => command === named || command?.container === named;
}

export function select(table: CommandTable, names: Commands, key: string | undefined): Selection {
  const tests = [names].flat().map((name) => testFor(table, name));
  const pattern = key === undefined ? undefined : Slice.of(encodeUtf8(key));
  return (command, args) => {
    if (!tests.some((test) => test(command))) return false;
    if (!pattern) return true;
    const keys = command?.accepts(args.count) ? command.findKeys(args) : undefined;
    return keys?.some(({ index }) => matchesGlob(pattern, args.bytes(index))) === true;
  };
}
