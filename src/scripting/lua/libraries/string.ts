import { type Arguments, checkRoom, functionAt, intAt, stringAt } from '../arguments.ts';
import { argumentError } from '../errors.ts';
import { charge, chargeString, materialize } from '../meter.ts';
import type { Results } from '../values.ts';
import { format } from './format.ts';
import type { Library } from './library.ts';
import { find, gmatch, gsub, match, offsetAt } from './searching.ts';

/** How precompiled code begins. Nothing can load such code, so `string.dump` gives no more than this. */
const BYTECODE_SIGNATURE = '\x1bLuaQ\0';
const ABOVE_ASCII = /[\x80-\xff]/;

/** The first argument, for a function that makes a copy of it. */
function subjectOf(args: Arguments): string {
  const text = stringAt(args, 1);
  charge(text.length);
  return text;
}

function sub(...args: Arguments): string {
  const text = stringAt(args, 1);
  const start = Math.max(offsetAt(args, 2, text.length), 1) - 1;
  return text.slice(start, offsetAt(args, 3, text.length, -1));
}

function byte(...args: Arguments): Results {
  const text = stringAt(args, 1);
  const from = offsetAt(args, 2, text.length, 1);
  const end = Math.min(offsetAt(args, 3, text.length, from), text.length);
  const start = Math.max(from, 1) - 1;
  if (end - start === 1) return text.charCodeAt(start);
  checkRoom(end - start + args.length, 'string slice too long');
  return Array.from({ length: end - start }, (_, index) => text.charCodeAt(start + index));
}

function char(...args: Arguments): string {
  let text = '';
  for (let position = 1; position <= args.length; position++) {
    const code = intAt(args, position);
    if (code < 0 || code > 0xff) throw argumentError(position, 'invalid value');
    text += String.fromCharCode(code);
  }
  return text;
}

function rep(...args: Arguments): string {
  const text = stringAt(args, 1);
  const count = Math.max(intAt(args, 2), 0);
  chargeString(text.length * count);
  return materialize(text.repeat(count));
}

function lower(...args: Arguments): string {
  const text = subjectOf(args);
  return ABOVE_ASCII.test(text) ? shiftLetters(text, 'A', 'a') : text.toLowerCase();
}

function upper(...args: Arguments): string {
  const text = subjectOf(args);
  return ABOVE_ASCII.test(text) ? shiftLetters(text, 'a', 'A') : text.toUpperCase();
}

/** Changes the case of ASCII letters alone, from the alphabet that starts at `from` to the one at `to`. */
function shiftLetters(text: string, from: string, to: string): string {
  const bytes = Buffer.from(text, 'latin1');
  const [first, shift] = [from.charCodeAt(0), to.charCodeAt(0) - from.charCodeAt(0)];
  for (let at = 0; at < bytes.length; at++) if (bytes[at] >= first && bytes[at] < first + 26) bytes[at] += shift;
  return bytes.toString('latin1');
}

export const stringLibrary: Library = {
  ...{ sub, byte, char, rep, lower, upper, format, find, match, gmatch, gsub, gfind: gmatch },
  len: (...args) => stringAt(args, 1).length,
  reverse: (...args) => Buffer.from(subjectOf(args), 'latin1').reverse().toString('latin1'),
  dump(...args) {
    functionAt(args, 1);
    return BYTECODE_SIGNATURE;
  },
};
