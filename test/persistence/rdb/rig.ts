// Saves and loads files on cores with no sockets.
import { closeSync, ftruncateSync, openSync, rmSync, writeSync } from 'node:fs';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import { digestKeyspace } from '../../../src/admin/debug/digest.ts';
import { KeyRecord } from '../../../src/core/keyspace/key-record.ts';
import { RdbReader } from '../../../src/core/rdb/reader.ts';
import { RdbWriter } from '../../../src/core/rdb/writer.ts';
import { RdbLoader } from '../../../src/persistence/rdb/loader.ts';
import { attachKeyspace } from '../../../src/server/features/keyspace.ts';
import { createBareCore } from '../../support/bare-core.ts';
import { scratchFolder } from '../../support/process.ts';
import { SMALL_LIMITS } from './samples.ts';

/** A whole file, of whatever `write` puts between its head and its tail. */
export function fileOf(write, { signature = 'REDIS0012', compresses = true, hasChecksum = true } = {}) {
  const writer = new RdbWriter({ compresses, hasChecksum });
  for (const byte of Buffer.from(signature)) writer.byte(byte);
  write(writer);
  return Buffer.from(writer.endFile().toBuffer());
}

export function createRig(commands = []) {
  const { core, run } = createBareCore(attachKeyspace);
  const { keyspace, store } = core;
  const folder = scratchFolder();
  const fd = openSync(join(folder, 'dump.rdb'), 'w+');
  onTestFinished(() => {
    closeSync(fd);
    rmSync(folder, { recursive: true });
  });
  for (const [name, value] of Object.entries(SMALL_LIMITS)) core.config.setting(name).value = Number(value);
  for (const command of commands) run(command.map(String));

  const rig = {
    core,
    run,
    warnings: [],
    libraries: [],
    digest: () => digestKeyspace(keyspace),
    records(db = keyspace.databases[0]) {
      const records = [];
      db.data.keys.forEach((ref) => {
        records.push(new KeyRecord(store).open(ref));
      });
      return records;
    },
    encodings: () =>
      new Map(
        rig
          .records()
          .map((record) => [
            String(record.key()),
            `${record.definition.name} ${record.definition.encodingName(record)}`,
          ]),
      ),
    save: (settings = {}) =>
      fileOf((writer) => {
        for (const db of keyspace.databases) {
          if (db.size > 0) writer.selectDb(db.index);
          for (const record of rig.records(db)) {
            if (record.hasExpiry) writer.expiry(record.expiry);
            const { stored } = record.definition;
            writer.byte(stored.typeOf(record));
            writer.string(record.key());
            stored.save(record, stored.typeOf(record), writer);
          }
        }
      }, settings),
    loaderFor(bytes, { offset = 0, ...target } = {}) {
      writeSync(fd, bytes, 0, bytes.length, 0);
      ftruncateSync(fd, bytes.length);
      return new RdbLoader(RdbReader.ofFile(fd, offset), {
        context: keyspace.context,
        datasets: keyspace.databases.map((db) => db.data),
        addFunctionLibrary: (code) => void rig.libraries.push(String(code)),
        warn: (message) => rig.warnings.push(message),
        ...target,
      });
    },
    load(bytes, target = {}) {
      const loader = rig.loaderFor(bytes, target);
      loader.run();
      return loader;
    },
    /** Empties the keyspace, and gives the memory that is still in use. */
    flush() {
      keyspace.flush(undefined, false);
      return store.arena.usedBytes;
    },
  };
  return rig;
}
