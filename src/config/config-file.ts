import { readFileSync } from 'node:fs';
import { splitWords } from '../bytes/quoting.ts';
import type { ConfigLine } from './config.ts';
import { ConfigError } from './directive.ts';

/** The name that stands for standard input. */
export const STANDARD_INPUT = '-';

export function readConfigFile(path: string): ConfigLine[] {
  let text: string;
  try {
    text = readFileSync(path === STANDARD_INPUT ? 0 : path, 'latin1');
  } catch (error) {
    throw new ConfigError(`Fatal error, can't open config file '${path}': ${(error as Error).message}`);
  }
  return text
    .replace(/^\xef\xbb\xbf/, '')
    .split('\n')
    .flatMap((line, index) => {
      if (/^[ \t\r]*#/.test(line)) return [];
      const origin = `${path}, line ${index + 1}`;
      const words = splitWords(line);
      if (!words) throw new ConfigError(`${origin}: Unbalanced quotes in configuration line`);
      return words.length === 0 ? [] : [{ words, origin }];
    });
}
