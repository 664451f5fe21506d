import { CommandError } from '../../core/command/errors.ts';
import { isList, type Value } from '../expressions/values.ts';

/** About what V8 takes for a small object, an array or an entry of a Map. */
export const OBJECT_BYTES = 64;
const WORD_BYTES = 16;
const EXPANDED_BYTES = 1024;

export function sizeOf(value: Value | undefined): number {
  if (typeof value === 'string') return 2 * WORD_BYTES + value.length;
  if (isList(value)) return sizeOfAll(value);
  return typeof value === 'object' && value !== null ? EXPANDED_BYTES : WORD_BYTES;
}

export function sizeOfAll(values: readonly (Value | undefined)[]): number {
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
    if (this.keptBytes <= this.maxBytes) return;
    throw new CommandError('The aggregation needs too much memory. Match fewer documents, or use LIMIT or a cursor');
  }
}
