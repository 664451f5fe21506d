import { Slice } from '../../bytes/slice.ts';
import { CommandError, echoed } from '../../core/command/errors.ts';
import type { Reply } from '../../core/command/reply.ts';
import { parseDouble } from '../../numbers/double.ts';
import { NEVER } from '../../types/hash/hash-fields.ts';
import type { HashValue } from '../../types/hash/hash-value.ts';
import { blobBytesOf } from '../fields/vector-encoding.ts';
import type { Field } from '../schema/definition.ts';
import type { Selector } from './selector.ts';
import { loadedText } from './sizes.ts';
import type { Loaded, Schema, Source } from './source.ts';

export class HashSource implements Source {
  /** A field that expires before `cutoffMs` counts as missing. */
  constructor(
    private readonly hash: HashValue,
    private readonly schema: Schema,
    private readonly cutoffMs: number,
  ) {}

  /** When the next of its fields expires: NEVER if none will, and undefined if all have. */
  get nextExpiryMs(): number | undefined {
    const { hash, cutoffMs } = this;
    if (hash.nextExpiryMs >= cutoffMs) return hash.nextExpiryMs;
    let earliestMs: number | undefined;
    hash.forEach((_field, _value, expiryMs) => {
      if (expiryMs >= cutoffMs) earliestMs = Math.min(earliestMs ?? NEVER, expiryMs);
    });
    return earliestMs;
  }

  get verbatim(): ((reply: Reply) => void) | undefined {
    const { hash } = this;
    if (this.schema.hidesAny || hash.nextExpiryMs < this.cutoffMs) return undefined;
    return (reply) => {
      reply.map(hash.size);
      hash.forEach((field, value) => {
        reply.bulk(field);
        reply.bulk(value);
      });
    };
  }

  textsOf(field: Field): Slice[] | undefined {
    const value = this.scalarAt(field.selector);
    return value && [value];
  }

  numbersOf(field: Field): number[] | undefined {
    const value = this.scalarAt(field.selector);
    if (value === undefined) return undefined;
    const number = parseDouble(value);
    if (number === undefined) throw new CommandError(`Invalid numeric value: '${echoed(value)}'`);
    return [number];
  }

  vectorsOf(field: Field): Slice[] | undefined {
    const blob = this.scalarAt(field.selector);
    const expectedBytes = blobBytesOf(field.vector);
    if (blob === undefined || blob.length === expectedBytes) return blob && [blob];
    throw new CommandError(`Could not add vector with blob size ${blob.length} (expected size ${expectedBytes})`);
  }

  has(field: Field): boolean {
    return this.scalarAt(field.selector) !== undefined;
  }

  scalarAt(selector: Selector): Slice | undefined {
    return this.hash.get(selector.bytes, this.cutoffMs);
  }

  load(identifier: string): Loaded | undefined {
    const field = this.schema.fieldNamed(identifier);
    const value = this.hash.get(field?.selector.bytes ?? Slice.of(identifier), this.cutoffMs);
    return value && ((field?.type === 'NUMERIC' ? parseDouble(value) : undefined) ?? loadedText(value));
  }

  loadAll(): [string, Loaded][] {
    const pairs: [string, Loaded][] = [];
    this.hash.forEach((field, value, expiryMs) => {
      const name = loadedText(field);
      if (expiryMs >= this.cutoffMs && !this.schema.isHidden(name)) pairs.push([name, loadedText(value)]);
    });
    return pairs;
  }
}
