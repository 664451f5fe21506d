/** Coordinates and distances, as the geo commands read and write them. */

import type { Args } from '../../../../core/command/args.ts';
import { CommandError } from '../../../../core/command/errors.ts';
import type { Reply } from '../../../../core/command/reply.ts';
import { formatFixed, printFixed } from '../../../../numbers/double.ts';
import { LATITUDES, LONGITUDES, type Point } from '../../geo/geohash.ts';
import { box, circle, type Shape } from '../../geo/sphere.ts';

const BAD_UNIT = new CommandError('ERR unsupported unit provided. please use M, KM, FT, MI');
const BAD_RADIUS = new CommandError('ERR need numeric radius');
const BAD_WIDTH = new CommandError('ERR need numeric width');
const BAD_HEIGHT = new CommandError('ERR need numeric height');
const BAD_CORNER_COUNT = new CommandError('ERR invalid number of vertices');
const TOO_FEW_CORNERS = new CommandError('ERR GEOSEARCH BYPOLYGON must have at least 3 vertices');
const NEGATIVE_RADIUS = new CommandError('ERR radius cannot be negative');
const NEGATIVE_SIDE = new CommandError('ERR height or width cannot be negative');

const UNITS = [
  { name: 'm', meters: 1 },
  { name: 'km', meters: 1000 },
  { name: 'ft', meters: 0.3048 },
  { name: 'mi', meters: 1609.34 },
];
export const UNIT_SYNTAX = 'M | KM | FT | MI';
const ECHOED_DECIMALS = 6;
const DISTANCE_DECIMALS = 4;
const DISTANCE_SCALE = 10 ** DISTANCE_DECIMALS;

export function readPoint(args: Args, at: number): Point {
  const longitude = args.double(at);
  const latitude = args.double(at + 1);
  if (LONGITUDES.contains(longitude) && LATITUDES.contains(latitude)) return { longitude, latitude };
  const pair = [longitude, latitude].map((degrees) => formatFixed(degrees, ECHOED_DECIMALS));
  throw new CommandError(`ERR invalid longitude,latitude pair ${pair.join(',')}`);
}

export function readUnitMeters(args: Args, at: number): number {
  for (const { name, meters } of UNITS) if (args.is(at, name)) return meters;
  throw BAD_UNIT;
}

export function readCircle(args: Args, at: number): Shape {
  const radius = args.double(at, BAD_RADIUS);
  if (radius < 0) throw NEGATIVE_RADIUS;
  return circle(radius, readUnitMeters(args, at + 1));
}

export function readBox(args: Args, at: number): Shape {
  const width = args.double(at, BAD_WIDTH);
  const height = args.double(at + 1, BAD_HEIGHT);
  if (width < 0 || height < 0) throw NEGATIVE_SIDE;
  return box(width, height, readUnitMeters(args, at + 2));
}

export function replyWithPoint(reply: Reply, { longitude, latitude }: Point): void {
  reply.array(2);
  reply.double(longitude);
  reply.double(latitude);
}

/** Redis scales a distance first and then rounds it, with a tie going to the even number. */
export function replyWithDistance(reply: Reply, distance: number): void {
  const scaled = distance * DISTANCE_SCALE;
  const nearest = Math.round(scaled);
  const rounded = nearest - scaled === 0.5 && nearest % 2 === 1 ? nearest - 1 : nearest;
  reply.bulk(printFixed(rounded / DISTANCE_SCALE, DISTANCE_DECIMALS));
}

/** Reads a count of corners, and the corners. */
export function readCorners(args: Args, at: number): Point[] {
  const length = args.integer(at, BAD_CORNER_COUNT);
  if (length < 3 || at + 2 * length >= args.count) throw TOO_FEW_CORNERS;
  return Array.from({ length }, (_, index) => readPoint(args, at + 1 + 2 * index));
}
