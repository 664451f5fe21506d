/** HIGHLIGHT and SUMMARIZE: marks the terms that a query matched in a field, and cuts the field down to them. */
import type { Slice } from '../../bytes/slice.ts';
import { isSeparator, type Tokenizer } from './tokenizer.ts';

export interface Tags {
  readonly open: string;
  readonly close: string;
}

export interface Summary {
  readonly fragmentCount: number;
  /** About how many words of context each fragment has. */
  readonly contextWords: number;
  readonly separator: string;
}

export const DEFAULT_TAGS: Tags = { open: '<b>', close: '</b>' };
export const DEFAULT_SUMMARY: Summary = { fragmentCount: 3, contextWords: 20, separator: '... ' };

const NO_TAGS: Tags = { open: '', close: '' };
/** Context is measured in bytes, at this many for a word. */
const WORD_BYTES = 6;
/** Matches that are further apart go to different fragments. */
const MAX_GAP_WORDS = 8;

export interface Match {
  readonly term: string;
  /** The number of words before it. */
  readonly position: number;
  readonly start: number;
  readonly end: number;
}

/** `isMatch` is asked about each term of the text in turn, stop words included. */
export function findMatches(text: Slice, tokenizer: Tokenizer, isMatch: (term: Slice) => boolean): Match[] {
  const matches: Match[] = [];
  tokenizer.reset(text);
  for (let position = 0; tokenizer.next(); position++) {
    const { term, start, end } = tokenizer;
    if (isMatch(term)) matches.push({ term: term.toString(), position, start, end });
  }
  return matches;
}

/** The text from `from` to `to`, which holds all of `matches`, with each between the tags. */
export function highlight(text: string, matches: readonly Match[], tags: Tags, from = 0, to = text.length): string {
  let marked = '';
  let at = from;
  for (const { start, end } of matches) {
    marked += text.slice(at, start) + tags.open + text.slice(start, end) + tags.close;
    at = end;
  }
  return marked + text.slice(at, to);
}

/** The best fragments in the order of the text, each on one line. A text without matches gives its beginning. */
export function summarize(text: string, matches: readonly Match[], summary: Summary, tags = NO_TAGS): string {
  const { fragmentCount, contextWords, separator } = summary;
  if (matches.length === 0) return onOneLine(beginningOf(text, fragmentCount * contextWords * WORD_BYTES));
  const fragments = bestOf(fragmentsOf(matches), fragmentCount);
  let summarized = '';
  let shownTo = 0;
  for (const [index, fragment] of fragments.entries()) {
    const first = fragment[0];
    const last = fragment[fragment.length - 1];
    const wordsBetween = last.position - first.position + 1 - fragment.length;
    const reachBytes = Math.max(0, Math.floor((contextWords - wordsBetween) / 2)) * WORD_BYTES;
    const nextStart = fragments[index + 1]?.[0].start ?? text.length;
    const from = afterCutWord(text, Math.max(first.start - reachBytes, shownTo), first.start);
    shownTo = beforeCutWord(text, last.end, Math.min(last.end + reachBytes, nextStart));
    summarized += onOneLine(highlight(text, fragment, tags, from, shownTo)) + separator;
  }
  return summarized;
}

function fragmentsOf(matches: readonly Match[]): Match[][] {
  const fragments: Match[][] = [];
  for (const [index, match] of matches.entries()) {
    if (index === 0 || match.position - matches[index - 1].position > MAX_GAP_WORDS) fragments.push([]);
    fragments[fragments.length - 1].push(match);
  }
  return fragments;
}

/** The fragments with the most different terms, in their first order. */
function bestOf(fragments: Match[][], count: number): Match[][] {
  return fragments
    .map((fragment) => ({ fragment, termCount: new Set(fragment.map(({ term }) => term)).size }))
    .sort((a, b) => b.termCount - a.termCount)
    .slice(0, count)
    .map(({ fragment }) => fragment)
    .sort((a, b) => a[0].start - b[0].start);
}

const separatesAt = (text: string, at: number) => isSeparator(text.charCodeAt(at));

/** Context may start inside a word, so whatever stands first is left out. Redis does so even at the text's start. */
function afterCutWord(text: string, from: number, to: number): number {
  let at = from;
  while (at < to && !separatesAt(text, at)) at++;
  while (at < to && separatesAt(text, at)) at++;
  return at;
}

/** The same for the end of the context. A separator that touches the match stays. */
function beforeCutWord(text: string, from: number, to: number): number {
  let at = to;
  while (at > from && !separatesAt(text, at)) at--;
  while (at > from && separatesAt(text, at - 1)) at--;
  return at === from && from < to && separatesAt(text, from) ? from + 1 : at;
}

function beginningOf(text: string, maxBytes: number): string {
  return text.length <= maxBytes ? text : text.slice(0, beforeCutWord(text, 0, maxBytes));
}

function onOneLine(text: string): string {
  return text.replace(/[\t-\r ]+/g, ' ');
}
