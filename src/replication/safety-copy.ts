/**
 * A master that restarts without its data would wipe every replica, and with them the last copy. So before a replica
 * takes a nearly empty snapshot from a stream that it has never seen, it saves what it has.
 */
import type { Core } from '../core/core.ts';
import { withFile } from '../persistence/disk.ts';
import type { Persistence } from '../persistence/persistence.ts';
import { Opcode, SIGNATURE_BYTES } from '../persistence/rdb/format.ts';
import { RdbReader } from '../persistence/rdb/reader.ts';

type Parts = Pick<Core, 'config' | 'keyspace' | 'log'>;

/** What the head of an RDB file says of the first database that has keys. Undefined if it names none. */
function readFirstDatabase(reader: RdbReader): { index: number; keyCount: number } | undefined {
  reader.raw(SIGNATURE_BYTES);
  let opcode = reader.byte();
  for (; opcode === Opcode.Aux || opcode === Opcode.Function; opcode = reader.byte()) {
    reader.string();
    if (opcode === Opcode.Aux) reader.string();
  }
  if (opcode !== Opcode.SelectDb) return undefined;
  const index = reader.length();
  return { index, keyCount: reader.byte() === Opcode.ResizeDb ? reader.length() : 0 };
}

/** Whether the file has fewer than half the keys, as far as its head tells. */
export function wouldWipe({ keyspace }: Parts, path: string): boolean {
  const first = withFile(path, (descriptor) => readFirstDatabase(RdbReader.ofFile(descriptor)));
  const compared = first ? keyspace.databases.slice(0, first.index + 1) : keyspace.databases;
  return (first?.keyCount ?? 0) < compared.reduce((sum, { size }) => sum + size, 0) / 2;
}

export async function saveSafetyCopy({ config, log }: Parts, { disk, dumps, snapshots }: Persistence): Promise<void> {
  const temporaryPath = dumps.temporaryPath();
  await new Promise<void>((resolve, reject) => {
    snapshots.take({
      path: temporaryPath,
      onCut: () => undefined,
      onDone: (error) => (error ? reject(error) : resolve()),
    });
  });
  const path = config.resolvePath(`before-sync-${new Date().toISOString().replace(/[-:.]/g, '')}.rdb`);
  disk.rename(temporaryPath, path);
  disk.syncFolder(config.resolvePath('.'));
  log.warning(`The master has an unrelated history and little or no data. This replica's data is kept in ${path}`);
}
