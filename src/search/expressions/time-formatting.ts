/** C's `strftime`, in UTC and the C locale. */

const DAY_MS = 86_400_000;
/** A longer layout gives null, since each step of a pipeline could otherwise multiply its length. */
const MAX_LAYOUT_BYTES = 1024;

export const WEEKDAYS = 'Sunday Monday Tuesday Wednesday Thursday Friday Saturday'.split(' ');
export const MONTHS = 'January February March April May June July August September October November December'.split(
  ' ',
);

const SHORTHANDS: Readonly<Record<string, string>> = {
  c: '%a %b %e %H:%M:%S %Y',
  D: '%m/%d/%y',
  F: '%Y-%m-%d',
  h: '%b',
  n: '\n',
  r: '%I:%M:%S %p',
  R: '%H:%M',
  t: '\t',
  T: '%H:%M:%S',
  x: '%m/%d/%y',
  X: '%H:%M:%S',
};

/** A conversion, with glibc's flags for its padding and case. */
export const CONVERSION = /%([-_0^]?)[EO]?(.)/gs;

export function withoutShorthands(layout: string): string {
  return layout.replace(CONVERSION, (whole, _flag, letter) => SHORTHANDS[letter] ?? whole);
}

export function dateAt(seconds: number | undefined): Date | undefined {
  const date = new Date(Math.trunc(seconds ?? Number.NaN) * 1000);
  return Number.isNaN(date.getTime()) ? undefined : date;
}

/** From 0. */
export function dayOfYear(date: Date): number {
  return Math.round((date.getTime() - new Date(date).setUTCMonth(0, 1)) / DAY_MS);
}

const daysSinceMonday = (date: Date) => (date.getUTCDay() + 6) % 7;
/** An ISO week belongs to the year that holds its Thursday. */
const thursdayOf = (date: Date) => new Date(date.getTime() + (3 - daysSinceMonday(date)) * DAY_MS);
const clockHour = (date: Date) => date.getUTCHours() % 12 || 12;

const NUMBERS: Readonly<Record<string, [read: (date: Date) => number, width: number, padding?: string]>> = {
  C: [(date) => Math.floor(date.getUTCFullYear() / 100), 2],
  d: [(date) => date.getUTCDate(), 2],
  e: [(date) => date.getUTCDate(), 2, ' '],
  g: [(date) => thursdayOf(date).getUTCFullYear() % 100, 2],
  G: [(date) => thursdayOf(date).getUTCFullYear(), 1],
  H: [(date) => date.getUTCHours(), 2],
  I: [clockHour, 2],
  j: [(date) => dayOfYear(date) + 1, 3],
  k: [(date) => date.getUTCHours(), 2, ' '],
  l: [clockHour, 2, ' '],
  m: [(date) => date.getUTCMonth() + 1, 2],
  M: [(date) => date.getUTCMinutes(), 2],
  s: [(date) => date.getTime() / 1000, 1],
  S: [(date) => date.getUTCSeconds(), 2],
  u: [(date) => daysSinceMonday(date) + 1, 1],
  U: [(date) => Math.floor((dayOfYear(date) + 7 - date.getUTCDay()) / 7), 2],
  V: [(date) => Math.floor(dayOfYear(thursdayOf(date)) / 7) + 1, 2],
  w: [(date) => date.getUTCDay(), 1],
  W: [(date) => Math.floor((dayOfYear(date) + 7 - daysSinceMonday(date)) / 7), 2],
  y: [(date) => date.getUTCFullYear() % 100, 2],
  Y: [(date) => date.getUTCFullYear(), 1],
};

const WORDS: Readonly<Record<string, (date: Date) => string>> = {
  a: (date) => WEEKDAYS[date.getUTCDay()].slice(0, 3),
  A: (date) => WEEKDAYS[date.getUTCDay()],
  b: (date) => MONTHS[date.getUTCMonth()].slice(0, 3),
  B: (date) => MONTHS[date.getUTCMonth()],
  p: (date) => (date.getUTCHours() < 12 ? 'AM' : 'PM'),
  P: (date) => (date.getUTCHours() < 12 ? 'am' : 'pm'),
  z: () => '+0000',
  Z: () => 'GMT',
  '%': () => '%',
};

const PADDINGS: Readonly<Record<string, string>> = { '-': '', _: ' ', 0: '0' };

export function formatTime(date: Date, layout: string): string | null {
  if (layout.length > MAX_LAYOUT_BYTES) return null;
  return withoutShorthands(layout).replace(CONVERSION, (whole, flag, letter) => {
    if (letter in WORDS) return flag === '^' ? WORDS[letter](date).toUpperCase() : WORDS[letter](date);
    if (!(letter in NUMBERS)) return whole;
    const [read, width, padding = '0'] = NUMBERS[letter];
    return String(read(date)).padStart(width, PADDINGS[flag] ?? padding);
  });
}
