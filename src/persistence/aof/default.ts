/** Whether a server has an AOF when nothing says, and under which name. */
import { existsSync } from 'node:fs';
import type { Config } from '../../config/config.ts';
import { type Disk, isSystemError } from '../disk.ts';
import { LoadError } from '../loading.ts';
import { AofFolder } from './folder.ts';
import { Ledger } from './ledger.ts';

/** A config file, or either of these, was written with Redis's defaults in mind. */
export function hasAofByDefault(config: Config): boolean {
  return config.path === '' && !config.setting('save').wasGiven && !config.setting('appendonly').wasGiven;
}

function namesAnother(folder: AofFolder, dumpName: string): boolean {
  try {
    return Ledger.read(folder)?.mayBelongTo(dumpName) === false;
  } catch (error) {
    // The start goes on to say what is wrong with it.
    if (error instanceof LoadError || isSystemError(error)) return false;
    throw error;
  }
}

/** Whether there is an AOF here that may hold this server's data, and that no running server has. */
async function mayBeOurs(folder: AofFolder, dumpName: string): Promise<boolean> {
  if (!folder.exists || namesAnother(folder, dumpName)) return false;
  const isFree = await folder.lock.acquire();
  folder.lock.release();
  return isFree;
}

/**
 * Redis servers can share a folder if each has its own `dbfilename`. So an AOF that nobody asked for is named after the
 * dump, unless the server already has one of the usual name. Once made, it is found whatever turns the AOF on or off.
 */
export async function nameAof(disk: Disk, config: Config): Promise<void> {
  const [dump, aof] = [config.setting('dbfilename'), config.setting('appendfilename')];
  if (aof.wasGiven || dump.value === dump.directive.default) return;
  const ownName = `${dump.value}.aof`;
  const hasOwn = existsSync(new AofFolder(disk, config, ownName).pathWith('.manifest'));
  if (hasOwn || (hasAofByDefault(config) && !(await mayBeOurs(new AofFolder(disk, config), dump.value)))) {
    aof.value = ownName;
  }
}
