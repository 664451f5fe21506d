// What every installed copy must do, whichever way it was loaded. scripts/check-package.js runs the files of this folder.
const assert = require('node:assert/strict');
const { once } = require('node:events');
const { connect } = require('node:net');

async function ask({ host, port }, request) {
  const socket = connect(port, host);
  socket.write(`${request}\r\n`);
  const [reply] = await once(socket, 'data');
  socket.destroy();
  return String(reply);
}

module.exports = async function exercise(startServer) {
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
};
