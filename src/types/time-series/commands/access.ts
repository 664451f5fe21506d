/** What the commands share: opening a series, keywords, and values in both directions. */

import type { Slice } from '../../../bytes/slice.ts';
import type { Args } from '../../../core/command/args.ts';
import type { Reply } from '../../../core/command/reply.ts';
import { CommandError, WRONG_TYPE } from '../../../core/common/command-error.ts';
import type { Core } from '../../../core/core.ts';
import type { Database } from '../../../core/keyspace/database.ts';
import type { KeyRecord } from '../../../core/keyspace/key-record.ts';
import { MAX_ORDINARY_LENGTH, parseDouble } from '../../../numbers/double.ts';
import type { Int64 } from '../../../numbers/int64.ts';
import { parseInt64 } from '../../../numbers/int64.ts';
import type { Rows } from '../ranges.ts';
import { Series } from '../series.ts';
import { SeriesValue } from '../series-value.ts';

export type SeriesParts = Pick<Core, 'clients' | 'config' | 'identity'>;

export function seriesError(text: string): CommandError {
  return new CommandError(`ERR TSDB: ${text}`);
}

export const OTHER_TYPE = new CommandError(`ERR ${WRONG_TYPE.message}`);
const NO_SUCH_SERIES = seriesError('the key does not exist');

function checked(record: KeyRecord | undefined): KeyRecord {
  if (record?.type !== SeriesValue.type) throw record ? OTHER_TYPE : NO_SUCH_SERIES;
  return record;
}

export function readSeries(db: Database, key: Slice): Series {
  return new Series(checked(db.find(key)).copyView());
}

/** `found` is what `findForWrite` has just given. */
export function editSeries(db: Database, key: Slice, found = db.findForWrite(key)): Series {
  return new Series(db.editFound(key, checked(found), SeriesValue).record);
}

/** Some of a command's arguments. As in Redis, a keyword may stand anywhere among them, and other words are passed over. */
export class Keywords {
  constructor(
    readonly args: Args,
    readonly from: number,
    readonly to = args.count,
  ) {}

  /** The index after the keyword, or undefined. */
  after(keyword: string, from = this.from): number | undefined {
    for (let at = from; at < this.to; at++) if (this.args.is(at, keyword)) return at + 1;
    return undefined;
  }

  integer(index: number): Int64 | undefined {
    return index < this.to ? parseInt64(this.args.bytes(index)) : undefined;
  }

  double(index: number): number | undefined {
    return index < this.to ? parseDouble(this.args.bytes(index)) : undefined;
  }

  word(index: number): string | undefined {
    return index < this.to ? this.args.word(index) : undefined;
  }
}

export function required<T>(value: T | undefined, complaint: string): T {
  if (value === undefined) throw seriesError(complaint);
  return value;
}

const MAX_VALUE_BYTES = 1024;
const DECIMAL = /^-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][+-]?\d+)?$/;

const [MINUS, POINT, ZERO, NINE] = Buffer.from('-.09');

/** Whether it passes DECIMAL with no exponent. Most values do, and so need no string. */
function isPlainDecimal({ region: { bytes }, start, end }: Slice): boolean {
  const first = bytes[start] === MINUS ? start + 1 : start;
  let point = end;
  for (let at = first; at < end; at++) {
    if (bytes[at] === POINT && point === end) point = at;
    else if (bytes[at] < ZERO || bytes[at] > NINE) return false;
  }
  return point > first && point !== end - 1 && (bytes[first] !== ZERO || point === first + 1);
}

/** A finite number as JSON would have it, or NaN. */
export function parseSampleValue(bytes: Slice): number | undefined {
  if (bytes.length <= MAX_ORDINARY_LENGTH && isPlainDecimal(bytes)) return parseDouble(bytes);
  const text = bytes.length > MAX_VALUE_BYTES ? '' : bytes.toString();
  if (!DECIMAL.test(text)) return /^[+-]?nan$/i.test(text) ? Number.NaN : undefined;
  const value = parseDouble(bytes) ?? Number(text);
  return Number.isFinite(value) ? value : undefined;
}

function formatSampleValue(value: number): string {
  const magnitude = Math.abs(value);
  if (value === 0) return Object.is(value, -0) ? '-0' : '0';
  return magnitude < 1 || magnitude >= 1e16 ? value.toExponential().replace(/e\+?/, 'E') : String(value);
}

export function replyWithValue(reply: Reply, value: number): void {
  if (reply.protocol === 3) reply.double(value);
  else reply.status(formatSampleValue(value));
}

export function replyWithRows(reply: Reply, { times, values, width }: Rows): void {
  reply.array(times.length);
  for (let row = 0; row < times.length && !reply.isAbandoned; row++) {
    reply.array(1 + width);
    reply.integer(times[row]);
    for (let at = row * width; at < (row + 1) * width; at++) replyWithValue(reply, values[at]);
  }
}

/** A map in RESP3, and a list of pairs in RESP2. */
export function replyWithLabels(reply: Reply, labels: readonly (readonly [Slice, Slice | undefined])[]): void {
  reply[reply.protocol === 3 ? 'map' : 'array'](labels.length);
  for (const [name, value] of labels) {
    if (reply.protocol === 2) reply.array(2);
    reply.bulk(name);
    reply.bulkOrNull(value);
  }
}
