// The power is cut after every single operation on the disk, and a server is started on whatever that may leave.
import { rmSync } from 'node:fs';
import { expect, test } from 'vitest';
import { scratchFolder } from '../support/process.ts';
import { afterRestart, boot, folderForTest } from './rig.ts';
import { SimulatedDisk, writeFiles } from './simulated-disk.ts';

/**
 * `scenario` gets a server, `write`, which makes the next numbered transaction, and `promise`, which says that all so
 * far must survive. Each restart must find a whole number of transactions, and no fewer than were promised.
 */
async function expectToSurvive(directives, scenario, directivesAfter = directives) {
  const dir = folderForTest();
  const disk = new SimulatedDisk(dir);
  const promisedByFiles = new Map();
  let [written, promised] = [0, 0];
  disk.onStep = () => {
    for (const files of disk.aftermaths()) promisedByFiles.set(JSON.stringify(files), promised);
  };
  const server = await boot(dir, directives, disk);
  function promise() {
    promised = written;
    disk.onStep();
  }
  function write() {
    written++;
    for (const command of [['MULTI'], ['INCR', 'count'], ['INCRBY', 'sum', written], ['EXEC']]) server.call(...command);
    if (directives.appendfsync === 'always' && server.aof.syncedOffset >= 0) promise();
  }
  async function background(...command) {
    server.call(...command);
    write();
    await server.settle();
    write();
  }
  await scenario({ server, write, promise, background });
  server.kill();

  expect(promised).toBeGreaterThan(0);
  for (const [files, least] of promisedByFiles) {
    const copy = writeFiles(scratchFolder(), JSON.parse(files));
    const read = (loaded) => ['count', 'sum'].map((key) => Number(loaded.call('GET', key)));
    const [count, sum] = await afterRestart(copy, directivesAfter, read).finally(() =>
      rmSync(copy, { recursive: true }),
    );
    expect(count, files).toBeGreaterThanOrEqual(least);
    expect(sum, files).toBe((count * (count + 1)) / 2);
  }
}

test('a dump is the old one or the new one', async () => {
  await expectToSurvive({ save: '900 1' }, async ({ server, write, promise }) => {
    for (const command of ['SAVE', 'BGSAVE', 'SAVE']) {
      write();
      server.call(command);
      await server.settle();
      promise();
    }
  });
});

test('with appendfsync always, no acknowledged write is lost in a first start, a rewrite or a save', async () => {
  await expectToSurvive({ appendonly: 'yes', appendfsync: 'always' }, async ({ write, background }) => {
    write();
    await background('BGREWRITEAOF');
    await background('BGSAVE');
  });
});

test('with everysec, a rewrite leaves no gap and a dump is never ahead of the AOF', async () => {
  await expectToSurvive({ appendonly: 'yes' }, async ({ server, write, promise, background }) => {
    write();
    await background('BGREWRITEAOF');
    server.call('SAVE');
    promise();
  });
});

test('switching the AOF off and on loses nothing that was saved or logged', async () => {
  await expectToSurvive(
    { appendonly: 'yes', appendfsync: 'always' },
    async ({ server, write, promise, background }) => {
      write();
      server.call('CONFIG', 'SET', 'appendonly', 'no');
      write();
      server.call('SAVE');
      promise();
      await background('CONFIG', 'SET', 'appendonly', 'yes');
    },
  );
});

test("a replica has its old data or its master's, and every write after the sync", async () => {
  await expectToSurvive({ appendonly: 'yes', appendfsync: 'always' }, async ({ server, write, promise }) => {
    write();
    const path = server.dumps.temporaryPath();
    server.snapshots.writeNow({ path });
    await server.loadFromMaster(path, { swaps: true, keepsFile: true });
    write();
    promise();
  });
});
