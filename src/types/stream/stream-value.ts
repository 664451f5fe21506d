import { Encoding, ValueType } from '../../core/keyspace/encoding.ts';
import type { KeyRecord } from '../../core/keyspace/key-record.ts';
import type { Value } from '../../core/keyspace/value.ts';
import { Stream } from './stream.ts';

/** A stream has one encoding, so this view only leads to it. */
export class StreamValue implements Value {
  static readonly type = ValueType.Stream;
  readonly isVacant = false;

  constructor(readonly record: KeyRecord) {}

  static initialize(record: KeyRecord): void {
    record.holdHandle(Encoding.Stream, new Stream(record.store));
  }

  get stream(): Stream {
    return this.record.handle as Stream;
  }
}
