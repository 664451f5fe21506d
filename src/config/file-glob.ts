/** File patterns as the C library's `glob` reads them. They differ from Redis's key patterns in `[!a]` and `[[:digit:]]`. */
import { lstatSync, readdirSync } from 'node:fs';
import { parse, sep } from 'node:path';
import { matchesGlob } from '../bytes/glob.ts';
import { Slice } from '../bytes/slice.ts';
import { encodeUtf8 } from '../bytes/text.ts';

const SEPARATOR = sep === '/' ? '/' : /[/\\]/;
/** An escaped character, a class with its negation and its members, or a bracket that opens none. */
const SPECIAL = /\\.|\[([!^]?)(\]?(?:\[:[a-z]+:\]|\\.|[^\]])*)\]|\[/gs;
const NAMED_CLASSES = new Map([
  ['alnum', '0-9A-Za-z'],
  ['alpha', 'A-Za-z'],
  ['blank', ' \t'],
  ['digit', '0-9'],
  ['graph', '!-~'],
  ['lower', 'a-z'],
  ['print', ' -~'],
  ['punct', '!-/:-@[-`{-~'],
  ['space', ' \t-\r'],
  ['upper', 'A-Z'],
  ['xdigit', '0-9A-Fa-f'],
]);
/** Nothing is there. Any other error may hide a file that matters, and is thrown on. */
const ABSENT = ['ENOENT', 'ENOTDIR'];

export function hasWildcard(pattern: string): boolean {
  return /[*?[]/.test(pattern);
}

function toKeyPattern(pattern: string): Slice {
  const translated = pattern.replace(SPECIAL, (text, negation?: string, members?: string) => {
    if (members === undefined) return text === '[' ? '\\[' : text;
    const escaped = members.replace(/^[\]-]|(?<!\\)-$/g, '\\$&');
    return `[${negation && '^'}${escaped.replace(/\[:([a-z]+):\]/g, (_, name) => NAMED_CLASSES.get(name) ?? '')}]`;
  });
  return Slice.of(encodeUtf8(translated));
}

function unlessAbsent(find: () => string[]): string[] {
  try {
    return find();
  } catch (error) {
    if (ABSENT.includes((error as NodeJS.ErrnoException).code ?? '')) return [];
    throw error;
  }
}

/** The names in a folder that one part of a pattern matches. A wildcard never matches a leading dot. */
function findNames(folder: string, part: string): string[] {
  if (!hasWildcard(part)) {
    const name = part.replace(/\\(.)/gs, '$1');
    return lstatSync(folder + sep + name, { throwIfNoEntry: false }) ? [name] : [];
  }
  const pattern = toKeyPattern(part);
  return readdirSync(folder + sep).filter(
    (name) => (name[0] !== '.' || part[0] === '.') && matchesGlob(pattern, Slice.of(encodeUtf8(name))),
  );
}

/** The paths that match, in the order of their bytes. A relative pattern starts from `folder`, which is no pattern. */
export function findFiles(folder: string, pattern: string): string[] {
  const { root } = parse(pattern);
  let paths = [root === '' ? folder : root.slice(0, -1)];
  for (const part of pattern.slice(root.length).split(SEPARATOR)) {
    paths = paths.flatMap((path) => unlessAbsent(() => findNames(path, part)).map((name) => path + sep + name));
  }
  return paths.sort((one, other) => Buffer.compare(Buffer.from(one), Buffer.from(other)));
}
