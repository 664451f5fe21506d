/** The hash functions of Lua 5.1. */
import { chargeReading } from './meter.ts';
import type { Value } from './values.ts';

/** Hashing a byte takes as long as scanning so many. */
const HASHING_COST = 4;

export function hashString(text: string): number {
  let hash = text.length;
  chargeReading(hash * HASHING_COST);
  for (let index = text.length - 1; index >= 0; index--) hash ^= (hash << 5) + (hash >>> 2) + text.charCodeAt(index);
  return hash;
}

const doubleBits = new Float64Array(1);
const doubleWords = new Int32Array(doubleBits.buffer);
const identities = new WeakMap<object, number>();
let lastIdentity = 0;

/** A number that stands in for the address of a table, function or coroutine. A table has a field for it. */
export function identityOf(object: object): number {
  if ('identity' in object) {
    object.identity ||= ++lastIdentity;
    return object.identity as number;
  }
  if (!identities.has(object)) identities.set(object, ++lastIdentity);
  return identities.get(object) as number;
}

export function hashOf(key: Value): number {
  if (typeof key === 'string') return hashString(key);
  if (typeof key === 'number') {
    doubleBits[0] = key;
    return key === 0 ? 0 : (doubleWords[0] + doubleWords[1]) | 0;
  }
  return key && key !== true ? identityOf(key) | 0 : Number(key === true);
}
