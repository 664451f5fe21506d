/** Where a command's keys are, in the terms of COMMAND INFO. ACLs, tracking and cluster routing all read these. */
import { parseInt64 } from '../../numbers/int64.ts';
import type { Args } from './args.ts';

export type KeyFlag =
  'RO' | 'RW' | 'OW' | 'RM' | 'access' | 'update' | 'insert' | 'delete' | 'not_key' | 'incomplete' | 'variable_flags';

export type KeySearch =
  | { readonly type: 'index'; readonly index: number }
  /** The keys follow a keyword, which is sought from `startFrom` on; backwards from the end if that is negative. */
  | { readonly type: 'keyword'; readonly keyword: string; readonly startFrom: number }
  | { readonly type: 'unknown' };

export type KeyExtent =
  /** `lastKey` counts from the first key or, if negative, from the end. A `limit` of n takes 1/n of the arguments. */
  | { readonly type: 'range'; readonly lastKey: number; readonly step: number; readonly limit: number }
  /** An argument says how many keys follow it, `step` arguments apart; by default 1. */
  | { readonly type: 'keynum'; readonly step?: number }
  | { readonly type: 'unknown' };

export interface KeySpec {
  readonly notes?: string;
  readonly flags: readonly KeyFlag[];
  readonly search: KeySearch;
  readonly extent: KeyExtent;
}

export interface KeyPosition {
  readonly index: number;
  readonly flags: readonly KeyFlag[];
}

const ONE_KEY: KeyExtent = { type: 'range', lastKey: 0, step: 1, limit: 0 };

export function keyAt(index: number, ...flags: KeyFlag[]): KeySpec {
  return { flags, search: { type: 'index', index }, extent: ONE_KEY };
}

/** The keys of a command that has one, as its first argument. */
export function firstKey(...flags: KeyFlag[]): KeySpec[] {
  return [keyAt(1, ...flags)];
}

/** Keys from `index` up to `lastKey`, which by default is the last argument. */
export function keysFrom(index: number, { lastKey = -1, step = 1 }, ...flags: KeyFlag[]): KeySpec {
  return { flags, search: { type: 'index', index }, extent: { type: 'range', lastKey, step, limit: 0 } };
}

/** A count at `index`, and then so many keys. */
export function countedKeys(index: number, ...flags: KeyFlag[]): KeySpec {
  return { flags, search: { type: 'index', index }, extent: { type: 'keynum' } };
}

/** By default one key, after a keyword in upper case. */
export function keysAfter(keyword: string, { startFrom = 1, lastKey = 0, limit = 0 }, ...flags: KeyFlag[]): KeySpec {
  return { flags, search: { type: 'keyword', keyword, startFrom }, extent: { type: 'range', lastKey, step: 1, limit } };
}

/** Keys that only the command's own `findKeys` can find. */
export function unknownKeys(...flags: KeyFlag[]): KeySpec {
  return { flags, search: { type: 'unknown' }, extent: { type: 'unknown' } };
}

function findStart(search: KeySearch, args: Args): number | undefined {
  if (search.type !== 'keyword') return search.type === 'index' ? search.index : undefined;
  const keyword = search.keyword.toLowerCase();
  const step = search.startFrom > 0 ? 1 : -1;
  for (let at = step > 0 ? search.startFrom : args.count + search.startFrom; at >= 1 && at < args.count; at += step) {
    if (args.is(at, keyword) && at + 1 < args.count) return at + 1;
  }
  return undefined;
}

/** Returns undefined when the arguments do not fit the specs. */
export function findKeysBySpecs(specs: readonly KeySpec[], args: Args): KeyPosition[] | undefined {
  const positions: KeyPosition[] = [];
  for (const { search, extent, flags } of specs) {
    let first = findStart(search, args);
    if (first === undefined || extent.type === 'unknown') continue;
    const step = extent.step ?? 1;
    let last: number;
    if (extent.type === 'keynum') {
      const count = first < args.count ? parseInt64(args.bytes(first)) : undefined;
      if (count === undefined || count < 0) return undefined;
      last = ++first + (Number(count) - 1) * step;
    } else if (extent.lastKey >= 0) {
      last = first + extent.lastKey;
    } else {
      last = extent.lastKey + (extent.limit ? first + Math.floor((args.count - first) / extent.limit) : args.count);
    }
    if (last >= args.count) return undefined;
    for (let index = first; index <= last; index += step) positions.push({ index, flags });
  }
  return positions;
}
