// A Disk over real files that also knows what a power loss would leave of them, and that can fill up.
import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { constants } from 'node:os';
import { dirname, join, relative } from 'node:path';
import { realDisk } from '../../src/persistence/real-disk.ts';

const FOLDER = 'folder';

export function systemError(code) {
  return Object.assign(new Error(code), { code, errno: -constants.errno[code], syscall: 'write' });
}

export class SimulatedDisk {
  /** How many more bytes fit. */
  freeBytes = Number.POSITIVE_INFINITY;
  failsToSync = false;
  /** Called after every operation. */
  onStep = () => {};
  #root;
  #files = new Map();
  #names = new Map();
  #lastingNames = new Map();
  /** Changes of names that no sync of their folder has followed. Each is a list of [path, file or undefined]. */
  #looseChanges = [];

  /** `root` must be empty. */
  constructor(root) {
    this.#root = root;
  }

  create(path) {
    const file = { content: '', synced: '' };
    const fd = realDisk.create(path);
    this.#files.set(fd, file);
    this.#change([path, file]);
    return fd;
  }

  open(path) {
    const fd = realDisk.open(path);
    this.#files.set(fd, this.#names.get(path));
    return fd;
  }

  append(fd, bytes) {
    if (this.freeBytes <= 0) throw systemError('ENOSPC');
    const count = realDisk.append(fd, bytes.subarray(0, Math.min(bytes.length, this.freeBytes)));
    this.freeBytes -= count;
    this.#files.get(fd).content += Buffer.from(bytes).toString('latin1', 0, count);
    this.onStep();
    return count;
  }

  truncate(fd, sizeBytes) {
    const file = this.#files.get(fd);
    realDisk.truncate(fd, sizeBytes);
    this.freeBytes += file.content.length - sizeBytes;
    file.content = file.content.slice(0, sizeBytes);
    this.onStep();
  }

  sync(fd) {
    if (this.failsToSync) throw systemError('EIO');
    const file = this.#files.get(fd);
    file.synced = file.content;
    this.onStep();
  }

  syncLater(fd, done) {
    setImmediate(() => done(this.failsToSync ? systemError('EIO') : this.sync(fd)));
  }

  close(fd) {
    realDisk.close(fd);
  }

  copyLater(from, to, done) {
    const fd = this.create(to);
    this.append(fd, readFileSync(from));
    this.close(fd);
    setImmediate(done);
  }

  rename(from, to) {
    realDisk.rename(from, to);
    this.#change([to, this.#names.get(from)], [from, undefined]);
  }

  link(from, to) {
    realDisk.link(from, to);
    this.#change([to, this.#names.get(from)]);
  }

  remove(path) {
    realDisk.remove(path);
    this.#change([path, undefined]);
  }

  makeFolder(path) {
    realDisk.makeFolder(path);
    this.#change([path, FOLDER]);
  }

  syncFolder(path) {
    const isInside = ([[changed]]) => dirname(changed) === path;
    apply(this.#lastingNames, this.#looseChanges.filter(isInside));
    this.#looseChanges = this.#looseChanges.filter((change) => !isInside(change));
    this.onStep();
  }

  syncFolderLater(path, done) {
    setImmediate(() => done(this.syncFolder(path)));
  }

  /**
   * What a power loss now might leave, each as a list of [name, content]: with none, all or any one of the loose
   * changes of names, and with none or half of the bytes that are not synced.
   */
  aftermaths() {
    const choices = [[], this.#looseChanges, ...this.#looseChanges.map((change) => [change])];
    return choices.flatMap((changes) => {
      const names = apply(new Map(this.#lastingNames), changes);
      const files = [...names].filter(
        ([path, file]) =>
          file !== FOLDER && !path.includes('/temp-') && (dirname(path) === this.#root || names.has(dirname(path))),
      );
      return [
        ({ synced }) => synced,
        ({ synced, content }) => content.slice(0, (synced.length + content.length) >> 1),
      ].map((survivor) => files.map(([path, file]) => [relative(this.#root, path), survivor(file)]).sort());
    });
  }

  #change(...change) {
    apply(this.#names, [change]);
    this.#looseChanges.push(change);
    this.onStep();
  }
}

function apply(names, changes) {
  for (const [path, file] of changes.flat()) {
    if (file) names.set(path, file);
    else names.delete(path);
  }
  return names;
}

/** Writes a list of [name, latin1 content] into a folder. */
export function writeFiles(folder, files) {
  for (const [name, content] of files) {
    const path = join(folder, name);
    if (!existsSync(dirname(path))) mkdirSync(dirname(path));
    writeFileSync(path, content, 'latin1');
  }
  return folder;
}
