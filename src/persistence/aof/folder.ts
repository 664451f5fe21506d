import { existsSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { decodeUtf8 } from '../../bytes/text.ts';
import type { Config } from '../../config/config.ts';
import { type Disk, replaceFile } from '../disk.ts';
import { FileLock } from '../lock.ts';
import { temporaryPathFor } from '../temporary-files.ts';
import { type AofFile, EMPTY_MANIFEST, filesOf, formatManifest, type Manifest, parseManifest } from './manifest.ts';

/**
 * The files of an AOF. The manifest alone says which of them count, and it is replaced in one step, after the files
 * that it names have been made to last. Methods throw the system's errors.
 */
export class AofFolder {
  readonly dir: string;
  readonly path: string;
  readonly lock: FileLock;
  manifest = EMPTY_MANIFEST;
  /** The AOF is one file in `dir`, as before Redis 7. The manifest describes what `adoptSingleFile` makes of it. */
  isSingleFile = false;
  /** These only rise, because a manifest whose saving failed may still have reached the disk. */
  private readonly sequences = { base: 0, incr: 0 };

  constructor(
    readonly disk: Disk,
    private readonly config: Config,
    /** What the names begin with, in latin1. */
    private readonly stem = config.get('appendfilename'),
  ) {
    this.dir = config.resolvePath('.');
    this.path = config.resolvePath(config.get('appenddirname'));
    this.lock = new FileLock(this.dir, decodeUtf8(join(config.get('appenddirname'), this.stem)));
  }

  /** That of the server that uses the AOF, in latin1. */
  get dumpName(): string {
    return this.config.get('dbfilename');
  }

  get singleFilePath(): string {
    return join(this.dir, decodeUtf8(this.stem));
  }

  /** Whether there is an AOF in either form. */
  get exists(): boolean {
    return existsSync(this.pathWith('.manifest')) || isFile(this.singleFilePath);
  }

  get files(): AofFile[] {
    return filesOf(this.manifest);
  }

  pathWith(suffix: string): string {
    return join(this.path, decodeUtf8(this.stem + suffix));
  }

  pathOf({ name }: AofFile): string {
    return this.isSingleFile ? this.singleFilePath : join(this.path, decodeUtf8(name));
  }

  sizeOf(files: readonly AofFile[]): number {
    return files.reduce((sum, file) => sum + (statSync(this.pathOf(file), { throwIfNoEntry: false })?.size ?? 0), 0);
  }

  temporaryPath(): string {
    return temporaryPathFor(this.pathWith(''));
  }

  /** Also throws LoadError. */
  read(): void {
    const path = this.pathWith('.manifest');
    this.manifest = existsSync(path) ? parseManifest(readFileSync(path, 'latin1'), path) : EMPTY_MANIFEST;
    const isUnmoved = this.files.every(({ name }) => name === this.stem && !existsSync(this.pathWith('')));
    this.isSingleFile = isUnmoved && isFile(this.singleFilePath);
    if (this.isSingleFile) this.manifest = { ...EMPTY_MANIFEST, base: { name: this.stem, sequence: 1 } };
    this.sequences.base = this.manifest.base?.sequence ?? 0;
    this.sequences.incr = this.manifest.increments.at(-1)?.sequence ?? 0;
  }

  make(): void {
    if (existsSync(this.path)) return;
    this.disk.makeFolder(this.path);
    this.disk.syncFolder(this.dir);
  }

  adoptSingleFile(): void {
    if (!this.isSingleFile) return;
    this.make();
    this.save(this.manifest);
    this.disk.rename(this.singleFilePath, this.pathWith(''));
    this.isSingleFile = false;
    this.disk.syncFolder(this.path);
    this.disk.syncFolder(this.dir);
  }

  /** Without a manifest, a file that is there may be all that is left of an AOF, so its name is passed over. */
  nextFile(kind: 'base' | 'incr', extension: 'rdb' | 'aof' = 'aof'): AofFile {
    for (;;) {
      const sequence = ++this.sequences[kind];
      const file = { name: `${this.stem}.${sequence}.${kind}.${extension}`, sequence };
      if (this.files.length > 0 || this.sizeOf([file]) === 0) return file;
    }
  }

  save(manifest: Manifest): void {
    this.disk.syncFolder(this.path);
    replaceFile(this.disk, this.pathWith('.manifest'), Buffer.from(formatManifest(manifest), 'latin1'));
    this.manifest = manifest;
  }

  /** Makes these the AOF, and whatever else it had history. */
  replace(base: AofFile, increments: readonly AofFile[]): void {
    const replaced = this.files.filter((file) => !increments.includes(file)).reverse();
    this.save({ base, increments, history: [...replaced, ...this.manifest.history] });
  }

  clearHistory(): void {
    const { manifest, files } = this;
    if (manifest.history.length === 0) return;
    for (const file of manifest.history) {
      if (!files.some(({ name }) => name === file.name)) this.disk.remove(this.pathOf(file));
    }
    this.save({ ...manifest, history: [] });
  }
}

function isFile(path: string): boolean {
  return existsSync(path) && statSync(path).isFile();
}
