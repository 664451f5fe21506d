/**
 * The list of an AOF's files, as Redis 7 and later keep it. Each line is pairs of words, in any order:
 *
 *     file appendonly.aof.2.base.rdb seq 2 type b
 *
 * The types are `b` for the base, `i` for the increments that follow it, and `h` for files that are to be removed.
 */
import { quote, splitWords } from '../../bytes/quoting.ts';
import { LoadError } from '../loading.ts';

const MAX_LINE_BYTES = 1024;
const INVALID = 'Invalid AOF manifest file format';

export interface AofFile {
  /** In latin1. */
  readonly name: string;
  readonly sequence: number;
}

export interface Manifest {
  readonly base?: AofFile;
  readonly history: readonly AofFile[];
  readonly increments: readonly AofFile[];
}

export const EMPTY_MANIFEST: Manifest = { history: [], increments: [] };

/** Those that hold the data, in order. */
export function filesOf({ base, increments }: Manifest): AofFile[] {
  return base ? [base, ...increments] : [...increments];
}

function parseLine(line: string, fail: (reason: string) => never): AofFile & { type: string } {
  if (line.length > MAX_LINE_BYTES) fail('The AOF manifest file contains too long line');
  const words = splitWords(line) ?? fail(`${INVALID}: unbalanced quotes`);
  if (words.length === 0) fail(`${INVALID}: a blank line, where a file may have been listed`);
  const fields = new Map<string, string>();
  for (let index = 0; index < words.length; index += 2) fields.set(words[index].toLowerCase(), words[index + 1]);
  const [name, sequence, type] = ['file', 'seq', 'type'].map((key) => fields.get(key) ?? '');
  if (words.length % 2 !== 0 || !name || !type || !/^[1-9]\d{0,14}$/.test(sequence)) fail(INVALID);
  if (/[/\\\0]|^\.\.?$/.test(name)) fail("File can't be a path, just a filename");
  return { name, sequence: Number(sequence), type: type.toLowerCase() };
}

/** Throws LoadError. `text` is latin1. */
export function parseManifest(text: string, path: string): Manifest {
  let base: AofFile | undefined;
  const history: AofFile[] = [];
  const increments: AofFile[] = [];
  const lines = text
    .replace(/^\xef\xbb\xbf/, '')
    .trimEnd()
    .split('\n');
  if (lines.join('') === '') throw new LoadError(`${path}: Found an empty AOF manifest`);
  for (const [index, line] of lines.entries()) {
    if (line.startsWith('#')) continue;
    const fail = (reason: string): never => {
      throw new LoadError(`${path}, line ${index + 1}: ${reason}`);
    };
    const { type, ...file } = parseLine(line, fail);
    if (type === 'b') base = base ? fail('Found duplicate base file information') : file;
    else if (type === 'h') history.push(file);
    else if (type !== 'i') fail('Unknown AOF file type');
    else if (file.sequence <= (increments.at(-1)?.sequence ?? 0)) fail('Found a non-monotonic sequence number');
    else increments.push(file);
  }
  return { base, history, increments };
}

export function formatManifest({ base, history, increments }: Manifest): string {
  const lines = (files: readonly AofFile[], type: string): string[] =>
    files.map(
      ({ name, sequence }) => `file ${/[^!-~]|["']/.test(name) ? quote(name) : name} seq ${sequence} type ${type}\n`,
    );
  return [...lines(base ? [base] : [], 'b'), ...lines(history, 'h'), ...lines(increments, 'i')].join('');
}
