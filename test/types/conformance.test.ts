// What every type must do. Each has test/types/NAME/samples.ts, which exports:
//   samples   by name, a function from a key to the commands that build a value: one for each encoding and size
//   changes   a function from a key and a step to commands that succeed on any sample, and together change it
import { existsSync, readdirSync } from 'node:fs';
import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';
import { describe, expect, test } from 'vitest';
import { Slice } from '../../src/bytes/slice.ts';
import { OutOfMemory } from '../../src/core/memory/ref.ts';
import { openPayload, restoreValue } from '../../src/persistence/rdb/payload.ts';
import { TYPES } from '../../src/types/index.ts';
import { afterRestart, boot, folderForTest } from '../persistence/rig.ts';
import { caughtUp, follow, startNodes } from '../support/replication.ts';
import { moveEverything, starve } from '../support/store.ts';
import { FAR_MS } from './sampling.ts';

setFlagsFromString('--expose-gc');
const collectGarbage = runInNewContext('gc');

const entries = readdirSync(new URL('../../src/types', import.meta.url), { withFileTypes: true });
const folders = entries
  .map(({ name }) => name)
  .filter((name) => existsSync(new URL(`../../src/types/${name}/index.ts`, import.meta.url)));
const subjects = await Promise.all(folders.map(async (name) => ({ name, ...(await import(`./${name}/samples.ts`)) })));
const MAX_REFUSED = 400;
const REFUSAL_SPACING = 1.2;
const NO_FILES = { save: '' };

async function bootWith(samples, dir = folderForTest(), directives = NO_FILES) {
  const server = await boot(dir, directives);
  for (const [key, build] of Object.entries(samples)) runAll(server, build(key));
  return server;
}

function runAll(server, commands) {
  const countErrors = () => server.core.errorCounts.total;
  for (const command of commands) {
    const errorsBefore = countErrors();
    const reply = server.call(...command);
    if (countErrors() !== errorsBefore) throw new Error(`${command[0]} failed: ${reply}`);
  }
}

const describeKey = (server, key) =>
  `${server.call('OBJECT', 'ENCODING', key)} ${server.call('DEBUG', 'DIGEST-VALUE', key)}`;

function expectAllFreed({ core }) {
  core.keyspace.context.reclaimer.work();
  expect({ bytes: core.store.arena.usedBytes, handles: core.store.handles.size }).toEqual({ bytes: 0, handles: 0 });
}

/** Runs `task` with every allocation refused from the nth on, and returns whether it got that far. */
function isRefused(store, nth, task) {
  const feed = starve(store, nth);
  try {
    task();
    return false;
  } catch (error) {
    if (error instanceof OutOfMemory) return true;
    throw error;
  } finally {
    feed();
  }
}

function compactAll({ core: { keyspace, store } }) {
  const relocate = moveEverything(store.arena);
  const { data } = keyspace.databases[0];
  const handleIds = [];
  const pass = (compact) => {
    for (let cursor = compact(0); cursor !== 0; ) cursor = compact(cursor);
  };
  for (const part of [data.expiring, ...data.indexes]) pass((cursor) => part.compact(cursor, relocate));
  pass((cursor) => data.compactKeys(cursor, relocate, handleIds));
  for (const id of handleIds) pass((cursor) => store.handles.get(id).compact(cursor, relocate));
}

test('every type has samples', async () => {
  const server = await boot(folderForTest(), NO_FILES);
  const sampled = subjects.flatMap(({ name, samples }) => {
    return Object.entries(samples).map(([sample, build]) => {
      runAll(server, build(`${name} ${sample}`));
      return server.call('TYPE', `${name} ${sample}`);
    });
  });
  expect(new Set(sampled)).toEqual(new Set(TYPES.map(({ name }) => name)));
});

describe.each(subjects)('$name', ({ samples, changes }) => {
  const keys = Object.keys(samples);
  const changeAll = (server, step) =>
    runAll(
      server,
      keys.flatMap((key) => changes(key, step)),
    );

  test('a copy is equal and shares nothing, and a value keeps through RENAME, MOVE and an expiry', async () => {
    const server = await bootWith(samples);
    for (const key of keys) {
      const original = describeKey(server, key);
      const db = server.core.keyspace.databases[0];
      if (db.inspect(Slice.of(key)).definition.refusesCopy) db.copy(Slice.of(key), db, Slice.of('copy'));
      else runAll(server, [['COPY', key, 'copy']]);
      runAll(server, changes(key, 1));
      expect(describeKey(server, key), key).not.toBe(original);
      runAll(server, [
        ['DEL', key],
        ['RENAME', 'copy', 'a much longer name than before'],
        ['PEXPIREAT', 'a much longer name than before', FAR_MS],
        ['MOVE', 'a much longer name than before', 1],
        ['SWAPDB', 0, 1],
        ['RENAME', 'a much longer name than before', 'copy'],
        ['PERSIST', 'copy'],
      ]);
      expect(describeKey(server, 'copy'), key).toBe(original);
      runAll(server, [...changes('copy', 2), ['DEL', 'copy'], ['SWAPDB', 0, 1]]);
    }
    expectAllFreed(server);
  });

  test.each([
    ['expiry', (key) => [['PEXPIREAT', key, 1]]],
    [
      'an overwrite',
      (key) => [
        ['SET', key, 'v'],
        ['DEL', key],
      ],
    ],
    ['FLUSHALL', () => [['FLUSHALL', 'ASYNC']]],
    [
      'eviction',
      () => [['CONFIG', 'SET', 'maxmemory-policy', 'allkeys-lru', 'maxmemory-eviction-tenacity', 100, 'maxmemory', 1]],
    ],
  ])('%s frees every byte', async (_, remove) => {
    const server = await bootWith(samples);
    runAll(server, keys.flatMap(remove));
    expect(server.call('DBSIZE')).toBe(0);
    expectAllFreed(server);
  });

  test('a copy or a load that is refused memory at any point frees all that it had taken', async () => {
    const server = await bootWith(samples);
    const { store, keyspace } = server.core;
    const [db] = keyspace.databases;
    const faults = [];
    for (const key of keys) {
      const [name, payload] = [key, server.call('DUMP', key)].map((text) => Slice.of(text));
      const ways = {
        copy: () => keyspace.context.reclaimer.add(db.inspect(name).handle.clone()),
        load: () => db.data.destroy(restoreValue(openPayload(payload), store, { key: name, dataset: db.data })),
      };
      if (!db.inspect(name).isLarge) delete ways.copy;
      for (const [way, make] of Object.entries(ways)) {
        const { usedBytes } = store.arena;
        for (let nth = 1; nth < MAX_REFUSED && isRefused(store, nth, make); nth = Math.ceil(nth * REFUSAL_SPACING)) {
          keyspace.context.reclaimer.work();
          if (store.arena.usedBytes === usedBytes) continue;
          faults.push(`${way} of ${key} at ${nth}: ${store.arena.usedBytes - usedBytes}`);
          break;
        }
        keyspace.context.reclaimer.work();
      }
    }
    expect(faults).toEqual([]);
  });

  test('RESTORE gives back what DUMP was given', async () => {
    const server = await bootWith(samples);
    for (const key of keys) {
      runAll(server, [['RESTORE', 'restored', 0, server.call('DUMP', key), 'REPLACE']]);
      expect(describeKey(server, 'restored'), key).toBe(describeKey(server, key));
      runAll(server, [...changes('restored', 1), ...changes(key, 1)]);
      expect(server.call('DEBUG', 'DIGEST-VALUE', 'restored'), key).toBe(server.call('DEBUG', 'DIGEST-VALUE', key));
    }
    server.call('FLUSHALL');
    expectAllFreed(server);
  });

  test.each([
    ['a dump', 'BGSAVE', NO_FILES],
    ['an AOF with an RDB base', 'BGREWRITEAOF', { ...NO_FILES, 'aof-use-rdb-preamble': 'yes' }],
    ['an AOF of commands', 'BGREWRITEAOF', { ...NO_FILES, 'aof-use-rdb-preamble': 'no' }],
  ])('%s has the values of its start, while they change and are deleted', async (_, command, directives) => {
    const dir = folderForTest();
    const server = await bootWith(samples, dir, directives);
    server.call('PEXPIREAT', keys.at(-1), FAR_MS);
    const before = server.digest();
    server.call(command);
    for (let step = 1; step <= 6; step++) {
      changeAll(server, step);
      server.snapshots.step();
    }
    server.call('DEL', ...keys);
    await server.settle();
    expectAllFreed(server);
    server.kill();
    const appendonly = command === 'BGSAVE' ? 'no' : 'yes';
    expect(await afterRestart(dir, { ...directives, appendonly }, (loaded) => loaded.digest())).toBe(before);
  });

  test('the AOF has every change', async () => {
    const [dir, directives] = [folderForTest(), { ...NO_FILES, appendonly: 'yes' }];
    const server = await bootWith(samples, dir, directives);
    changeAll(server, 1);
    const digest = server.digest();
    server.kill();
    expect(await afterRestart(dir, directives, (loaded) => loaded.digest())).toBe(digest);
  });

  test('compaction may move every block', async () => {
    const [server, unmoved] = [await bootWith(samples), await bootWith(samples)];
    for (let step = 1; step <= 2; step++) {
      compactAll(server);
      for (const each of [server, unmoved]) changeAll(each, step);
    }
    expect(server.digest()).toBe(unmoved.digest());
    server.call('FLUSHALL');
    expectAllFreed(server);
  });

  test('used_memory counts all that copies of a value take, on the heap too', async () => {
    const server = await bootWith(samples);
    const { arena, handles } = server.core.store;
    const db = server.core.keyspace.databases[0];
    const takenBytes = () => {
      collectGarbage();
      const { heapUsed } = process.memoryUsage();
      return heapUsed - handles.heapBytes;
    };
    const [heapBefore, usedBefore] = [takenBytes(), arena.usedBytes];
    let statedBytes = 0;
    for (const key of keys) {
      const count = Math.ceil(Math.min(5000, 2_000_000 / server.call('MEMORY', 'USAGE', key)));
      for (let index = 0; index < count; index++) db.copy(Slice.of(key), db, Slice.of(`${key} ${index}`));
      statedBytes += count * server.call('MEMORY', 'USAGE', `${key} 0`);
    }
    const usedBytes = arena.usedBytes - usedBefore;
    expect(takenBytes() - heapBefore).toBeLessThan(usedBytes / 4 + 1_000_000);
    expect(statedBytes / usedBytes).toBeGreaterThan(0.7);
    expect(statedBytes / usedBytes).toBeLessThan(1.1);
  });
});

test('a replica gets every sample by a full sync, and follows its changes', async () => {
  const [master, replica] = await startNodes(2);
  const each = (make) =>
    subjects.flatMap((subject) =>
      Object.keys(subject.samples).flatMap((name) => make(subject, name, `${subject.name} ${name}`)),
    );
  await master.client.pipeline(each(({ samples }, name, key) => samples[name](key)));
  await follow(replica, master);
  await master.client.pipeline(each(({ changes }, _, key) => changes(key, 1)));
  await caughtUp(master, replica);
  expect(await master.info('errorstats')).toEqual({});
  expect(await replica.call('DEBUG', 'DIGEST')).toBe(await master.call('DEBUG', 'DIGEST'));
});
