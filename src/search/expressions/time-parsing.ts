/** C's `strptime`, in UTC and the C locale. */
import { CONVERSION, MONTHS, WEEKDAYS, withoutShorthands } from './time-formatting.ts';

/** What a layout leaves out stays as in C's zeroed `struct tm`: day 0 is the last of the month before. */
const UNSET = { year: 1900, month: 1, day: 0, hour: 0, minute: 0, second: 0, halfDay: 0, dayOfYear: 0, unused: 0 };

type Parts = typeof UNSET;
/** Reads from the start of `text` into `parts`. Returns how many bytes it took, or undefined if they do not fit. */
type Reader = (text: string, parts: Parts) => number | undefined;

function digits(part: keyof Parts, least: number, most: number, convert = (value: number) => value): Reader {
  const pattern = new RegExp(`^ *\\d{1,${String(most).length}}`);
  return (text, parts) => {
    const written = pattern.exec(text)?.[0];
    const value = Number(written);
    parts[part] = convert(value);
    return value >= least && value <= most ? written?.length : undefined;
  };
}

/** A name in full or by its first three letters. The first has the number `first`. */
function oneOf(part: keyof Parts, names: readonly string[], first: number): Reader {
  const pattern = new RegExp(`^(?:${[...names, ...names.map((name) => name.slice(0, 3))].join('|')})`, 'i');
  return (text, parts) => {
    const written = pattern.exec(text)?.[0].toLowerCase();
    parts[part] = first + names.findIndex((name) => name.toLowerCase().startsWith(written ?? ''));
    return written?.length;
  };
}

function skipping(pattern: RegExp): Reader {
  return (text) => pattern.exec(text)?.[0].length;
}

const day = digits('day', 1, 31);
const hour = digits('hour', 0, 23);
const clockHour = digits('hour', 1, 12, (value) => value % 12);
const month = oneOf('month', MONTHS, 1);
const weekday = oneOf('unused', WEEKDAYS, 0);
const week = digits('unused', 0, 53);
const space = skipping(/^[\t-\r ]*/);

const READERS: Readonly<Record<string, Reader>> = {
  a: weekday,
  A: weekday,
  b: month,
  B: month,
  d: day,
  e: day,
  H: hour,
  I: clockHour,
  j: digits('dayOfYear', 1, 366),
  k: hour,
  l: clockHour,
  m: digits('month', 1, 12),
  M: digits('minute', 0, 59),
  p: oneOf('halfDay', ['AM', 'PM'], 0),
  s(text, parts) {
    Object.assign(parts, UNSET, { year: 1970, day: 1 });
    return digits('second', 0, 999_999_999_999)(text, parts);
  },
  S: digits('second', 0, 61),
  u: digits('unused', 1, 7),
  U: week,
  V: week,
  w: digits('unused', 0, 6),
  W: week,
  y: digits('year', 0, 99, (value) => value + (value < 69 ? 2000 : 1900)),
  Y: digits('year', 0, 9999),
  // Redis reads a time's zone, and then takes the time as UTC all the same.
  z: skipping(/^ *(?:Z|[+-]\d\d(?::?\d\d)?)/),
  Z: skipping(/^ *[^\t-\r ]*/),
  '%': skipping(/^%/),
};

const STEP = new RegExp(`${CONVERSION.source}|.`, 'gs');

function readerOf([whole, , letter]: RegExpExecArray): Reader | undefined {
  if (letter !== undefined) return READERS[letter];
  return /[\t-\r ]/.test(whole) ? space : (text) => (text.startsWith(whole) ? 1 : undefined);
}

/** The Unix time in seconds. Text after the end of the layout is ignored. */
export function parseTime(text: string, layout: string): number | undefined {
  const parts = { ...UNSET };
  let rest = text;
  for (const step of withoutShorthands(layout).matchAll(STEP)) {
    const length = readerOf(step)?.(rest, parts);
    if (length === undefined) return undefined;
    rest = rest.slice(length);
  }
  const midnightMs = new Date(0).setUTCFullYear(parts.year, parts.month - 1, parts.day || parts.dayOfYear);
  const hours = parts.hour < 12 ? parts.hour + 12 * parts.halfDay : parts.hour;
  return midnightMs / 1000 + hours * 3600 + parts.minute * 60 + parts.second;
}
