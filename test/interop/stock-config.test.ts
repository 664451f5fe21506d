import { readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { Config } from '../../src/config/config.ts';
import { peerProgram, startPeer } from '../support/peers.ts';
import { scratchFolder } from '../support/process.ts';
import { serverForTest } from '../support/server.ts';

test.each(['redis6', 'redis72', 'redis74', 'redis8'])(
  'the redis.conf that comes with %s starts the server',
  async (peer) => {
    const stock = readFileSync(join(peerProgram(peer), '../../etc/redis.conf'), 'utf8');
    const dir = scratchFolder();
    onTestFinished(() => rmSync(dir, { recursive: true, force: true, maxRetries: 3 }));
    // The package names a data folder that it does not create, which stops Redis too.
    const configFile = join(dir, 'redis.conf');
    writeFileSync(configFile, stock.replace(/^dir .*/m, 'dir ./'));
    const server = await serverForTest(['--pidfile', 'pid'], { configFile, dir, defaults: [] });
    expect(await (await server.connect()).call('CONFIG', 'GET', 'appendonly')).toEqual(['appendonly', 'no']);
  },
);

test.each(['redis6', 'redis72', 'redis74', 'redis8', 'valkey9'])(
  'every directive of %s is accepted with its default',
  async (peer) => {
    const server = await startPeer(peer);
    onTestFinished(() => server.stop());
    const pairs = await (await server.connect()).call('CONFIG', 'GET', '*');
    const refusals = pairs.flatMap((name, index) => {
      try {
        // An empty value is how CONFIG GET shows that there is no such line.
        const isEmpty = pairs[index + 1] === '';
        if (index % 2 === 0 && !(isEmpty && new Config().settings.has(name)))
          new Config([{ words: [name, pairs[index + 1]], origin: peer }]);
        return [];
      } catch (error) {
        return [error.message];
      }
    });
    expect(refusals).toEqual([]);
  },
);
