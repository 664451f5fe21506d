// A host with fake timers that starts and stops servers, and then prints what has changed about its process.
const { existsSync, readdirSync, readFileSync } = require('node:fs');
const { connect } = require('node:net');
const { once } = require('node:events');
const { mock } = require('node:test');
const { startServer } = require('redthread');

function survey() {
  const signals = process.eventNames().filter((name) => /^SIG|^exit$|^uncaught/.test(String(name)));
  const threads = existsSync('/proc/self/task') ? readdirSync('/proc/self/task') : [];
  const children = readFileIfAny(`/proc/self/task/${process.pid}/children`);
  const descriptorCount = readdirSync('/dev/fd').length;
  return { signals, children, descriptorCount, threadCount: threads.length, files: readdirSync('.') };
}

function readFileIfAny(path) {
  return existsSync(path) ? readFileSync(path, 'latin1') : '';
}

/** Sends each request after the reply to the one before it, or after the end of the connection. */
async function serve(options, ...requests) {
  const redis = await startServer(options);
  const socket = connect(redis.port, redis.host).on('error', () => {});
  const closed = new Promise((resolve) => socket.on('close', resolve));
  for (const request of requests) {
    socket.write(`${request}\r\n`);
    await Promise.race([once(socket, 'data').catch(() => {}), closed]);
  }
  await Promise.all([redis[Symbol.asyncDispose](), closed]);
}

async function main() {
  mock.timers.enable();
  // The first failure also starts the threads and opens the descriptors that Node itself keeps.
  const refusal = await startServer({ maxmemory: 'plenty' }).catch((error) => error.message);
  await require('node:fs/promises').stat('.');
  const before = survey();
  await serve({ 'io-threads': 2, 'io-core-clients': 0 }, 'BLPOP list 0.001');
  await serve({}, 'BGSAVE');
  await serve({}, 'BGSAVE', 'SHUTDOWN');
  await serve({ appendonly: true }, 'SAVE', 'SHUTDOWN SAVE');
  process.stdout.write(JSON.stringify({ refusal, before, after: survey() }));
}

main();
