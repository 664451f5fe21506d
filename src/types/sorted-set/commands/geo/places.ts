/** The commands that add places to a sorted set and read them back by name. */

import type { Slice } from '../../../../bytes/slice.ts';
import type { Call } from '../../../../core/command/call.ts';
import { type Declaration, Flag } from '../../../../core/command/command.ts';
import { SYNTAX_ERROR } from '../../../../core/command/errors.ts';
import { firstKey } from '../../../../core/command/key-specs.ts';
import { flag, Options } from '../../../../core/command/options.ts';
import { geohashOf, type Point, pointOfScore, scoreOfPoint } from '../../geo/geohash.ts';
import { metersBetween } from '../../geo/sphere.ts';
import { SortedSetValue } from '../../sorted-set-value.ts';
import { addMembers } from '../members.ts';
import { readPoint, readUnitMeters, replyWithDistance, replyWithPoint, UNIT_SYNTAX } from './measures.ts';

const CONDITION = { groups: ['condition'] };
const GEOADD_OPTIONS = new Options({ nx: flag(CONDITION), xx: flag(CONDITION), ch: flag() });
/** Longitude, latitude and member. */
const PLACE_WORDS = 3;
const READING = { flags: Flag.Readonly | Flag.Brief, keys: firstKey('RO', 'access'), since: '3.2.0' };

function add(call: Call): void {
  const { args } = call;
  const options = GEOADD_OPTIONS.readLeading(args, 2);
  const first = GEOADD_OPTIONS.end;
  if (first === args.count || (args.count - first) % PLACE_WORDS !== 0) throw SYNTAX_ERROR;
  const scores: number[] = [];
  for (let at = first; at < args.count; at += PLACE_WORDS) scores.push(scoreOfPoint(readPoint(args, at)));
  const firstMember = first + PLACE_WORDS - 1;
  if (addMembers(call, options, scores, firstMember, PLACE_WORDS) > 0 && call.isPropagating) {
    const pairs = scores.flatMap((score, index) => [score, args.bytes(firstMember + index * PLACE_WORDS)]);
    call.propagate(['ZADD', ...args.range(1, first), ...pairs]);
  }
}

function findPoint(set: SortedSetValue | undefined, member: Slice): Point | undefined {
  const score = set?.scoreOf(member);
  return score === undefined ? undefined : pointOfScore(score);
}

/** The places of all the members that a command names. */
function findPoints({ db, args }: Call): (Point | undefined)[] {
  const set = db.read(args.bytes(1), SortedSetValue);
  const points: (Point | undefined)[] = [];
  for (let at = 2; at < args.count; at++) points.push(findPoint(set, args.bytes(at)));
  return points;
}

export const placeCommands: Declaration[] = [
  {
    name: 'geoadd',
    arity: -5,
    flags: Flag.Write | Flag.DenyOom | Flag.Brief,
    keys: firstKey('RW', 'update'),
    since: '3.2.0',
    syntax: 'key [NX | XX] [CH] longitude latitude member [longitude latitude member ...]',
    summary: 'Adds members to a sorted set with scores that stand for places, or moves them.',
    run: add,
  },
  {
    ...READING,
    name: 'geopos',
    arity: -2,
    syntax: 'key [member [member ...]]',
    summary: 'Gives the longitude and latitude of members.',
    run(call) {
      const points = findPoints(call);
      call.reply.array(points.length);
      for (const point of points) {
        if (point !== undefined) replyWithPoint(call.reply, point);
        else call.reply.nullArray();
      }
    },
  },
  {
    ...READING,
    name: 'geohash',
    arity: -2,
    syntax: 'key [member [member ...]]',
    summary: 'Gives the places of members as standard geohashes.',
    run(call) {
      const points = findPoints(call);
      call.reply.array(points.length);
      for (const point of points) call.reply.bulkOrNull(point && geohashOf(point));
    },
  },
  {
    ...READING,
    name: 'geodist',
    arity: -4,
    syntax: `key member1 member2 [${UNIT_SYNTAX}]`,
    summary: 'Gives the distance between two members.',
    run({ db, args, reply }) {
      if (args.count > 5) throw SYNTAX_ERROR;
      const unitMeters = args.count === 5 ? readUnitMeters(args, 4) : 1;
      const set = db.read(args.bytes(1), SortedSetValue);
      const from = findPoint(set, args.bytes(2));
      const to = from && findPoint(set, args.bytes(3));
      if (from !== undefined && to !== undefined) replyWithDistance(reply, metersBetween(from, to) / unitMeters);
      else reply.null();
    },
  },
];
