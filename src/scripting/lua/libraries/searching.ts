/** The functions of the string library that take a pattern. */
import { type Arguments, intAt, longAt, stringAt } from '../arguments.ts';
import { callBack } from '../calls.ts';
import { argumentError, libraryError } from '../errors.ts';
import { chargeReading, TextBuilder } from '../meter.ts';
import { index } from '../operators.ts';
import { Table } from '../table.ts';
import { asString, isTruthy, type LuaFunction, NOTHING, type Results, typeName, type Value } from '../values.ts';
import { Matcher } from './matcher.ts';

const HAS_SPECIALS = /^[^\0]*?[$%(*+\-.?[^]/;
/** V8 finds a longer needle in quadratic time at worst, and cannot be interrupted. */
const NATIVE_NEEDLE_LENGTH = 200;

/** A position that counts from 1, or back from the end if it is negative. */
export function offsetAt(args: Arguments, position: number, length: number, fallback?: number): number {
  const offset = longAt(args, position, fallback);
  return offset < 0 ? Math.max(offset + length + 1, 0) : offset;
}

function startOfSearch(args: Arguments, text: string): number {
  return Math.min(Math.max(offsetAt(args, 3, text.length, 1) - 1, 0), text.length);
}

function findPlain(text: string, needle: string, from: number): Results {
  const head = needle.slice(0, NATIVE_NEEDLE_LENGTH);
  for (let start = from; ; ) {
    const at = text.indexOf(head, start);
    chargeReading((at < 0 ? text.length : at) - start + needle.length);
    if (at < 0) return undefined;
    if (text.startsWith(needle, at)) return [at + 1, at + needle.length];
    start = at + 1;
  }
}

export function find(...args: Arguments): Results {
  const [text, pattern] = [stringAt(args, 1), stringAt(args, 2)];
  const from = startOfSearch(args, text);
  if (isTruthy(args[3]) || !HAS_SPECIALS.test(pattern)) return findPlain(text, pattern, from);
  const matcher = new Matcher(text, pattern);
  if (!matcher.search(from)) return undefined;
  return [matcher.start + 1, matcher.end, ...(matcher.captureCount > 0 ? matcher.captures() : NOTHING)];
}

export function match(...args: Arguments): Results {
  const text = stringAt(args, 1);
  const matcher = new Matcher(text, stringAt(args, 2));
  return matcher.search(startOfSearch(args, text)) ? matcher.captures() : undefined;
}

/** An empty match moves the search on by a byte. */
function resumeAfter({ start, end }: Matcher): number {
  return end === start ? end + 1 : end;
}

export function gmatch(...args: Arguments): LuaFunction {
  const matcher = new Matcher(stringAt(args, 1), stringAt(args, 2), false);
  let from = 0;
  return () => {
    if (!matcher.search(from)) return NOTHING;
    from = resumeAfter(matcher);
    return matcher.captures();
  };
}

function addExpansion(template: string, matcher: Matcher, output: TextBuilder): void {
  let done = 0;
  chargeReading(template.length);
  for (let at = template.indexOf('%'); at >= 0; at = template.indexOf('%', done)) {
    const escaped = template[at + 1] ?? '\0';
    output.add(template.slice(done, at));
    if (escaped < '0' || escaped > '9') output.add(escaped);
    else output.add(escaped === '0' ? matcher.matched : (asString(matcher.capture(Number(escaped) - 1)) as string));
    done = at + 2;
  }
  output.add(template.slice(done));
}

function replacementFrom(source: Table | LuaFunction, matcher: Matcher): string {
  const value = source instanceof Table ? index(source, matcher.capture(0)) : callBack(source, ...matcher.captures());
  const text = isTruthy(value) ? asString(value) : matcher.matched;
  if (text === undefined) throw libraryError(`invalid replacement value (a ${typeName(value)})`);
  return text;
}

export function gsub(...args: Arguments): Value[] {
  const text = stringAt(args, 1);
  const matcher = new Matcher(text, stringAt(args, 2));
  const limit = Math.min(intAt(args, 4, text.length + 1), matcher.isAnchored ? 1 : Number.POSITIVE_INFINITY);
  const replacement = args[2] instanceof Table || typeof args[2] === 'function' ? args[2] : asString(args[2]);
  if (replacement === undefined) throw argumentError(3, 'string/function/table expected');
  const output = new TextBuilder();
  let count = 0;
  let copied = 0;
  for (let from = 0; count < limit && matcher.search(from); from = resumeAfter(matcher), count++) {
    output.add(text.slice(copied, matcher.start));
    if (typeof replacement === 'string') addExpansion(replacement, matcher, output);
    else output.add(replacementFrom(replacement, matcher));
    copied = matcher.end;
  }
  output.add(text.slice(copied));
  return [output.finish(), count];
}
