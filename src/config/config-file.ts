import { readdirSync, readFileSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { matchesGlob } from '../bytes/glob.ts';
import { splitWords } from '../bytes/quoting.ts';
import { lowerCaseAscii, Slice } from '../bytes/slice.ts';
import { decodeUtf8, encodeUtf8 } from '../bytes/text.ts';
import type { ConfigLine } from './config.ts';
import { ConfigError } from './directive.ts';

/** The name that stands for standard input. */
export const STANDARD_INPUT = '-';
export const COMMENT_LINE = /^[ \t]*#/;
const MAX_INCLUDE_DEPTH = 16;

/** The lines of a file read as latin1, however its editor ended them, and without a UTF-8 byte order mark. */
export function splitLines(text: string): string[] {
  return text.replace(/^\xef\xbb\xbf/, '').split(/\r\n?|\n/);
}

/** The directives of one file, with `include` lines left as they are. */
export function readConfigFile(path: string): ConfigLine[] {
  let text: string;
  try {
    text = readFileSync(path === STANDARD_INPUT ? 0 : path, 'latin1');
  } catch (error) {
    throw new ConfigError(`Fatal error, can't open config file '${path}': ${(error as Error).message}`);
  }
  if (text.includes('\0')) throw new ConfigError(`${path} holds NUL bytes. If it is UTF-16, save it as UTF-8`);
  return splitLines(text).flatMap((line, index) => {
    if (COMMENT_LINE.test(line)) return [];
    const origin = `${path}, line ${index + 1}`;
    const words = splitWords(line);
    if (!words) throw new ConfigError(`${origin}: Unbalanced quotes in configuration line`);
    return words.length === 0 ? [] : [{ words, origin }];
  });
}

/** A file name may be a glob, which need not match anything. */
function findIncluded(path: string): string[] {
  const pattern = basename(path);
  if (!/[*?[]/.test(pattern)) return [path];
  try {
    return readdirSync(dirname(path))
      .filter((name) => !name.startsWith('.') && matchesGlob(Slice.of(encodeUtf8(pattern)), Slice.of(encodeUtf8(name))))
      .sort()
      .map((name) => join(dirname(path), name));
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === 'ENOENT') return [];
    throw new ConfigError(`can't list '${dirname(path)}': ${(error as Error).message}`);
  }
}

/** Puts the content of included files in place. As in Redis, a relative path starts from the latest `dir`. */
export function expandIncludes(lines: readonly ConfigLine[]): ConfigLine[] {
  let folder = process.cwd();
  const expand = (line: ConfigLine, depth: number): ConfigLine[] => {
    const [name, value] = line.words;
    if (lowerCaseAscii(name) === 'dir' && value !== undefined) folder = resolve(folder, decodeUtf8(value));
    if (lowerCaseAscii(name) !== 'include') return [line];
    if (line.words.length !== 2) throw new ConfigError(`${line.origin}: include: wrong number of arguments`);
    if (depth === MAX_INCLUDE_DEPTH) throw new ConfigError(`${line.origin}: includes are nested too deeply`);
    return readIncluded(line, resolve(folder, decodeUtf8(value))).flatMap((inner) => expand(inner, depth + 1));
  };
  return lines.flatMap((line) => expand(line, 0));
}

function readIncluded({ origin }: ConfigLine, path: string): ConfigLine[] {
  try {
    return findIncluded(path).flatMap(readConfigFile);
  } catch (error) {
    throw error instanceof ConfigError ? new ConfigError(`${origin}: ${error.message}`) : error;
  }
}
