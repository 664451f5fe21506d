import { acceptModuleLines } from '../../admin/modules.ts';
import type { Core } from '../../core/core.ts';
import type { Disk } from '../../persistence/disk.ts';
import type { Persistence } from '../../persistence/persistence.ts';
import type { WriterLink } from '../../persistence/snapshot/writer-link.ts';
import { attachSearch, SEARCH_MODULE } from '../../search/module.ts';
import { attachTypes, TYPES } from '../../types/index.ts';
import { attachClients } from './clients.ts';
import { attachCluster } from './cluster.ts';
import { attachKeyspace } from './keyspace.ts';
import { attachOperations, renameCommands } from './operations.ts';
import { attachPersistence } from './persistence.ts';
import { attachReplication } from './replication.ts';
import { attachScripting } from './scripting.ts';
import { attachSecurity } from './security.ts';
import { attachSentinel } from './sentinel.lazy.ts';
import { attachTransfer } from './transfer.ts';

const BUILT_IN_MODULES = [...TYPES.flatMap(({ module }) => module ?? []), SEARCH_MODULE];

/** What an embedded server has in place of the real disk and the writer process. */
interface StorageParts {
  readonly disk?: Disk;
  readonly writer?: WriterLink;
}

function attachAll(core: Core, { disk, writer }: StorageParts): Persistence {
  attachOperations(core);
  attachClients(core);
  const room = attachKeyspace(core);
  attachTypes(core);
  attachSearch(core);
  const scripting = attachScripting(core);
  attachTransfer(core, scripting);
  const persistence = attachPersistence(core, scripting, disk, writer);
  room.writerPid = () => persistence.writer.pid;
  attachCluster(core, attachReplication(core, persistence), persistence);
  return persistence;
}

/** Gives a bare core its commands and features. A Sentinel has no persistence. */
export function attachFeatures(core: Core, storageParts: StorageParts = {}): Persistence | undefined {
  const isSentinel = core.config.get('sentinel-mode');
  acceptModuleLines(core.config, isSentinel ? [] : BUILT_IN_MODULES);
  if (isSentinel) attachSentinel(core);
  const persistence = isSentinel ? undefined : attachAll(core, storageParts);
  attachSecurity(core);
  renameCommands(core);
  return persistence;
}
