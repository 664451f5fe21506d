/**
 * RedisBloom's form of a top-k, encoding 0:
 *
 *     k │ width │ depth │ decay │ buckets │ heap │ k names, each with a NUL after it
 *
 * The heap is an array of C structures. RedisBloom ignores their pointers and padding, and the padding of the first
 * holds our random state.
 */

import { Slice } from '../../bytes/slice.ts';
import type { Digest } from '../../core/keyspace/digest.ts';
import type { KeyRecord } from '../../core/keyspace/key-record.ts';
import type { Pieces } from '../../core/keyspace/type-definition.ts';
import type { Value } from '../../core/keyspace/value.ts';
import type { ValueLoad } from '../../core/keyspace/value-load.ts';
import type { RdbType } from '../../core/rdb/format.ts';
import type { RdbOutput } from '../../core/rdb/writer.ts';
import type { Capture } from '../../core/structures/capture.ts';
import { SketchReader, SketchWriter } from '../probabilistic/storing.ts';
import { MAX_TOP_K, sizeOfTopK, TOP_BUCKET_BYTES, TopK } from './top-k.ts';
import { TOP_K_TYPE_NAME, TopKValue } from './top-k-value.ts';

const ID = { name: TOP_K_TYPE_NAME, version: 0 };
const NUL = Buffer.alloc(1);

enum Stored {
  Fingerprint = 0,
  NameLength = 4,
  Count = 16,
  Padding = 20,
  End = 24,
}

function encodeHeap({ entries, randomState }: TopK): Slice {
  const heap = Buffer.alloc(entries.length * Stored.End);
  for (const [index, { fingerprint, count, name }] of entries.entries()) {
    heap.writeUInt32LE(fingerprint, index * Stored.End + Stored.Fingerprint);
    heap.writeUInt32LE(name.length, index * Stored.End + Stored.NameLength);
    heap.writeUInt32LE(count, index * Stored.End + Stored.Count);
  }
  heap.writeUInt32LE(randomState, Stored.Padding);
  return Slice.over(heap);
}

export function saveTopK(record: KeyRecord, _type: RdbType, out: RdbOutput, pieces?: Pieces): Capture | undefined {
  const topK = new TopK(record);
  const items = new SketchWriter(topK, ID, out, pieces);
  for (const field of [topK.k, topK.width, topK.depth]) items.integer(field);
  items.double(topK.decay);
  items.table(topK.table);
  items.string(encodeHeap(topK));
  for (const { name } of topK.entries) items.string(Slice.over(Buffer.concat([name.toBuffer(), NUL])));
  return items.finish();
}

export function loadTopK(load: ValueLoad): undefined {
  const items = new SketchReader(load, 'a top-k', [ID.version]);
  const settings = {
    k: items.number(1, MAX_TOP_K),
    width: items.number(1),
    depth: items.number(1),
    decay: items.double(),
  };
  items.require(settings.decay > 0 && settings.decay <= 1);
  const buckets = items.table(settings.width * settings.depth * TOP_BUCKET_BYTES);
  const heap = items.table(settings.k * Stored.End).toBuffer();
  const entries = Array.from({ length: settings.k }, (_, index) => {
    const text = items.string();
    items.require(text.length > 0 && text.at(text.length - 1) === 0);
    return {
      fingerprint: heap.readUInt32LE(index * Stored.End + Stored.Fingerprint),
      count: heap.readUInt32LE(index * Stored.End + Stored.Count),
      name: text.sub(0, text.length - 1),
    };
  });
  items.end();
  items.requireRoom(entries.reduce((sum, { name }) => sum + name.length, sizeOfTopK(settings)));
  const topK = TopK.create(load.begin(TopKValue).record, settings, entries);
  topK.write(topK.table.at, buckets);
  topK.randomState = heap.readUInt32LE(Stored.Padding);
}

export function digestTopK({ record }: Value, digest: Digest): void {
  const topK = new TopK(record);
  digest.chain(`${topK.width} ${topK.decay}`).chain(topK.bytesOf(topK.table)).chain(encodeHeap(topK));
  for (const { name } of topK.entries) digest.chain(name);
}
