// Sentinels, ours or Redis's, whose life is tied to a test.
import { readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import { scratchFolder } from './process.ts';
import { serverForTest } from './server.ts';

export function folderForSentinel() {
  const dir = scratchFolder();
  onTestFinished(() => rmSync(dir, { recursive: true, force: true, maxRetries: 3 }));
  return dir;
}

/** Starts one with these lines in its config file or, given none, with the file that is in `options.dir`. */
export async function sentinelForTest(lines, { dir = folderForSentinel(), args = ['--sentinel'], ...options } = {}) {
  const configFile = join(dir, 'sentinel.conf');
  if (lines) writeFileSync(configFile, `${lines.join('\n')}\n`);
  const server = await serverForTest(args, { configFile, dir, defaults: [], ready: /Sentinel ID is/, ...options });
  const client = await server.connect();
  return Object.assign(server, {
    client,
    configFile,
    readConfig: () => readFileSync(configFile, 'latin1'),
    ask: (...words) => client.call('SENTINEL', ...words),
    describeMaster: async (name = 'main') => toObject(await server.ask('MASTER', name)),
    /** REPLICAS or SENTINELS. */
    list: async (kind, name = 'main') => (await server.ask(kind, name)).map(toObject),
  });
}

export function toObject(flat) {
  return Object.fromEntries(flat.flatMap((name, at) => (at % 2 === 0 ? [[name, flat[at + 1]]] : [])));
}
