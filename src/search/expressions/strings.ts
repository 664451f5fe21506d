/** The string functions that take more than a line. Offsets and lengths are in bytes. */
import { MAX_TEXT_BYTES } from '../../bytes/slice.ts';
import { CommandError } from '../../core/common/command-error.ts';
import { toText, type Value } from './values.ts';

const MAX_SPLIT_PARTS = 1024;
const MAX_SHARED_BYTES = 128;
const QUICK_CHECK_BYTES = 16;

/** Occurrences may overlap, and comparing anew at each would take the product of the lengths. This is Knuth-Morris-Pratt. */
export function countOccurrences(text: string, part: string): number {
  if (part === '') return text.length + 1;
  if (!text.includes(part.slice(0, QUICK_CHECK_BYTES))) return 0;
  /** For each length of a partial match, that of the longest which is left when it fails. */
  const fallbacks = [0, 0];
  const advance = (matched: number, character: string): number => {
    let length = matched;
    while (length > 0 && part[length] !== character) length = fallbacks[length];
    return part[length] === character ? length + 1 : 0;
  };
  for (let at = 1; at < part.length; at++) fallbacks.push(advance(fallbacks[at], part[at]));
  let count = 0;
  for (let at = 0, matched = 0; at < text.length; at++) {
    matched = advance(matched, text[at]);
    if (matched === part.length) count++;
  }
  return count;
}

/** V8 lets a slice of a string keep the whole alive, so one of a long text is copied. */
function partOf(text: string, from: number, to: number): string {
  const part = text.slice(from, to);
  return text.length <= MAX_SHARED_BYTES ? part : Buffer.from(part, 'latin1').toString('latin1');
}

/** A negative offset counts from the end, and a negative count leaves so many bytes off the end. */
export function substring(text: string, offset: number, count: number): string {
  const from = offset < 0 ? Math.max(0, text.length + offset) : offset;
  return partOf(text, from, count < 0 ? Math.max(0, text.length + count) : from + count);
}

/** Cuts at each of `separators`, trims `padding` from the parts, and drops the empty ones. */
export function split(text: string, separators = ',', padding = ' '): string[] {
  const [cuts, trimmed] = [new Set(separators), new Set(padding)];
  const parts: string[] = [];
  for (let from = 0, at = 0; at <= text.length && parts.length < MAX_SPLIT_PARTS; at++) {
    if (at < text.length && !cuts.has(text[at])) continue;
    let to = at;
    while (from < to && trimmed.has(text[from])) from++;
    while (from < to && trimmed.has(text[to - 1])) to--;
    if (from < to) parts.push(partOf(text, from, to));
    from = at + 1;
  }
  return parts;
}

/** Knows `%s` and `%%`. */
export function format(layout: string, values: readonly Value[]): string {
  let used = 0;
  let sizeBytes = layout.length;
  return layout.replace(/%(.?)/gs, (_, letter) => {
    if (letter === '%') return '%';
    if (letter === '') throw new CommandError('Bad format string!');
    if (used === values.length) throw new CommandError('Not enough arguments for format');
    if (letter !== 's') throw new CommandError('Unknown format specifier passed');
    const value = values[used++];
    const text = value === null ? '(null)' : toText(value);
    sizeBytes += text.length;
    if (sizeBytes > MAX_TEXT_BYTES) throw new CommandError(`format: the result is longer than ${MAX_TEXT_BYTES} bytes`);
    return text;
  });
}
