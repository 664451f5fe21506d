/** Reads the arguments of the commands that search an area, all into one form. */

import type { Slice } from '../../../../bytes/slice.ts';
import type { Args } from '../../../../core/command/args.ts';
import { CommandError } from '../../../../core/command/errors.ts';
import { type Found, flag, Options, parsed, position } from '../../../../core/command/options.ts';
import { type Point, pointOfScore } from '../../geo/geohash.ts';
import { polygon } from '../../geo/polygon.ts';
import { circle, type Shape } from '../../geo/sphere.ts';
import type { SortedSetValue } from '../../sorted-set-value.ts';
import { readBox, readCircle, readCorners, readPoint } from './measures.ts';

const NO_SUCH_MEMBER = new CommandError('ERR could not decode requested zset member');
const BAD_COUNT = new CommandError('ERR COUNT must be > 0');
const ANY_WITHOUT_COUNT = new CommandError('ERR the ANY argument requires COUNT argument');

/** With no set to search, the area does not matter. */
const ANYWHERE: Point = { longitude: 0, latitude: 0 };
const ANY_SHAPE = circle(0, 1);

/** For options of which the later one wins. */
const positionOfFlag = parsed((_, at) => at, { valueCount: 0 });

const RESULT_TABLE = {
  withdist: flag(),
  withhash: flag(),
  withcoord: flag(),
  any: flag(),
  asc: positionOfFlag,
  desc: positionOfFlag,
  count: parsed((args, at) => {
    const count = args.integer(at);
    if (count < 1) throw BAD_COUNT;
    return count;
  }),
};
export type ResultOptions = Found<typeof RESULT_TABLE>;

export interface Destination {
  readonly key: Slice;
  readonly holdsDistances: boolean;
  readonly event: string;
}

export interface Query {
  readonly center: Point;
  readonly shape: Shape;
  readonly options: ResultOptions;
  readonly destination: Destination | undefined;
}

export type QueryReader = (args: Args, set: SortedSetValue | undefined) => Query;

function locate(set: SortedSetValue | undefined, member: Slice): Point {
  if (set === undefined) return ANYWHERE;
  const score = set.scoreOf(member);
  if (score === undefined) throw NO_SUCH_MEMBER;
  return pointOfScore(score);
}

function refuseDetails({ withdist, withhash, withcoord }: ResultOptions, subject: string): void {
  if (withdist || withhash || withcoord) {
    throw new CommandError(`ERR ${subject} is not compatible with WITHDIST, WITHHASH and WITHCOORD options`);
  }
}

function checked(query: Query): Query {
  if (query.options.any && query.options.count === undefined) throw ANY_WITHOUT_COUNT;
  return query;
}

/** For GEORADIUS and GEORADIUSBYMEMBER. */
export function radiusReader(isByMember: boolean, mayStore: boolean): QueryReader {
  const storing = { store: position(), storedist: position() };
  const reader = new Options({ ...RESULT_TABLE, ...(mayStore ? storing : {}) } as typeof RESULT_TABLE & typeof storing);
  const radiusAt = isByMember ? 3 : 4;
  return (args, set) => {
    const center = isByMember ? locate(set, args.bytes(2)) : readPoint(args, 2);
    const shape = isByMember && set === undefined ? ANY_SHAPE : readCircle(args, radiusAt);
    const options = reader.read(args, radiusAt + 2);
    const keyAt = Math.max(options.store ?? 0, options.storedist ?? 0);
    if (keyAt === 0) return checked({ center, shape, options, destination: undefined });
    refuseDetails(options, 'STORE option in GEORADIUS');
    const destination = {
      key: args.bytes(keyAt),
      holdsDistances: keyAt === options.storedist,
      event: 'georadiusstore',
    };
    return checked({ center, shape, options, destination });
  };
}

/** For GEOSEARCH and GEOSEARCHSTORE. */
export function searchReader(isStore: boolean): QueryReader {
  // FROMMEMBER looks its member up as soon as it is met, so that errors come in the order of the arguments.
  let searched: SortedSetValue | undefined;
  const table = {
    ...RESULT_TABLE,
    frommember: parsed((args, at) => locate(searched, args.bytes(at)), { groups: ['center'] }),
    fromlonlat: parsed(readPoint, { groups: ['center'], valueCount: 2 }),
    byradius: parsed(readCircle, { groups: ['shape'], valueCount: 2 }),
    bybox: parsed(readBox, { groups: ['shape'], valueCount: 3 }),
    bypolygon: parsed((args, at) => polygon(readCorners(args, at)), { groups: ['center', 'shape'], listWidth: 2 }),
  };
  const storing = { storedist: flag() };
  const reader = new Options({ ...table, ...(isStore ? storing : {}) } as typeof table & typeof storing);
  const readOptions = (args: Args, set: SortedSetValue | undefined) => {
    searched = set;
    try {
      return reader.read(args, isStore ? 3 : 2);
    } finally {
      searched = undefined;
    }
  };
  return (args, set) => {
    const options = readOptions(args, set);
    if (isStore) refuseDetails(options, 'GEOSEARCHSTORE');
    const center = options.frommember ?? options.fromlonlat ?? options.bypolygon?.center;
    const shape = options.byradius ?? options.bybox ?? options.bypolygon?.shape;
    if (center === undefined || shape === undefined) {
      const choice = center === undefined ? 'FROMMEMBER or FROMLONLAT' : 'BYRADIUS and BYBOX';
      throw new CommandError(`ERR exactly one of ${choice} can be specified for ${args.text(0)}`);
    }
    const destination = { key: args.bytes(1), holdsDistances: options.storedist ?? false, event: 'geosearchstore' };
    return checked({ center, shape, options, destination: isStore ? destination : undefined });
  };
}
