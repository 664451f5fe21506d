/**
 * The replica's own data, saved before a full sync replaces it.
 *
 * A master that restarts without its data would wipe every replica, and with them the last copy. The head of its
 * snapshot counts one database only, so a copy is made whenever that leaves a doubt, and judged once the load is over.
 */
import type { Core } from '../core/core.ts';
import { Opcode, SIGNATURE_BYTES } from '../core/rdb/format.ts';
import { RdbReader } from '../core/rdb/reader.ts';
import { attempt, withFile } from '../persistence/disk.ts';
import type { Persistence } from '../persistence/persistence.ts';

interface Parts extends Pick<Core, 'config' | 'keyspace' | 'log'> {
  readonly persistence: Persistence;
}

/** How many keys the head of an RDB file promises: those of the first database that has any. */
function readLeastKeyCount(reader: RdbReader): number {
  reader.raw(SIGNATURE_BYTES);
  let opcode = reader.byte();
  for (; opcode === Opcode.Aux || opcode === Opcode.Function; opcode = reader.byte()) {
    reader.string();
    if (opcode === Opcode.Aux) reader.string();
  }
  if (opcode !== Opcode.SelectDb) return 0;
  reader.length();
  return reader.byte() === Opcode.ResizeDb ? reader.length() : 0;
}

function countKeys({ keyspace }: Parts): number {
  return keyspace.databases.reduce((sum, { size }) => sum + size, 0);
}

function isWipe(oldKeyCount: number, newKeyCount: number): boolean {
  return newKeyCount < oldKeyCount / 2;
}

export function mayWipe(parts: Parts, path: string): boolean {
  const leastKeyCount = withFile(path, (descriptor) => readLeastKeyCount(RdbReader.ofFile(descriptor)));
  return isWipe(countKeys(parts), leastKeyCount);
}

export class SafetyCopy {
  private constructor(
    private readonly parts: Parts,
    readonly path: string,
    private readonly keyCount: number,
  ) {}

  /** It gets its lasting name at once, so that a crash during the load leaves it behind. */
  static async save(parts: Parts): Promise<SafetyCopy> {
    const { config, log } = parts;
    const { disk, dumps, snapshots } = parts.persistence;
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
    log.notice(`MASTER <-> REPLICA sync: The old data is in ${path} until the new has been loaded`);
    return new SafetyCopy(parts, path, countKeys(parts));
  }

  /** After the load, whether it worked or not. `isUnrelated` says that the master's history was never this one's. */
  settle(isUnrelated: boolean): void {
    const { parts, path } = this;
    if (isUnrelated && isWipe(this.keyCount, countKeys(parts))) {
      parts.log.warning(`The master has an unrelated history and little data. This replica's data is kept in ${path}`);
    } else {
      attempt(() => parts.persistence.disk.remove(path));
    }
  }
}
