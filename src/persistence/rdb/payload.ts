/** The payloads of DUMP and FUNCTION DUMP. See the format's diagram. */

import { ByteBuffer } from '../../bytes/byte-buffer.ts';
import { Slice } from '../../bytes/slice.ts';
import type { Dataset } from '../../core/keyspace/dataset.ts';
import type { Expiry, KeyRecord } from '../../core/keyspace/key-record.ts';
import type { Store } from '../../core/keyspace/store.ts';
import { ValueLoad } from '../../core/keyspace/value-load.ts';
import { NULL } from '../../core/memory/ref.ts';
import { Crc64 } from '../../core/rdb/crc64.ts';
import { CHECKSUM_BYTES, isKnownVersion, PORTABLE_VERSION, versionFor } from '../../core/rdb/format.ts';
import { RdbReader } from '../../core/rdb/reader.ts';
import { RdbWriter } from '../../core/rdb/writer.ts';

const VERSION_BYTES = 2;
/** A payload is one string, and those end at 2 GiB. */
export const MAX_PAYLOAD_BYTES = 2_000_000_000;

/** What a payload has besides the value: its type, version and checksum. */
export const PAYLOAD_FRAME_BYTES = 1 + VERSION_BYTES + CHECKSUM_BYTES;

const NO_CHECKSUM = Slice.allocate(CHECKSUM_BYTES);

/** A new buffer would cost more than most payloads do. */
const reusedBuffer = new ByteBuffer();

function seal(writer: RdbWriter, version: number): Slice {
  writer.byte(version & 0xff);
  writer.byte(version >> 8);
  return writer.takeWithChecksum();
}

/** Valid until the next call. Throws Overflow. */
export function dumpValue(record: KeyRecord, compresses: boolean, maxBytes = MAX_PAYLOAD_BYTES): Slice {
  const writer = new RdbWriter({ compresses, hasChecksum: true, maxBytes }, reusedBuffer);
  const { stored } = record.definition;
  const type = stored.typeOf(record);
  try {
    writer.byte(type);
    stored.save(record, type, writer);
    return seal(writer, versionFor(type));
  } finally {
    reusedBuffer.clear();
  }
}

export function dumpLibraries(codes: Iterable<Slice>, compresses: boolean): Slice {
  const writer = new RdbWriter({ compresses, hasChecksum: true });
  for (const code of codes) writer.functionLibrary(code);
  return seal(writer, PORTABLE_VERSION);
}

/** A reader of what precedes the version, or undefined if that or the checksum is wrong. */
export function openPayload(payload: Slice, verifiesChecksum = true): RdbReader | undefined {
  const checksumAt = payload.length - CHECKSUM_BYTES;
  const versionAt = checksumAt - VERSION_BYTES;
  if (versionAt < 0) return undefined;
  const version = payload.region.view.getUint16(payload.start + versionAt, true);
  if (!isKnownVersion(version)) return undefined;
  const checksumOf = (bytes: Slice) => new Crc64().update(bytes).toBytes();
  // Redis leaves it at zero in the payloads of a slot migration.
  const hasChecksum = !payload.sub(checksumAt).equals(NO_CHECKSUM);
  if (verifiesChecksum && hasChecksum && !checksumOf(payload.sub(0, checksumAt)).equals(payload.sub(checksumAt)))
    return undefined;
  const reader = RdbReader.ofBytes(payload.sub(0, versionAt));
  reader.version = version;
  return reader;
}

export interface Restoration {
  readonly key: Slice;
  readonly expiry: Expiry;
  /** Frees what was made before an error. */
  readonly dataset: Dataset;
  warn(loss: string): void;
}

/** A new record with a payload's value, which is in no database. Throws RdbError. */
export function restoreValue(reader: RdbReader, store: Store, { key, expiry, dataset, warn }: Restoration): KeyRecord {
  const load = new ValueLoad(store, reader, warn);
  try {
    for (const steps = load.start(reader.byte(), key, expiry); steps && !steps.next().done; );
    if (load.isVacant) reader.fail('the value is empty');
    return load.record;
  } catch (error) {
    if (load.record.ref !== NULL) dataset.destroy(load.record);
    throw error;
  }
}
