/** Settings of Node and of the system under which a server cannot run. Without this, each would be a crash. */
import { readAddressSpace, THREAD_ADDRESS_BYTES } from '../system/proc.ts';

const MEGABYTE = 1024 ** 2;

/** What the core takes besides: for scripts' code and stack, for the heaps to grow, and for the first data. */
const CORE_EXTRA_BYTES = 1100 * MEGABYTE;
/** The core and MIGRATE's thread. */
const OTHER_THREAD_COUNT = 2;

const addressSpace = readAddressSpace();

/** Why a server with so many I/O workers cannot start in this process, if it cannot. */
export function findObstacle(workerCount: number): string | undefined {
  if ('permission' in process) {
    return "redthread cannot run under Node's permission model, which forbids it to sync files and to pass sockets between threads. Remove --permission, also from NODE_OPTIONS";
  }
  if (!addressSpace) return undefined;
  const neededBytes =
    addressSpace.takenBytes + CORE_EXTRA_BYTES + (OTHER_THREAD_COUNT + workerCount) * THREAD_ADDRESS_BYTES;
  if (neededBytes <= addressSpace.limitBytes) return undefined;
  const [limit, needed] = [addressSpace.limitBytes, neededBytes].map((bytes) => Math.ceil(bytes / MEGABYTE));
  return `The address space is limited to ${limit} MB (ulimit -v, or systemd's LimitAS), and Node's threads reserve more than they use: at least ${needed} MB are needed. To limit memory, use maxmemory or a control group`;
}
