// A fresh V8 that has seen only GET inlines it everywhere, which no server in real use enjoys. So before it is
// measured, every server runs a mix of all command families, scripts and a BGSAVE.
import { once } from 'node:events';
import { connect } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { EXPECTED_ERROR, mix, preparation } from './command-mix.js';
import { encode } from './load.js';

const CONNECTION_COUNT = 160;
const TURN_COUNT = 10;
const END_MARK = 'end-of-batch';
const PATIENCE_MS = 60_000;

/** Its `send` resolves to the raw replies to a batch of commands. */
function open(port) {
  const socket = connect({ host: '127.0.0.1', port, noDelay: true }).setEncoding('latin1');
  async function send(...commands) {
    const timer = setTimeout(
      () => socket.destroy(new Error(`Port ${port} stopped answering its warm-up`)),
      PATIENCE_MS,
    );
    socket.write([...commands, ['PING', END_MARK]].map(encode).join(''), 'latin1');
    let replies = '';
    while (!replies.includes(END_MARK)) replies += (await once(socket, 'data'))[0];
    clearTimeout(timer);
    const error = replies.match(/^-[A-Z].*/gm)?.find((line) => !EXPECTED_ERROR.test(line));
    if (error) throw new Error(`The warm-up of port ${port} failed: ${error}`);
    return replies;
  }
  return { send, close: () => socket.destroy() };
}

async function runMix(client, index, turnCount) {
  if (index % 4 === 3) await client.send(['HELLO', 3]);
  for (let turn = 0; turn < turnCount; turn++) await client.send(...mix(`own:${index}`, index * turnCount + turn));
}

async function blockAndWake(waiter, pusher, turnCount) {
  for (let turn = 0; turn < turnCount; turn++) {
    await Promise.all([waiter.send(['BLPOP', 'queue', 0]), pusher.send(['RPUSH', 'queue', turn])]);
  }
}

async function save(client) {
  await client.send(['BGSAVE']);
  while ((await client.send(['INFO', 'persistence'])).includes('rdb_bgsave_in_progress:1')) await sleep(20);
}

/** Warms up the server on this loopback port. It leaves it empty, with a dump in its folder and no statistics. */
export async function warmUp(port, { connectionCount = CONNECTION_COUNT, turnCount = TURN_COUNT } = {}) {
  const [admin, subscriber, waiter, pusher] = Array.from({ length: 4 }, () => open(port));
  const clients = Array.from({ length: connectionCount }, () => open(port));
  try {
    await Promise.all([
      admin.send(...preparation()),
      subscriber.send(['SUBSCRIBE', 'warm-up'], ['PSUBSCRIBE', 'warm-*']),
    ]);
    await Promise.all([
      ...clients.map((client, index) => runMix(client, index, turnCount)),
      blockAndWake(waiter, pusher, turnCount * 10),
      save(admin),
    ]);
    await admin.send(['FLUSHALL', 'SYNC'], ['FUNCTION', 'FLUSH'], ['SCRIPT', 'FLUSH'], ['CONFIG', 'RESETSTAT']);
  } finally {
    for (const client of [admin, subscriber, waiter, pusher, ...clients]) client.close();
  }
}
