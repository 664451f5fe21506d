/** The functions whose arguments are all evaluated first. */
import { lowerCaseAscii } from '../../bytes/slice.ts';
import { CommandError } from '../../core/common/command-error.ts';
import type { Point } from '../../types/sorted-set/geo/geohash.ts';
import { metersBetween } from '../../types/sorted-set/geo/sphere.ts';
import { countOccurrences, format, split, substring } from './strings.ts';
import { dateAt, dayOfYear, formatTime } from './time-formatting.ts';
import { parseTime } from './time-parsing.ts';
import { toNumber, toText, type Value } from './values.ts';

interface Builtin {
  readonly least: number;
  readonly most: number;
  run(args: Value[]): Value;
}

export function checkArgumentCount(name: string, count: number, least: number, most = least): void {
  if (count >= least && count <= most) return;
  const expected = least === most ? least : `between ${least} and ${most}`;
  throw new CommandError(`Function '${name}' expects ${expected} arguments, but got ${count}`);
}

const MAX_FORMAT_ARGUMENTS = 65_535;
const ISO_FORMAT = '%FT%TZ';

const taking = (least: number, most: number, run: Builtin['run']): Builtin => ({ least, most, run });

const ofNumber = (compute: (x: number) => number) => taking(1, 1, ([x]) => compute(toNumber(x) ?? Number.NaN));

const ofString = (compute: (text: string) => string) =>
  taking(1, 1, ([text]) => (typeof text === 'string' ? compute(text) : null));

/** A function of a Unix time in seconds. A time before 1970 gives null. */
function ofDate(compute: (date: Date) => number): Builtin {
  return taking(1, 1, ([seconds]) => {
    const date = dateAt(toNumber(seconds));
    return date === undefined || date.getTime() < 0 ? null : compute(date);
  });
}

const roundedDownTo = (unitSeconds: number) =>
  ofDate((date) => Math.floor(date.getTime() / 1000 / unitSeconds) * unitSeconds);

function stringArgument(name: string, value: Value): string {
  if (typeof value === 'string') return value;
  throw new CommandError(`Invalid type for an argument of function '${name}': expected a string`);
}

function integerArgument(name: string, value: Value): number {
  if (typeof value === 'number') return Math.trunc(value) || 0;
  throw new CommandError(`Invalid type for an argument of function '${name}': expected a number`);
}

/** A function of strings alone. */
function ofStrings(name: string, least: number, most: number, compute: (...texts: string[]) => Value) {
  return taking(least, most, (args) => compute(...args.map((arg) => stringArgument(name, arg))));
}

function convertToNumber([value]: Value[]): number {
  const number = toNumber(value);
  if (number !== undefined) return number;
  throw new CommandError(`to_number: cannot convert string '${toText(value).slice(0, 128)}'`);
}

/** Each of the two places is either "longitude,latitude" or two numbers. The result is in metres, to the centimetre. */
function geoDistance(args: Value[]): number {
  const parts = args.flatMap<Value>((arg) => (typeof arg === 'string' ? arg.trim().split(/[, ]+/, 3) : [arg]));
  if (parts.length !== 4) return Number.NaN;
  const degrees = parts.map((part) => toNumber(part) ?? Number.NaN);
  const placeAt = (index: number): Point => ({ longitude: degrees[index], latitude: degrees[index + 1] });
  return Math.round(metersBetween(placeAt(0), placeAt(2)) * 100) / 100;
}

function timeAsText([seconds, layout = ISO_FORMAT]: Value[]): Value {
  const date = dateAt(toNumber(seconds));
  return date === undefined ? null : formatTime(date, stringArgument('timefmt', layout));
}

export const FUNCTIONS: ReadonlyMap<string, Builtin> = new Map(
  Object.entries({
    abs: ofNumber(Math.abs),
    ceil: ofNumber(Math.ceil),
    exp: ofNumber(Math.exp),
    floor: ofNumber(Math.floor),
    log: ofNumber(Math.log),
    log2: ofNumber(Math.log2),
    sqrt: ofNumber(Math.sqrt),
    geodistance: taking(2, 4, geoDistance),
    to_number: taking(1, 1, convertToNumber),

    to_str: taking(1, 1, ([value]) => toText(value)),
    lower: ofString(lowerCaseAscii),
    upper: ofString((text) => text.replace(/[a-z]+/g, (letters) => letters.toUpperCase())),
    strlen: ofStrings('strlen', 1, 1, (text) => text.length),
    startswith: ofStrings('startswith', 2, 2, (text, prefix) => Number(text.startsWith(prefix))),
    contains: ofStrings('contains', 2, 2, countOccurrences),
    split: ofStrings('split', 1, 3, split),
    substr: taking(3, 3, ([text, offset, count]) =>
      substring(stringArgument('substr', text), integerArgument('substr', offset), integerArgument('substr', count)),
    ),
    format: taking(1, MAX_FORMAT_ARGUMENTS, ([layout, ...values]) => format(stringArgument('format', layout), values)),

    timefmt: taking(1, 2, timeAsText),
    parsetime: ofStrings('parsetime', 1, 2, (text, layout = ISO_FORMAT) => parseTime(text, layout) ?? null),
    minute: roundedDownTo(60),
    hour: roundedDownTo(3600),
    day: roundedDownTo(86_400),
    month: ofDate((date) => Date.UTC(date.getUTCFullYear(), date.getUTCMonth()) / 1000),
    year: ofDate((date) => date.getUTCFullYear()),
    dayofweek: ofDate((date) => date.getUTCDay()),
    dayofmonth: ofDate((date) => date.getUTCDate()),
    dayofyear: ofDate(dayOfYear),
    monthofyear: ofDate((date) => date.getUTCMonth()),
  }),
);
