// A server with no sockets and no timers, whose writer runs in this thread, on any Disk.
import { readdirSync, readFileSync, rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { expect, onTestFinished } from 'vitest';
import { Slice } from '../../src/bytes/slice.ts';
import { Config } from '../../src/config/config.ts';
import { FrameReply } from '../../src/core/clients/frame-reply.ts';
import { createVoidOutbox } from '../../src/core/clients/outbox.ts';
import { Args } from '../../src/core/command/args.ts';
import { Hook } from '../../src/core/common/hook.ts';
import { Log } from '../../src/log/log.ts';
import { realDisk } from '../../src/persistence/real-disk.ts';
import { Writer } from '../../src/persistence/snapshot/writer.ts';
import { attachSearch } from '../../src/search/module.ts';
import { attachClients } from '../../src/server/features/clients.ts';
import { attachKeyspace } from '../../src/server/features/keyspace.ts';
import { attachOperations } from '../../src/server/features/operations.ts';
import { attachPersistence } from '../../src/server/features/persistence.ts';
import { attachScripting } from '../../src/server/features/scripting.ts';
import { attachTransfer } from '../../src/server/features/transfer.ts';
import { attachTypes } from '../../src/types/index.ts';
import { createLoneCore } from '../support/bare-core.ts';
import { scratchFolder } from '../support/process.ts';
import { recycleSegments } from '../support/segments.ts';

const FEATURES = [attachOperations, attachClients, attachKeyspace, attachTypes, attachSearch];

/** Makes the seeded tests this many times longer. */
export const EFFORT = Number(process.env.PERSISTENCE_EFFORT ?? 1);

const UNSYNCED_DISK = {
  ...realDisk,
  sync() {},
  syncFolder() {},
  syncLater: (_, done) => setImmediate(done),
  syncFolderLater: (_, done) => setImmediate(done),
};

export function folderForTest() {
  const folder = scratchFolder();
  onTestFinished(() => rmSync(folder, { recursive: true, force: true, maxRetries: 3 }));
  return folder;
}

/** The files under a folder, as a list of [name, latin1 content]. */
export function readFiles(folder) {
  const names = readdirSync(folder, { recursive: true }).filter((name) => statSync(join(folder, name)).isFile());
  return names.sort().map((name) => [name, readFileSync(join(folder, name), 'latin1')]);
}

class LocalWriter {
  answered = new Hook();
  lost = new Hook();
  latestStartMs = 0;
  /** While true, frames wait. */
  isStalled = false;
  #frames = [];
  #writer;

  constructor(disk) {
    this.#writer = new Writer(disk, (outcome) => this.answered.emit(outcome));
  }

  start() {}

  stop() {
    this.#frames = [];
    this.#writer.abort();
  }

  send(kind, body, onTaken) {
    this.#frames.push({ kind, body: Slice.over(body), onTaken });
    setImmediate(() => this.work());
  }

  work() {
    while (!this.isStalled && this.#frames.length > 0) {
      const { kind, body, onTaken } = this.#frames.shift();
      this.#writer.receive(kind, body);
      onTaken?.();
    }
  }
}

/** Keeps the last simple value that it is given. */
class LastReply extends FrameReply {
  last = undefined;
  ok = () => this.status('OK');
  null = () => this.status(null);
  bulk = (bytes) => this.status(bytes.toString());
  text = (text) => this.status(text);
  verbatim = (text) => this.status(text);
  integer = (value) => this.status(value);
  double = (value) => this.status(value);
  boolean = (value) => this.status(Number(value));
  writeError = (line) => this.status(line);

  status(value) {
    this.last = value;
  }
}

/** Starts on `dir`, with directives by name. Rejects as a start would fail. */
export async function boot(dir, directives = {}, disk = UNSYNCED_DISK) {
  const given = { dir, 'enable-debug-command': 'yes', ...directives };
  const lines = Object.entries(given).map(([name, value]) => ({ words: [name, String(value)], origin: 'test' }));
  const logged = [];
  const write = (line) => logged.push(line);
  const log = Object.assign(new Log(''), { write: (_level, message) => write(message) });
  const core = createLoneCore({ config: new Config(lines), log, setStuck() {}, exit() {} });
  for (const attach of FEATURES) attach(core);
  const scripting = attachScripting(core);
  attachTransfer(core, scripting);
  const writer = new LocalWriter(disk);
  const persistence = attachPersistence(core, scripting, disk, writer);
  core.lifecycle.starting.emit();
  await core.lifecycle.start();

  const client = core.clients.createInternal(0);
  client.reply = new LastReply(core.errorCounts, createVoidOutbox(), undefined);
  const server = {
    ...persistence,
    core,
    writer,
    logged,
    /** Runs a command as a batch of its own. Of an aggregate it gives the last element, and of an error the text. */
    call(...words) {
      const args = Args.of(words.map(String));
      core.clock.sync();
      core.executor.process(client, core.commands.find(args), args);
      core.loop.publish();
      return client.reply.last;
    },
    digest: () => server.call('DEBUG', 'DIGEST'),
    info: (field) => new RegExp(`^${field}:(.*)$`, 'm').exec(server.call('INFO'))[1],
    /** Resolves once no save or rewrite is left. `meanwhile` is called between their steps. */
    async settle(meanwhile = () => {}) {
      while (persistence.snapshots.isBusy || persistence.dumps.isSaving) {
        meanwhile();
        await nextTurn();
      }
    },
    /** Leaves the files as a crash would. */
    kill() {
      writer.isStalled = true;
      persistence.aof.appender?.close();
      persistence.aof.appender = undefined;
      persistence.dumps.lock?.release();
      persistence.aof.folder?.lock.release();
    },
    shutDown(request = {}) {
      core.lifecycle.shutDown(request);
      server.kill();
    },
    /** Kills it, and passes its memory on unless a snapshot may still read that. */
    async discard() {
      server.kill();
      await nextTurn();
      if (!persistence.snapshots.isBusy && !core.loop.isScheduled) recycleSegments(core.store.arena);
    },
  };
  onTestFinished(server.discard);
  return server;
}

/** Starts, and gives what `read` finds. */
export async function afterRestart(dir, directives, read) {
  const server = await boot(dir, directives);
  const found = read(server);
  await server.discard();
  return found;
}

/** Runs a server on the folder for these commands, and then kills it. */
export async function session(dir, directives, ...commands) {
  const server = await boot(dir, directives);
  for (const command of commands) {
    server.call(...command.split(' '));
    await server.settle();
  }
  server.kill();
  return dir;
}

export async function expectRefusal(dir, directives, message) {
  const before = readFiles(dir);
  await expect(boot(dir, directives).then(() => 'started')).rejects.toThrow(message);
  expect(readFiles(dir)).toEqual(before);
}
