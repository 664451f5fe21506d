// Masters, replicas, and a master whose every byte a test chooses.
import { once } from 'node:events';
import { createServer } from 'node:net';
import { onTestFinished } from 'vitest';
import { Client } from './client.ts';
import { waitFor } from './process.ts';
import { serverForTest } from './server.ts';

export const NO_DELAY = ['--repl-diskless-sync-delay', '0'];
/** Without pings, offsets move only when a test writes. */
export const QUIET = [...NO_DELAY, '--repl-ping-replica-period', '3600', '--save', ''];

/** Gives a server a connection of its own, for `call` and `info`. */
export async function asNode(server) {
  const client = await server.connect();
  return Object.assign(server, {
    client,
    call: (...command) => client.call(...command),
    info: (...sections) => client.info(...sections),
  });
}

export async function startNode(args = [], options = {}) {
  return asNode(await serverForTest([...QUIET, '--enable-debug-command', 'local', ...args], options));
}

export function startNodes(count, args) {
  return Promise.all(Array.from({ length: count }, () => startNode(args)));
}

export function waitForField(node, field, value) {
  return waitFor(async () => (await node.info())[field] === String(value));
}

export function caughtUp(master, replica) {
  return waitFor(async () => {
    const [theirs, ours] = [await master.info('replication'), await replica.info('replication')];
    if (ours.master_link_stop_reason) throw new Error(ours.master_link_stop_reason);
    const isSamePlace = ['master_replid', 'master_repl_offset'].every((field) => ours[field] === theirs[field]);
    return ours.master_link_status === 'up' && isSamePlace;
  });
}

export async function follow(replica, master) {
  await replica.call('REPLICAOF', '127.0.0.1', master.port);
  await caughtUp(master, replica);
}

export async function startPair(masterArgs = [], replicaArgs = []) {
  const [master, replica] = await Promise.all([startNode(masterArgs), startNode(replicaArgs)]);
  await follow(replica, master);
  return { master, replica };
}

export async function syncCounts(node) {
  const { sync_full, sync_partial_ok } = await node.info('stats');
  return { full: Number(sync_full), partial: Number(sync_partial_ok) };
}

/** An RDB file of short string keys, with one object for each database, and without a checksum. */
export function rdbOf(...databases) {
  const byte = String.fromCharCode;
  const string = (text) => byte(text.length) + text;
  const sections = databases.map((entries, index) => {
    const keys = Object.entries(entries).map(([key, value]) => `\0${string(key)}${string(value)}`);
    return keys.length > 0 ? `\xfe${byte(index)}\xfb${byte(keys.length)}\0${keys.join('')}` : '';
  });
  return `REDIS0011${sections.join('')}\xff${'\0'.repeat(8)}`;
}

export async function startFakeMaster() {
  const links = [];
  const listener = createServer((socket) => links.push(new Client(socket))).listen(0, '127.0.0.1');
  await once(listener, 'listening');
  onTestFinished(() => {
    listener.close();
    for (const link of links) link.close();
  });
  let takenCount = 0;
  return {
    port: listener.address().port,
    /** Takes the next connection through the handshake. `request` is its PSYNC, which is left to the test. */
    async accept() {
      const link = await waitFor(() => links[takenCount]);
      takenCount++;
      for (;;) {
        const request = await link.read();
        if (request[0] === 'PSYNC') {
          // What comes now has empty lines in it, and is kept as it is.
          Object.assign(link, { request, heard: '' });
          link.socket.removeAllListeners('data').on('data', (text) => {
            link.heard += text;
          });
          return link;
        }
        link.write('+OK\r\n');
      }
    },
  };
}
