// What every installed copy must do, whichever way it was loaded. scripts/check-package.js runs the files of this folder.
const assert = require('node:assert/strict');
const { once } = require('node:events');
const { mkdtempSync, rmSync } = require('node:fs');
const { connect } = require('node:net');
const { tmpdir } = require('node:os');
const { join } = require('node:path');

async function ask({ host, port }, request) {
  const socket = connect(port, host);
  socket.write(`${request}\r\n`);
  const [reply] = await once(socket, 'data');
  socket.destroy();
  return String(reply);
}

async function exerciseServer(startServer) {
  const redis = await startServer({ appendonly: true });
  try {
    await redis.clock.freeze();
    assert.equal(await ask(redis, 'SET k v EX 10'), '+OK\r\n');
    assert.equal(await ask(redis, 'BGSAVE SCHEDULE').then((reply) => reply[0]), '+');
    await redis.clock.advance(4000);
    await redis.restart();
    assert.equal(await ask(redis, 'TTL k'), ':6\r\n');
  } finally {
    await redis[Symbol.asyncDispose]();
  }
}

async function exerciseDatabase(open, attach) {
  const dir = mkdtempSync(join(tmpdir(), 'redthread-package-'));
  const db = await open(dir);
  try {
    const guest = await attach(dir);
    const popped = db.callBuffer('BLPOP', 'list', 0);
    await guest.call('RPUSH', 'list', Buffer.of(255));
    assert.deepEqual((await popped)[1], Buffer.of(255));
    await guest.close();
  } finally {
    await db.close();
    rmSync(dir, { recursive: true });
  }
}

module.exports = ({ startServer, open, attach }) =>
  exerciseServer(startServer).then(() => exerciseDatabase(open, attach));
