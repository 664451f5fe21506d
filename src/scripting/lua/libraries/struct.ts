import { type Arguments, checkRoom, longAt, numberAt, stringAt } from '../arguments.ts';
import { argumentError, libraryError } from '../errors.ts';
import { spend, TextBuilder } from '../meter.ts';
import { truncate } from '../number-text.ts';
import { asNumber, untilNul, type Value } from '../values.ts';
import { decodeFloat, decodeInteger, Endian, encodeFloat, encodeInteger } from './binary.ts';
import type { Library } from './library.ts';

const FIXED_SIZES = new Map(Object.entries({ b: 1, B: 1, h: 2, H: 2, l: 8, L: 8, T: 8, f: 4, d: 8, x: 1, s: 0 }));
const INT_BYTES = 4;
const MAX_INTEGER_BYTES = 32;
const MAX_ALIGNMENT = 8;
const MAX_COUNT = 2 ** 31 - 1;

interface Item {
  /** The option's letter. */
  readonly type: string;
  readonly sizeBytes: number;
  readonly endian: Endian;
  readonly alignment: number;
}

function countOf(digits: string, fallback: number): number {
  if (Number(digits) > MAX_COUNT) throw libraryError('integral size overflow');
  return digits === '' ? fallback : Number(digits);
}

function sizeOf(type: string, digits: string): number | undefined {
  if (type === 'c') return countOf(digits, 1);
  if (type !== 'i' && type !== 'I') return FIXED_SIZES.get(type);
  const sizeBytes = countOf(digits, INT_BYTES);
  if (sizeBytes <= MAX_INTEGER_BYTES) return sizeBytes;
  throw libraryError(`integral size ${sizeBytes} is larger than limit of ${MAX_INTEGER_BYTES}`);
}

/**
 * The items of a format, each with the byte order and alignment that the options before it have set. `screen` sees
 * every option that is no item, and returns true to have it ignored.
 */
function* itemsOf(format: string, screen?: (type: string) => unknown): Generator<Item> {
  let endian = Endian.Little;
  let maxAlignment = 1;
  for (const [option] of untilNul(format).matchAll(/[ciI!]\d*|./gs)) {
    spend(1);
    const [type, digits] = [option[0], option.slice(1)];
    const sizeBytes = sizeOf(type, digits);
    if (sizeBytes !== undefined) {
      yield { type, sizeBytes, endian, alignment: type === 'c' ? 1 : Math.min(sizeBytes || 1, maxAlignment) };
      continue;
    }
    if (screen?.(type) || type === ' ') continue;
    if (type === '<' || type === '>') {
      endian = type === '<' ? Endian.Little : Endian.Big;
    } else if (type === '!') {
      maxAlignment = countOf(digits, MAX_ALIGNMENT);
      const isPowerOfTwo = maxAlignment > 0 && (maxAlignment & (maxAlignment - 1)) === 0;
      if (!isPowerOfTwo) throw libraryError(`alignment ${maxAlignment} is not a power of 2`);
    } else {
      throw argumentError(1, `invalid format option '${type}'`);
    }
  }
}

function paddingBefore({ alignment }: Item, offset: number): number {
  return (alignment - (offset & (alignment - 1))) & (alignment - 1);
}

function packItem({ type, sizeBytes, endian }: Item, args: Arguments, position: number): string {
  if (type === 'f' || type === 'd') return encodeFloat(numberAt(args, position), sizeBytes, endian);
  if (type !== 'c' && type !== 's') return encodeInteger(numberAt(args, position), sizeBytes, endian);
  const text = stringAt(args, position);
  if (text.length < sizeBytes) throw argumentError(position + 1, 'string too short');
  return type === 's' ? `${text}\0` : text.slice(0, sizeBytes || undefined);
}

function pack(...given: Arguments): string {
  const output = new TextBuilder();
  const format = stringAt(given, 1);
  // Redis reports a missing value as nil.
  const args = [...given, undefined];
  let position = 2;
  let offset = 0;
  for (const item of itemsOf(format)) {
    const bytes =
      '\0'.repeat(paddingBefore(item, offset)) + (item.type === 'x' ? '\0' : packItem(item, args, position++));
    output.add(bytes);
    offset += bytes.length;
  }
  return output.finish();
}

/** The size of `c0`, which is the value read before it. */
function takeSize(values: Value[]): number {
  const size = asNumber(values.pop());
  if (size === undefined) throw libraryError("format 'c0' needs a previous size");
  return truncate(size);
}

function unpack(...args: Arguments): Value[] {
  const [format, data] = [stringAt(args, 1), stringAt(args, 2)];
  let at = longAt(args, 3, 1) - 1;
  if (at === -1) throw argumentError(3, 'offset must be 1 or greater');
  const values: Value[] = [];
  const checkAvailable = (sizeBytes: number): void => {
    if (at < 0 || sizeBytes < 0 || at + sizeBytes > data.length) throw argumentError(2, 'data string too short');
  };
  for (const item of itemsOf(format, () => checkAvailable(0))) {
    const { type, endian } = item;
    at += paddingBefore(item, at);
    checkAvailable(item.sizeBytes);
    checkRoom(values.length + args.length + 2, 'too many results');
    let { sizeBytes } = item;
    if (type === 's') {
      sizeBytes = data.indexOf('\0', at) + 1 - at;
      if (sizeBytes <= 0) throw libraryError('unfinished string in data');
      values.push(data.slice(at, at + sizeBytes - 1));
    } else if (type === 'c') {
      sizeBytes ||= takeSize(values);
      checkAvailable(sizeBytes);
      values.push(data.slice(at, at + sizeBytes));
    } else if (type === 'f' || type === 'd') {
      values.push(decodeFloat(data, at, sizeBytes, endian));
    } else if (type !== 'x') {
      values.push(decodeInteger(data, at, sizeBytes, endian, type >= 'a'));
    }
    at += sizeBytes;
  }
  return [...values, at + 1];
}

function size(...args: Arguments): number {
  let offset = 0;
  for (const item of itemsOf(stringAt(args, 1), (type) => /[a-z\d]/i.test(type))) {
    if (item.type === 's') throw argumentError(1, "option 's' has no fixed size");
    if (item.type === 'c' && item.sizeBytes === 0) throw argumentError(1, "option 'c0' has no fixed size");
    offset += paddingBefore(item, offset) + item.sizeBytes;
  }
  return offset;
}

export const structLibrary: Library = { pack, unpack, size };
