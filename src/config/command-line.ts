import { resolve } from 'node:path';
import { splitWords } from '../bytes/quoting.ts';
import { lowerCaseAscii } from '../bytes/slice.ts';
import { encodeUtf8 } from '../bytes/text.ts';
import type { ConfigLine } from './config.ts';
import { readConfigFile, STANDARD_INPUT } from './config-file.ts';
import { ConfigError } from './directive.ts';
import { expandIncludes } from './includes.ts';

/** Everything that a server is configured from. Each thread builds its own Config out of it. */
export interface ConfigSource {
  readonly lines: readonly ConfigLine[];
  /** The config file's absolute path, or empty. */
  readonly path: string;
  /** For the log, once there is one. */
  readonly warnings?: readonly string[];
}

const ORIGIN = 'command line';
const SENTINEL_OPTION = '--sentinel';
const SENTINEL_MODE = ['sentinel-mode', 'yes'];
/** Where a Sentinel's defaults differ from a data server's. */
const SENTINEL_DEFAULTS = [
  ['port', '26379'],
  ['protected-mode', 'no'],
];

const toLine = (words: readonly string[]): ConfigLine => ({ words, origin: ORIGIN, place: 'option' });

/** Reads `redis-server`'s arguments: an optional config file, then `--directive value…` to override it. */
export function readCommandLine(argv: readonly string[]): ConfigSource {
  // With words after it, the option is also a `sentinel` directive.
  const options = argv.filter((option, at) => option !== SENTINEL_OPTION || /^[^-]/.test(argv[at + 1] ?? ''));
  const path = options.length > 0 && !options[0].startsWith('-') ? resolve(options.shift() as string) : '';
  const lines = path === '' ? [] : readConfigFile(path);
  if (options[0] === STANDARD_INPUT || options.at(-1) === STANDARD_INPUT) {
    options.splice(options[0] === STANDARD_INPUT ? 0 : -1, 1);
    // As with any config file, the AOF is off unless it says otherwise.
    lines.unshift(toLine(['appendonly', 'no']));
    for (const line of readConfigFile(STANDARD_INPUT)) lines.push({ ...line, place: 'option' });
  }
  lines.push(...readOptions(options).map(toLine));
  if (argv.includes(SENTINEL_OPTION)) lines.push(toLine(SENTINEL_MODE));
  const warnings: string[] = [];
  const expanded = expandIncludes(lines, { warn: (message) => warnings.push(message) });
  return { path, lines: withDefaultsOfMode(expanded), warnings };
}

function withDefaultsOfMode(lines: ConfigLine[]): ConfigLine[] {
  const [modeName, on] = SENTINEL_MODE;
  const mode = lines.findLast(({ words }) => lowerCaseAscii(words[0]) === modeName);
  if (lowerCaseAscii(mode?.words[1] ?? '') === on) return [...SENTINEL_DEFAULTS.map(toLine), ...lines];
  const stray = lines.find(({ words }) => lowerCaseAscii(words[0]) === 'sentinel');
  if (stray) throw new ConfigError(`${stray.origin}: sentinel directive while not in sentinel mode. Add --sentinel`);
  return lines;
}

/** Options that may stand without a value, and the value that they then have. */
const BARE_VALUES = new Map([['save', '']]);

function readOptions(options: readonly string[]): string[][] {
  const lines: string[][] = [];
  for (const option of options.map(encodeUtf8)) {
    const line = lines.at(-1);
    const awaitsValue = line?.length === 1 && !BARE_VALUES.has(line[0].toLowerCase());
    // As in Redis, the first directive may lack its dashes.
    if (!line || (option.startsWith('--') && !awaitsValue)) {
      const words = splitWords(option.replace(/^--/, ''));
      if (!words?.length) throw new ConfigError(`${ORIGIN}: cannot read the option '${option}'`);
      lines.push(words);
    } else {
      line.push(option);
    }
  }
  return lines.map((words) => {
    const bareValue = words.length === 1 ? BARE_VALUES.get(words[0].toLowerCase()) : undefined;
    return bareValue === undefined ? words : [...words, bareValue];
  });
}
