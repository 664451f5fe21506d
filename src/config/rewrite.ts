/**
 * CONFIG REWRITE. It changes as little as it can: a directive that the file, with those it includes, already gives its
 * present value keeps its lines as they are. So whatever server could start from the file before still can, and a secret
 * in an included file stays there.
 */

import { existsSync, readFileSync } from 'node:fs';
import { isDeepStrictEqual } from 'node:util';
import { quote, splitWords } from '../bytes/quoting.ts';
import { lowerCaseAscii } from '../bytes/slice.ts';
import { replaceSettingsFile } from '../system/settings-file.ts';
import { type Config, type ConfigLine, Setting } from './config.ts';
import { COMMENT_LINE, GENERATED_HEADING, splitLines } from './config-file.ts';
import type { Rows } from './directive.ts';
import { ConfigError } from './directive.ts';
import { expandIncludes } from './includes.ts';

/** What a rewrite does with one directive. */
interface Change {
  /** By subject: the lines that take the place of the first old one, or else go at the end. */
  readonly inPlace: Map<string, Rows>;
  /** Lines that overrule those of an included file, and so must go at the end. */
  readonly atEnd: Rows;
}

/** Quoting keeps any value one word on one line, whoever chose it. */
export function formatWords(words: readonly string[]): string {
  return words.map((word) => (/^[!#-&(-[\]-~]+$/.test(word) ? word : quote(word))).join(' ');
}

function wordsOf(line: string): string[] {
  return (!COMMENT_LINE.test(line) && splitWords(line)) || [];
}

function rowsOf(lines: readonly ConfigLine[]): Rows {
  return lines.map(({ words }) => words.slice(1));
}

function bySubject({ directive }: Setting<unknown>, rows: Rows): Map<string, Rows> {
  const groups = new Map<string, (readonly string[])[]>();
  for (const row of rows) {
    const subject = directive.subjectOf?.(row) ?? '';
    if (!groups.get(subject)?.push(row)) groups.set(subject, [row]);
  }
  return groups;
}

/** Whether a start from these lines would give the setting its present value. */
function isStatedBy({ name, directive, text }: Setting<unknown>, rows: Rows): boolean {
  const stored = new Setting(name, directive);
  try {
    for (const [index, row] of rows.entries()) stored.parse(row, index > 0);
    return stored.text === text;
  } catch (error) {
    if (error instanceof ConfigError) return false;
    throw error;
  }
}

/** For a setting whose state a feature describes, such as the users. */
function changeDescribed(setting: Setting<unknown>, rows: Rows, included: Rows): Change {
  const [inPlace, elsewhere] = [bySubject(setting, rows), bySubject(setting, included)];
  const atEnd = [...elsewhere].flatMap(([subject, theirs]) => {
    const ours = inPlace.get(subject) ?? [];
    inPlace.delete(subject);
    return isDeepStrictEqual(ours, theirs) ? [] : ours;
  });
  return { inPlace, atEnd };
}

interface Findings {
  /** The lines of one directive, in the file and in those that it includes. */
  readonly stored: readonly ConfigLine[];
  readonly hasIncludes: boolean;
  readonly statesAll: boolean;
}

/** Undefined if the lines in the file are to stay as they are. */
function changeOf(setting: Setting<unknown>, { stored, hasIncludes, statesAll }: Findings): Change | undefined {
  const { name, directive, text } = setting;
  const included = rowsOf(stored.filter(({ place }) => place === 'included'));
  if (setting.describe) return changeDescribed(setting, setting.describe(included), included);
  // A relative or missing `dir` depends on where the server is started.
  if (directive.fileOnly || (!statesAll && name !== 'dir' && isStatedBy(setting, rowsOf(stored)))) return undefined;
  const parts = directive.partsOf?.(setting.value) ?? [directive.takesWords && text !== '' ? text.split(' ') : [text]];
  // Redis 6 takes one part a line. Later versions take several, and after an `include` heed only the last `save` line.
  const rows = hasIncludes && directive.addsUp ? [parts.flat()] : parts;
  if (directive.addsUp && included.length > 0) return { inPlace: new Map(), atEnd: text ? [[''], ...rows] : rows };
  // An included line would overrule one in its old place. But `dir` stays, as a later `include` may start from it.
  if (name !== 'dir' && stored.at(-1)?.place === 'included') return { inPlace: new Map(), atEnd: rows };
  return { inPlace: bySubject(setting, rows), atEnd: [] };
}

/** The text of a config file brought up to date, with its comments and its order kept. */
function rewriteText(config: Config, text: string, statesAll: boolean): string {
  const settingOf = ([name = '']: readonly string[]) => config.settings.get(lowerCaseAscii(name));
  const old = splitLines(text).map((line) => ({ line, words: wordsOf(line), origin: config.path }));
  const hasIncludes = old.some(({ words: [name = ''] }) => lowerCaseAscii(name) === 'include');
  const storedBySetting = new Map([...config.settings.values()].map((setting) => [setting, [] as ConfigLine[]]));
  const dir = config.setting('dir');
  // At the next start, a relative `include` will start from the rewritten `dir`.
  const directiveLines = old
    .filter(({ words }) => words.length > 0)
    .map((line) => (lowerCaseAscii(line.words[0]) === dir.name ? { ...line, words: [dir.name, dir.text] } : line));
  // A file that cannot be included now vouches for no value.
  for (const line of expandIncludes(directiveLines, { skipsFaults: true })) {
    const setting = settingOf(line.words);
    if (setting) storedBySetting.get(setting)?.push(line);
  }
  const changes = new Map(
    [...storedBySetting].map(([setting, stored]) => [setting, changeOf(setting, { stored, hasIncludes, statesAll })]),
  );

  const lines = old.flatMap(({ line, words }) => {
    const setting = settingOf(words);
    const unwritten = setting && changes.get(setting)?.inPlace;
    if (!unwritten) return [line];
    const subject = setting.directive.subjectOf?.(words.slice(1)) ?? '';
    const rows = unwritten.get(subject) ?? [];
    unwritten.delete(subject);
    // An older server may know the directive only by the name that the file uses.
    return rows.map((row) => formatWords([lowerCaseAscii(words[0]), ...row]));
  });
  while (lines.at(-1) === '') lines.pop();
  const added = [...changes].flatMap(([{ name }, change]) =>
    change ? [...change.inPlace.values(), change.atEnd].flat().map((row) => formatWords([name, ...row])) : [],
  );
  if (added.length > 0 && !lines.includes(GENERATED_HEADING)) lines.push('', GENERATED_HEADING);
  return `${[...lines, ...added].join('\n')}\n`;
}

/** With `statesAll`, every directive gets a line. Throws what the file system throws. */
export function rewriteConfigFile(config: Config, statesAll = false): void {
  const text = existsSync(config.path) ? readFileSync(config.path, 'latin1') : '';
  replaceSettingsFile(config.path, rewriteText(config, text, statesAll));
}
