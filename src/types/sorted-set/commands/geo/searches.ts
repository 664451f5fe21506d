/** The commands that find the members inside a circle, a box or a polygon. */

import type { Args } from '../../../../core/command/args.ts';
import type { Call } from '../../../../core/command/call.ts';
import { type Declaration, Flag } from '../../../../core/command/command.ts';
import { firstKey, type KeyPosition, keyAt, keysAfter } from '../../../../core/command/key-specs.ts';
import type { Reply } from '../../../../core/command/reply.ts';
import { FEW_WANTED, selectFirst } from '../../../../core/common/select-first.ts';
import { sortBy } from '../../../../core/common/sort-by.ts';
import { ROUNDED_TRIGONOMETRY } from '../../../../numbers/trigonometry.ts';
import { pointOfScore } from '../../geo/geohash.ts';
import { type Hit, search } from '../../geo/search.ts';
import { metersBetween } from '../../geo/sphere.ts';
import { SortedSetValue } from '../../sorted-set-value.ts';
import { replyWithDistance, replyWithPoint, UNIT_SYNTAX } from './measures.ts';
import { type Destination, type Query, type QueryReader, radiusReader, searchReader } from './queries.ts';

function findHits(set: SortedSetValue, { center, shape, options }: Query): Hit[] {
  const { any, asc = 0, desc = 0, count = Number.POSITIVE_INFINITY } = options;
  const hits = search(set, center, shape, any ? count : Number.POSITIVE_INFINITY);
  if (asc === 0 && desc === 0 && (options.count === undefined || any)) return hits;
  const sign = desc > asc ? -1 : 1;
  if (count > FEW_WANTED) return sortBy(hits, ({ meters }) => sign * meters).slice(0, count);
  return selectFirst(hits.length, (a, b) => sign * (hits[a].meters - hits[b].meters), count).map(
    (index) => hits[index],
  );
}

function replyWithHits(reply: Reply, hits: readonly Hit[], { shape, options }: Query): void {
  const { withdist, withhash, withcoord } = options;
  const detailCount = (withdist ? 1 : 0) + (withhash ? 1 : 0) + (withcoord ? 1 : 0);
  reply.array(hits.length);
  for (const { member, score, meters } of hits) {
    if (detailCount > 0) reply.array(1 + detailCount);
    reply.bulk(member);
    if (withdist) replyWithDistance(reply, meters / shape.unitMeters);
    if (withhash) reply.integer(Math.trunc(score));
    if (withcoord) replyWithPoint(reply, pointOfScore(score));
  }
}

function storeHits(
  { db, reply }: Call,
  hits: readonly Hit[],
  { center, shape }: Query,
  destination: Destination,
): void {
  // A stored distance shows all its digits, and a replica that runs this command must come to the same ones.
  const distanceOf = (score: number): number =>
    metersBetween(center, pointOfScore(score), ROUNDED_TRIGONOMETRY) / shape.unitMeters;
  const result = SortedSetValue.draft(db, destination.key, (members) => {
    for (const { member, score } of hits)
      members.add(member, destination.holdsDistances ? distanceOf(score) || 0 : score);
  });
  db.install(result, destination.event, hits.length);
  reply.integer(hits.length);
}

function searching(sourceAt: number, readQuery: QueryReader): (call: Call) => void {
  return (call) => {
    const set = call.db.read(call.args.bytes(sourceAt), SortedSetValue);
    const query = readQuery(call.args, set);
    const hits = set !== undefined ? findHits(set, query) : [];
    if (query.destination !== undefined) storeHits(call, hits, query, query.destination);
    else replyWithHits(call.reply, hits, query);
  };
}

const SOURCE = keyAt(1, 'RO', 'access');
const OVERWRITTEN = ['OW', 'update'] as const;

/** Of several destinations, the last is the one that is written, and so the one that an ACL must be asked about. */
function findRadiusKeys(args: Args, optionsAt: number): KeyPosition[] {
  const positions: KeyPosition[] = [{ index: 1, flags: SOURCE.flags }];
  for (let at = optionsAt; at + 1 < args.count; at++) {
    if (args.is(at, 'store') || args.is(at, 'storedist')) positions[1] = { index: ++at, flags: OVERWRITTEN };
  }
  return positions;
}

const DETAILS = '[WITHCOORD] [WITHDIST] [WITHHASH]';
const ORDER = '[ASC | DESC] [COUNT count [ANY]]';
const CENTER = '<FROMMEMBER member | FROMLONLAT longitude latitude>';
const SHAPE = `<BYRADIUS radius <${UNIT_SYNTAX}> | BYBOX width height <${UNIT_SYNTAX}>>`;
const AREA = `<${CENTER} ${SHAPE} | BYPOLYGON count longitude latitude [longitude latitude ...]>`;

function radiusCommands(name: string, isByMember: boolean): Declaration[] {
  const optionsAt = isByMember ? 5 : 6;
  const syntax = `key ${isByMember ? 'member' : 'longitude latitude'} radius <${UNIT_SYNTAX}> ${DETAILS} ${ORDER}`;
  const what = `the members within a distance of ${isByMember ? 'a member' : 'a place'}`;
  const destinations = ['STORE', 'STOREDIST'].map((word) => keysAfter(word, { startFrom: optionsAt }, ...OVERWRITTEN));
  return [
    {
      name,
      arity: -optionsAt,
      flags: Flag.Write | Flag.DenyOom,
      keys: [SOURCE, ...destinations],
      since: '3.2.0',
      syntax: `${syntax} [STORE key | STOREDIST key]`,
      summary: `Gives or stores ${what}.`,
      findKeys: (args) => findRadiusKeys(args, optionsAt),
      run: searching(1, radiusReader(isByMember, true)),
    },
    {
      name: `${name}_ro`,
      arity: -optionsAt,
      flags: Flag.Readonly,
      keys: [SOURCE],
      since: '3.2.10',
      syntax,
      summary: `Gives ${what}.`,
      run: searching(1, radiusReader(isByMember, false)),
    },
  ];
}

export const searchCommands: Declaration[] = [
  ...radiusCommands('georadius', false),
  ...radiusCommands('georadiusbymember', true),
  {
    name: 'geosearch',
    arity: -7,
    flags: Flag.Readonly,
    keys: firstKey('RO', 'access'),
    since: '6.2.0',
    syntax: `key ${AREA} ${ORDER} ${DETAILS}`,
    summary: 'Gives the members inside a circle, a box or a polygon.',
    run: searching(1, searchReader(false)),
  },
  {
    name: 'geosearchstore',
    arity: -8,
    flags: Flag.Write | Flag.DenyOom,
    keys: [keyAt(1, ...OVERWRITTEN), keyAt(2, 'RO', 'access')],
    since: '6.2.0',
    syntax: `destination source ${AREA} ${ORDER} [STOREDIST]`,
    summary: 'Stores the members inside a circle, a box or a polygon, with their places or their distances as scores.',
    run: searching(2, searchReader(true)),
  },
];
