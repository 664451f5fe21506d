/**
 * The side file by which a start knows how our AOF and the dump beside it stand to each other.
 *
 * A lineage is one unbroken run of the AOF, through rewrites and restarts. A position in it is 1 for the data that it
 * began with, plus the bytes logged since. The ledger gives the position at which the last increment starts, so the
 * AOF's own is that plus the file's size, and no write has to touch the ledger. A dump bears the lineage and position
 * of its cut in an aux field. The ledger also lists the dump that is in place, which is how an older one is noticed.
 */

import { createHash, randomBytes } from 'node:crypto';
import { existsSync, fstatSync, readFileSync, readSync } from 'node:fs';
import { relative } from 'node:path';
import { decodeUtf8 } from '../../bytes/text.ts';
import { Opcode, SIGNATURE_BYTES } from '../../core/rdb/format.ts';
import { RdbError, RdbReader } from '../../core/rdb/reader.ts';
import { replaceFile, withFile } from '../disk.ts';
import { LoadError } from '../loading.ts';
import type { AuxFields } from '../snapshot/plan.ts';
import type { AofFolder } from './folder.ts';
import type { AofFile } from './manifest.ts';

const SUFFIX = '.stamp';
const VERSION = 1;
export const STAMP_FIELD = 'redthread-stamp';
const SAMPLE_BYTES = 4096;
/** That of a dump that is older than the lineage. */
export const NO_POSITION = 0;
export const FIRST_POSITION = 1;

interface DumpEntry {
  /** From `dir`. */
  readonly path: string;
  readonly fingerprint: string;
  readonly position: number;
}

interface Entries {
  readonly version: number;
  readonly lineage: string;
  readonly beganEmpty: boolean;
  /** The AOF was switched off, and nothing vouches for it any more. */
  readonly isRetired: boolean;
  /** How far it had come by then. */
  readonly retiredPosition?: number;
  /** The last file of the manifest, and the one that is about to be. */
  readonly starts: readonly { readonly name: string; readonly position: number }[];
  readonly dumps: readonly DumpEntry[];
  /** The `dbfilename` of the server that wrote this last. */
  readonly owner?: string;
}

/** Tells dumps apart, whoever wrote them: one begins with its time, and ends with its checksum. */
function fingerprintOf(path: string): string {
  return withFile(path, (fd) => {
    const { size } = fstatSync(fd);
    const hash = createHash('sha1').update(String(size));
    const sample = Buffer.alloc(SAMPLE_BYTES);
    for (const offset of [0, Math.max(size - SAMPLE_BYTES, 0)]) {
      hash.update(sample.subarray(0, readSync(fd, sample, 0, SAMPLE_BYTES, offset)));
    }
    return hash.digest('hex');
  });
}

function stampOf(path: string): string {
  try {
    return withFile(path, (fd) => {
      const reader = RdbReader.ofFile(fd, SIGNATURE_BYTES, false);
      while (reader.byte() === Opcode.Aux) {
        const [name, value] = [reader.text(), reader.text()];
        if (name === STAMP_FIELD) return value;
      }
      return '';
    });
  } catch (error) {
    if (error instanceof RdbError) return '';
    throw error;
  }
}

function parseEntries(text: string): Entries | undefined {
  try {
    const entries = JSON.parse(text);
    const isSound = [...entries.starts, ...entries.dumps].every(({ position }) => Number.isInteger(position));
    return isSound && entries.version === VERSION ? entries : undefined;
  } catch {
    return undefined;
  }
}

/** Methods that change it write it, and throw the system's errors. */
export class Ledger {
  private constructor(
    private readonly folder: AofFolder,
    private entries: Entries,
  ) {}

  /** Throws LoadError if there is one that makes no sense. */
  static read(folder: AofFolder): Ledger | undefined {
    const path = folder.pathWith(SUFFIX);
    if (!existsSync(path)) return undefined;
    const entries = parseEntries(readFileSync(path, 'utf8'));
    if (entries) return new Ledger(folder, entries);
    throw new LoadError(`${path} is damaged, or from a later version. Remove it to load the data as Redis would`);
  }

  /** A new lineage, which is not written until `establish`. */
  static draft(folder: AofFolder, beganEmpty: boolean): Ledger {
    const lineage = randomBytes(16).toString('hex');
    return new Ledger(folder, { version: VERSION, lineage, beganEmpty, isRetired: false, starts: [], dumps: [] });
  }

  get isRetired(): boolean {
    return this.entries.isRetired;
  }

  /** Whether another server has appended to the AOF since it was retired. */
  get isRevived(): boolean {
    const { isRetired, retiredPosition = Number.POSITIVE_INFINITY } = this.entries;
    return isRetired && (this.readPosition() ?? NO_POSITION) > retiredPosition;
  }

  /** How far the AOF has come. Undefined if its last file is none of ours: another server has rewritten it. */
  readPosition(): number | undefined {
    const { files, manifest } = this.folder;
    const start = this.entries.starts.find(({ name }) => name === files.at(-1)?.name);
    return start && start.position + this.folder.sizeOf(manifest.increments.slice(-1));
  }

  /** The same, in the form of a dump's stamp. */
  readEnd(): string | undefined {
    const position = this.readPosition();
    return position === undefined ? undefined : this.pointAt(position);
  }

  /** Whether this can be the AOF of a server with this `dbfilename`. */
  mayBelongTo(dumpName: string): boolean {
    const { owner, dumps } = this.entries;
    const isListed = dumps.some(({ path }) => path === decodeUtf8(dumpName));
    return isListed || (owner === undefined ? dumps.length === 0 : owner === dumpName);
  }

  stamp(position: number): AuxFields {
    return { [STAMP_FIELD]: this.pointAt(position) };
  }

  /** Whether the dump at `path` is of this lineage, and has writes that the AOF lacks. */
  isBehind(path: string): boolean {
    return (this.positionOf(path) ?? NO_POSITION) > (this.readPosition() ?? Number.POSITIVE_INFINITY);
  }

  /** A dump is listed only once the AOF has its writes on the disk. */
  lists(path: string): boolean {
    const fingerprint = fingerprintOf(path);
    return this.entries.dumps.some((dump) => dump.fingerprint === fingerprint);
  }

  /** The position of a file as the dump at `path`, where none counts as empty. Undefined if it is a stranger. */
  positionOf(path: string, file = path): number | undefined {
    if (!existsSync(file)) return this.entries.beganEmpty ? FIRST_POSITION : NO_POSITION;
    const listed = this.entries.dumps.filter((dump) => dump.path === relative(this.folder.dir, path));
    const fingerprint = fingerprintOf(file);
    const entry = listed.find((dump) => dump.fingerprint === fingerprint);
    if (entry) return entry.position;
    // A later dump than the listed one means a crash, or a copy of the folder, between the two being written.
    const [lineage, position] = stampOf(file).split(':');
    const isLater = lineage === this.entries.lineage && listed.every((dump) => dump.position <= Number(position));
    return isLater ? Number(position) : undefined;
  }

  /** Takes note, without writing, that the dump at `path` is known and, unless its stamp says more, this far. */
  acknowledge(path: string, position = NO_POSITION): void {
    if (!existsSync(path)) return;
    const others = this.entries.dumps.filter((dump) => dump.path !== relative(this.folder.dir, path));
    const entry = this.entryFor(path, path, this.positionOf(path) ?? position);
    this.entries = { ...this.entries, dumps: [...others, entry] };
  }

  /** Says that the AOF, with this last file, is in use or retired. */
  establish({ name }: AofFile, position: number, isRetired = false): void {
    const last = this.folder.files.at(-1);
    const kept = this.entries.starts.filter((start) => start.name === last?.name && start.name !== name);
    this.write({ starts: [...kept, { name, position }], isRetired });
  }

  retire(): void {
    this.write({ isRetired: true, retiredPosition: this.readPosition() });
  }

  expectDump(newPath: string, path: string): void {
    if (this.positionOf(path, newPath) !== undefined) return;
    this.write({ dumps: [...this.entries.dumps, this.entryFor(path, newPath, NO_POSITION)] });
  }

  confirmDump(path: string): void {
    this.acknowledge(path);
    this.write({});
  }

  private pointAt(position: number): string {
    return `${this.entries.lineage}:${position}`;
  }

  private entryFor(path: string, file: string, position: number): DumpEntry {
    return { path: relative(this.folder.dir, path), fingerprint: fingerprintOf(file), position };
  }

  private write(changes: Partial<Entries>): void {
    const entries = { ...this.entries, ...changes, owner: this.folder.dumpName };
    replaceFile(this.folder.disk, this.folder.pathWith(SUFFIX), Buffer.from(`${JSON.stringify(entries)}\n`));
    this.entries = entries;
  }
}
