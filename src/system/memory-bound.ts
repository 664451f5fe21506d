import { totalmem } from 'node:os';
import { posix } from 'node:path';
import { findControlGroups } from './control-group.ts';
import { readSystemFile } from './proc.ts';

/**
 * Past `memory.high` a process is not killed, but all but stopped. Version 1's soft limit is only a hint. Its statistics
 * have the limits of groups that a container cannot see.
 */
const LIMIT_FILES = { 1: ['memory.limit_in_bytes', 'memory.stat'], 2: ['memory.max', 'memory.high'] };
const LIMIT = /^(?:hierarchical_memory_limit )?(\d+)$/m;
/** What the kernel and the machine's services need, at most, and as a share of a small machine. */
const SYSTEM_BYTES = 256 * 1024 ** 2;
const SYSTEM_SHARE = 1 / 8;
const SMALL_BYTES = 2 * 1024 ** 3;

/** The most memory that this process and its children can have. `process.constrainedMemory()` does not give that. */
export class MemoryBound {
  bytes = Number.POSITIVE_INFINITY;
  /** Whether a control group sets it, and not the size of the machine. */
  isContainer = false;
  private readonly paths: readonly string[];

  /** `root` stands in for `/` in tests. */
  constructor(root = '/') {
    const { version, folders } = findControlGroups('memory', root);
    const paths = folders.flatMap((folder) => LIMIT_FILES[version].map((name) => posix.join(folder, name)));
    this.paths = paths.filter((path) => readSystemFile(path) !== '');
    this.refresh();
  }

  /** Whether it is worth some speed to keep the runtime small. */
  get isSmall(): boolean {
    return this.bytes < SMALL_BYTES;
  }

  /** A container can be resized while it runs. If a limit cannot be read just now, the bound stays. */
  refresh(): void {
    const texts = this.paths.map(readSystemFile);
    if (texts.includes('')) return;
    const groupBytes = Math.min(...texts.map((text) => Number(LIMIT.exec(text)?.[1] ?? Number.POSITIVE_INFINITY)));
    const machineBytes = totalmem() - Math.min(SYSTEM_BYTES, totalmem() * SYSTEM_SHARE);
    this.isContainer = groupBytes < machineBytes;
    this.bytes = Math.floor(Math.min(groupBytes, machineBytes));
  }
}
