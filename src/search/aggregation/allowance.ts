import { CommandError } from '../../core/command/errors.ts';
import type { Row } from './row.ts';

/** About what V8 takes for a small object, an array or an entry of a Map. */
export const OBJECT_BYTES = 64;
const WORD_BYTES = 16;

/** Of a Value, or of any part of an expanded one. */
export function sizeOf(value: unknown): number {
  if (typeof value === 'string') return 2 * WORD_BYTES + value.length;
  if (typeof value === 'function') return 2 * OBJECT_BYTES;
  if (typeof value !== 'object' || value === null) return WORD_BYTES;
  if (Array.isArray(value)) return sizeOfAll(value);
  return 2 * OBJECT_BYTES + sizeOfAll(value instanceof Map ? [...value] : Object.values(value));
}

export function sizeOfAll(values: readonly unknown[]): number {
  let sizeBytes = OBJECT_BYTES;
  for (let index = 0; index < values.length; index++) sizeBytes += sizeOf(values[index]);
  return sizeBytes;
}

/**
 * What an aggregation may spend. Its groups and rows are on the JavaScript heap, and a full heap would end the server, so
 * each step declares what it keeps.
 */
export class Allowance {
  keptBytes = 0;

  /** `spend` is told of work as it is done, and throws when the time is up. */
  constructor(
    private readonly maxBytes: number,
    readonly spend: (work: number) => void,
  ) {}

  keep(sizeBytes: number): void {
    this.keptBytes += sizeBytes;
    this.requireRoom(0);
  }

  /** For a value that may live no longer than its row. Even one row must fit. */
  gather<V>(row: Row, value: V): V {
    const sizeBytes = sizeOf(value);
    row.gatheredBytes += sizeBytes;
    this.requireRoom(row.gatheredBytes);
    this.spend(sizeBytes >> 3);
    return value;
  }

  private requireRoom(sizeBytes: number): void {
    if (this.keptBytes + sizeBytes <= this.maxBytes) return;
    throw new CommandError('The aggregation needs too much memory. Match fewer documents, or use LIMIT or a cursor');
  }
}
