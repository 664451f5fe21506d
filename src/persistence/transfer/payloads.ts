import { Slice } from '../../bytes/slice.ts';
import type { Setting } from '../../config/config.ts';
import { CommandError } from '../../core/command/errors.ts';
import type { Database } from '../../core/keyspace/database.ts';
import type { Expiry, KeyRecord } from '../../core/keyspace/key-record.ts';
import { Opcode, PORTABLE_VERSION } from '../../core/rdb/format.ts';
import { RdbError, type RdbReader } from '../../core/rdb/reader.ts';
import { Overflow } from '../../core/rdb/writer.ts';
import type { Log } from '../../log/log.ts';
import type { LibraryCodec } from '../../scripting/function-commands.ts';
import {
  dumpLibraries,
  dumpValue,
  MAX_PAYLOAD_BYTES,
  openPayload,
  PAYLOAD_FRAME_BYTES,
  restoreValue,
} from '../rdb/payload.ts';

const WRONG_SEAL = new CommandError('ERR DUMP payload version or checksum are wrong', 'bad-payload');
const TOO_LARGE = new CommandError('ERR the serialized data would exceed the limit of 2 GB');
const BAD_FORMAT = 'ERR Bad data format';

/** Makes and reads payloads for commands, under the server's settings. Its refusals are CommandErrors. */
export class Payloads implements LibraryCodec {
  /** False after DEBUG SET-SKIP-CHECKSUM-VALIDATION 1. */
  verifiesChecksums = true;
  /** Every value that is restored is validated in full. */
  validatedCount = 0;

  constructor(
    private readonly compresses: Setting<boolean>,
    private readonly log: Log,
  ) {}

  /** Valid until the next call. */
  dump(record: KeyRecord, maxBytes = MAX_PAYLOAD_BYTES): Slice {
    try {
      return dumpValue(record, this.compresses.value, maxBytes);
    } catch (error) {
      throw error instanceof Overflow ? TOO_LARGE : error;
    }
  }

  /** A restored payload from a newer server is written again where it can be, so that Redis 7.2 can read it too. */
  forReplicas(payload: Slice, version: number, record: KeyRecord): Slice {
    try {
      return version > PORTABLE_VERSION ? this.dump(record) : payload;
    } catch (error) {
      if (error === TOO_LARGE) return payload;
      throw error;
    }
  }

  /** The length of a value in an RDB file. */
  measure(record: KeyRecord): number {
    return this.dump(record).length - PAYLOAD_FRAME_BYTES;
  }

  open(payload: Slice): RdbReader {
    const reader = openPayload(payload, this.verifiesChecksums);
    if (reader === undefined) throw WRONG_SEAL;
    return reader;
  }

  /** A record with the value of an opened payload. The caller gives it to the database, or destroys it. */
  restore(reader: RdbReader, db: Database, key: Slice, expiry: Expiry): KeyRecord {
    this.validatedCount++;
    const warn = (loss: string) => this.log.warning(`RESTORE: ${loss}`);
    try {
      return restoreValue(reader, db.store, { key, expiry, dataset: db.data, warn });
    } catch (error) {
      if (!(error instanceof RdbError)) throw error;
      this.log.verbose(`RESTORE refused a payload: ${error.message}`);
      throw new CommandError(error.isUnsupported ? `${BAD_FORMAT}: ${error.reason}` : BAD_FORMAT, 'bad-payload');
    }
  }

  encode(sources: readonly string[]): Slice {
    return dumpLibraries(sources.map(Slice.of), this.compresses.value);
  }

  decode(payload: Slice): string[] {
    const reader = this.open(payload);
    const sources: string[] = [];
    try {
      while (reader.leftBytes > 0) {
        const opcode = reader.byte();
        if (opcode === Opcode.PrereleaseFunction) throw new CommandError('ERR Pre-GA function format not supported');
        if (opcode !== Opcode.Function) throw new CommandError('ERR given type is not a function');
        sources.push(reader.text());
      }
    } catch (error) {
      throw error instanceof RdbError ? new CommandError('ERR Failed loading library payload') : error;
    }
    return sources;
  }
}
