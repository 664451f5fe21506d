// Every data command on small, medium and large values: Redis's CPU time for it over ours, all threads counted.
import { once } from 'node:events';
import { connect } from 'node:net';
import { CYCLE_GROUPS, memberOf, textOf, VALUE } from '../lib/command-cycles.js';
import { cpuSecondsByThread } from '../lib/cpu-time.js';
import { encode } from '../lib/load.js';
import { compareInRounds } from '../lib/rounds.js';
import { withServers } from '../lib/servers.js';

const PIPELINE = 16;
const CONNECTIONS = 4;
const LEAST = 0.7;
const FURTHER_ROUNDS = 16;
/** A measurement takes this share of `--seconds`, since there are hundreds. */
const TIME_SHARE = 1 / 20;
/** V8 compiles a command's code in the background, after some thousands of calls. That is not what is measured. */
const MAX_WARM_UP_MEASUREMENTS = 40;
const QUIET_COUNT = 4;
const QUIET_SHARE = 0.03;
/** The pipelines of a cycle are made beforehand: so many, or fewer if they are long. */
const PREPARED_COUNT = 512;
const PREPARED_BYTES = 2 ** 22;
const END = encode(['ECHO', 'end of the pipeline']);
const END_REPLY = Buffer.from('end of the pipeline\r\n');

const below = (limit) => Math.floor(Math.random() * limit);
const keyOf = (number) => `key:${number}`;

function spellOut(cycle, { size, keyCount, text, payload }) {
  const first = below(keyCount);
  const values = { size, text, payload, v: VALUE, n: below(size), new: `new:${below(1e6)}` };
  Object.assign(values, { k: keyOf(first), k2: keyOf((first + 1 + below(keyCount - 1)) % keyCount) });
  Object.assign(values, { m: memberOf(below(size)), m2: memberOf(below(size)) });
  const fillIn = (word) => word.replace(/\{(\w+)\}/g, (_, name) => values[name]);
  return cycle.split('; ').map((command) => command.split(' ').map(fillIn));
}

function preparePipelines(cycle, data) {
  const pipelines = [];
  for (let sizeBytes = 0; pipelines.length < PREPARED_COUNT && sizeBytes < PREPARED_BYTES; ) {
    const commands = Array.from({ length: PIPELINE }, () => spellOut(cycle, data)).flat();
    pipelines.push(Buffer.from(commands.map(encode).join('') + END, 'latin1'));
    sizeBytes += pipelines.at(-1).length;
  }
  return pipelines;
}

/** Resolves to a function that sends one pipeline, and resolves when all of it has been answered. */
async function openConnection({ name, port }) {
  let [tail, onEnd, isAtStart] = [Buffer.alloc(0), undefined, true];
  const callback = (length, buffer) => {
    if (isAtStart && buffer[0] === '-'.charCodeAt(0)) throw new Error(`${name}: ${buffer.toString('latin1', 0, 100)}`);
    tail = Buffer.concat([tail, buffer.subarray(Math.max(length - END_REPLY.length, 0), length)]);
    tail = tail.subarray(-END_REPLY.length);
    isAtStart = tail.equals(END_REPLY);
    if (isAtStart) onEnd();
  };
  const socket = connect({
    host: '127.0.0.1',
    port,
    noDelay: true,
    onread: { buffer: Buffer.alloc(2 ** 18), callback },
  });
  await once(socket, 'connect');
  // It ends with its server.
  socket.on('error', () => {}).unref();
  return (pipeline) =>
    new Promise((resolve) => {
      onEnd = resolve;
      socket.write(pipeline);
    });
}

/** `rate` is cycles for each second of the server's CPU time. `asideShare` of that was not its busiest thread's. */
async function measure(server, pipelines, seconds) {
  const [before, deadlineMs] = [cpuSecondsByThread(server.child.pid), performance.now() + seconds * 1000];
  let sentCount = 0;
  const keepSending = async (send) => {
    while (sentCount === 0 || performance.now() < deadlineMs) await send(pipelines[sentCount++ % pipelines.length]);
  };
  await Promise.all(server.senders.map(keepSending));
  const spent = [...cpuSecondsByThread(server.child.pid)].map(([id, total]) => total - (before.get(id) ?? 0));
  const cpuSeconds = spent.reduce((sum, one) => sum + one);
  return { rate: (sentCount * PIPELINE) / cpuSeconds, asideShare: 1 - Math.max(...spent) / cpuSeconds };
}

/** Measures until the other threads have been all but idle a few times in a row. */
async function warmUp(measureOnce) {
  for (let left = MAX_WARM_UP_MEASUREMENTS, quietCount = 0; left > 0 && quietCount < QUIET_COUNT; left--) {
    quietCount = (await measureOnce()).asideShare < QUIET_SHARE ? quietCount + 1 : 0;
  }
}

/** A pause of a few tenths of a second can spoil most of a case's rounds. So a low one gets more, and all of them count. */
async function compareWithCare(servers, rounds, measureOnce) {
  const first = await compareInRounds(servers, rounds, measureOnce);
  if (first.ratio >= LEAST) return first;
  return compareInRounds(servers, FURTHER_ROUNDS, measureOnce, Object.values(first.samples));
}

async function fill(servers, group, [size, keyCount]) {
  const commands = Array.from({ length: keyCount }, (_, number) => group.fill(keyOf(number), size)).flat();
  const request = Buffer.from([['FLUSHALL'], ...commands].map(encode).join('') + END, 'latin1');
  for (const server of servers) await server.senders[0](request);
  const payload = (await servers[0].client.dumpBuffer(keyOf(0))).toString('latin1');
  return { size, keyCount, payload, text: textOf(size) };
}

function describe({ title, ratio, servers }) {
  const times = Object.values(servers).map(({ rate }) =>
    `${Math.round(1e9 / rate).toLocaleString('en')} ns`.padStart(14),
  );
  return `${ratio.toFixed(2).padStart(6)}${times.join('')}  ${title}`;
}

export function commands({ kinds, rounds, seconds, match, report }) {
  const compared = kinds.filter(({ name }) => name !== 'Valkey').map((kind) => ({ ...kind, cold: true }));
  return withServers(compared, [], async (servers) => {
    for (const server of servers) {
      server.senders = await Promise.all(Array.from({ length: CONNECTIONS }, () => openConnection(server)));
    }
    const results = [];
    for (const [groupName, group] of Object.entries(CYCLE_GROUPS)) {
      for (const [sizeName, shape] of Object.entries(group.sizes)) {
        let data;
        for (const cycle of group.cycles) {
          const title = `${groupName}, ${sizeName}: ${cycle}`;
          if (!match.test(title)) continue;
          data ??= await fill(servers, group, shape);
          const pipelines = preparePipelines(cycle, data);
          const compare = (server) => measure(server, pipelines, seconds * TIME_SHARE);
          await warmUp(() => compare(servers[0]));
          results.push({ title, ...(await compareWithCare(servers, rounds, compare)) });
        }
      }
    }
    if (results.length === 0) return;
    for (const result of results.sort((a, b) => a.ratio - b.ratio)) report(result, describe(result));
    const mean = Math.exp(results.reduce((sum, { ratio }) => sum + Math.log(ratio), 0) / results.length);
    const slowCount = results.filter(({ ratio }) => ratio < LEAST).length;
    const summary = `Geometric mean ${mean.toFixed(2)}; ${slowCount} of ${results.length} below ${LEAST}`;
    report({ title: 'all commands', ratio: mean, peer: 'Redis' }, summary);
  });
}
