import type { KeyRecord } from '../../core/keyspace/key-record.ts';
import { newTypeId, Value } from '../../core/keyspace/value.ts';
import { Stream } from './stream.ts';

/** A stream has one encoding, so this view only leads to it. */
export class StreamValue extends Value {
  static readonly type = newTypeId();
  readonly stream: Stream;

  static initialize(record: KeyRecord): void {
    record.holdHandle(new Stream(record.store));
  }

  constructor(record: KeyRecord) {
    super(record);
    this.stream = record.handle as Stream;
  }
}
