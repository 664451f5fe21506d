import type { StoredForm } from '../../core/keyspace/type-definition.ts';
import { hasLargeHandle } from '../../core/keyspace/type-definition.ts';
import type { ValueLoad } from '../../core/keyspace/value-load.ts';
import { RdbType, versionFor } from '../../core/rdb/format.ts';
import { afterCapture } from '../../core/structures/capture.ts';
import { NewerStreamIndex } from './newer-stream-index.ts';
import { Stream } from './stream.ts';
import { STREAM_LAYOUTS, StreamReader } from './stream-reader.ts';
import { StreamValue } from './stream-value.ts';
import { StreamWriter } from './stream-writer.ts';

/** Making the objects of a stream takes a good part of the time that a small one takes to load. */
function begin(load: ValueLoad): Stream {
  const { spare, record } = load;
  if (!(spare instanceof Stream)) return load.begin(StreamValue).stream;
  load.spare = undefined;
  spare.startOver();
  record.create(load.key, StreamValue.type, load.expiry).holdHandle(spare);
  return spare;
}

/** It has no `rewrite`: no command but RESTORE gives a stream back exactly, with its consumers' times and all. */
export const storedStream: StoredForm<StreamValue> = {
  reads: [
    RdbType.Stream,
    RdbType.StreamWithCounters,
    RdbType.StreamWithActiveTimes,
    RdbType.StreamWithProducers,
    RdbType.StreamWithReleasedEntries,
  ],
  layouts: STREAM_LAYOUTS,
  typeOf: (record) => new StreamValue(record).stream.storedType,
  leastVersion(dataset) {
    const { leastVersion } = dataset.index(NewerStreamIndex);
    return dataset.hasUnindexedChanges ? versionFor(RdbType.StreamWithReleasedEntries) : leastVersion;
  },
  isSavedInPieces: hasLargeHandle,

  save(record, type, out, pieces) {
    const { stream } = new StreamValue(record);
    const writer = new StreamWriter(out, type);
    if (pieces !== undefined) return afterCapture(stream.capture(writer), () => writer.finish());
    stream.show(writer);
    writer.finish();
    return undefined;
  },

  load: (load) => new StreamReader(load.reader, load.type, begin(load)).read(),
};
