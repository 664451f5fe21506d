import { checkLoadedBytes } from '../documents/sizes.ts';
import { isList, type Value } from '../expressions/values.ts';

/** No byte has this code, so it cannot be mistaken for a part of a string. */
const MARK = '\u0100';

/** A key for a Map that equal values share. The number 1 and the string "1" are different. */
export function identityOf(value: Value): unknown {
  return isList(value) ? identityOfAll(value) : value;
}

export function identityOfAll(values: readonly Value[]): string {
  let identity = '';
  for (const value of values) {
    const text = isList(value) ? identityOfAll(value) : String(value);
    checkLoadedBytes(identity.length + text.length);
    identity += `${MARK}${typeof value === 'string' ? text.length : `-${text.length}`}:${text}`;
  }
  return identity;
}
