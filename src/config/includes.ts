import { statSync } from 'node:fs';
import { resolve } from 'node:path';
import { lowerCaseAscii } from '../bytes/slice.ts';
import { decodeUtf8 } from '../bytes/text.ts';
import type { ConfigLine } from './config.ts';
import { readConfigFile } from './config-file.ts';
import { ConfigError } from './directive.ts';
import { findFiles, hasWildcard } from './file-glob.ts';

const MAX_INCLUDE_DEPTH = 16;

interface IncludeOptions {
  /** An `include` that fails then stands for no lines. */
  readonly skipsFaults?: boolean;
  warn?(message: string): void;
}

function isFolder(path: string): boolean {
  try {
    return statSync(path).isDirectory();
  } catch {
    // Reading it will say what is wrong.
    return false;
  }
}

/** A pattern need not match anything. As in Redis, a folder counts as an empty file. */
function readIncluded({ words, origin }: ConfigLine, folder: string, { warn }: IncludeOptions): ConfigLine[] {
  if (words.length !== 2) throw new ConfigError('include: wrong number of arguments');
  const name = decodeUtf8(words[1]);
  if (!hasWildcard(name)) {
    const path = resolve(folder, name);
    if (!isFolder(path)) return readConfigFile(path);
    warn?.(`${origin}: nothing is included, because ${path} is a folder. For its files, add /*.conf`);
    return [];
  }
  let paths: string[];
  try {
    paths = findFiles(folder, name);
  } catch (error) {
    throw new ConfigError(`can't look for '${name}': ${(error as Error).message}`);
  }
  return paths.filter((path) => !isFolder(path)).flatMap(readConfigFile);
}

/** Puts the content of included files in place. As in Redis, a relative path starts from the latest `dir`. */
export function expandIncludes(lines: readonly ConfigLine[], options: IncludeOptions = {}): ConfigLine[] {
  let folder = process.cwd();
  const expand = (line: ConfigLine, depth: number): ConfigLine[] => {
    const [name, value] = line.words;
    if (lowerCaseAscii(name) === 'dir' && value !== undefined) folder = resolve(folder, decodeUtf8(value));
    if (lowerCaseAscii(name) !== 'include') return [line];
    if (depth === MAX_INCLUDE_DEPTH) throw new ConfigError(`${line.origin}: includes are nested too deeply`);
    let included: ConfigLine[] = [];
    try {
      included = readIncluded(line, folder, options);
    } catch (error) {
      if (!(error instanceof ConfigError)) throw error;
      if (!options.skipsFaults) throw new ConfigError(`${line.origin}: ${error.message}`);
    }
    return included.flatMap((inner) => expand({ ...inner, place: 'included' }, depth + 1));
  };
  return lines.flatMap((line) => expand(line, 0));
}
