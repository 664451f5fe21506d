/**
 * Sends the same seeded commands to redthread and to real Redis, compares every reply and the final data, and shrinks
 * a sequence that differs.
 *
 * A file in families/ exports `family`, with:
 *   commands    functions from Dice to a command, as an array that may be nested
 *   setUp       optional: a function from Dice to the commands that open a sequence, such as CONFIG SET
 *   normalize   optional: by command name in upper case, a function from the parsed reply and the command to what
 *               should be equal. Other replies are compared byte for byte
 *   length      optional: how many commands a sequence has, where they are slow
 *   isSafe      optional: whether a command that was damaged on purpose may be sent; one that would block may not
 */
import { isDeepStrictEqual } from 'node:util';
import { encode, ReplyError } from '../../support/client.ts';
import { startPeer } from '../../support/peers.ts';
import { startServer } from '../../support/process.ts';
import { Dice } from './dice.ts';

const SEQUENCE_LENGTH = 150;
const DAMAGE_CHANCE = 0.08;
const SERVER_ARGS = ['--enable-debug-command', 'local'];
/** Our connection keeps moving between threads, which no reply may show. */
const SHUFFLING = ['--io-threads', '3', '--io-shuffle-interval', '20'];

export const unordered = (reply) => (Array.isArray(reply) ? reply.map((element) => String(element)).sort() : reply);

/** For a flat list of fields and values. */
export function unorderedPairs(reply) {
  if (!Array.isArray(reply)) return reply;
  return unordered(reply.flatMap((field, index) => (index % 2 === 0 ? [`${field}=${reply[index + 1]}`] : [])));
}

/** For random replies. */
export const shapeOnly = (reply) => (Array.isArray(reply) ? reply.length : reply === null);

const READERS = {
  string: (key) => ['GET', key],
  list: (key) => ['LRANGE', key, 0, -1],
  set: (key) => ['SMEMBERS', key],
  zset: (key) => ['ZRANGE', key, 0, -1, 'WITHSCORES'],
  hash: (key) => ['HGETALL', key],
  array: (key) => ['ARSCAN', key, 0, '18446744073709551614'],
  stream: (key) => ['XRANGE', key, '-', '+'],
  vectorset: (key) => ['DEBUG', 'DIGEST-VALUE', key],
};
const ORDERINGS = { set: unordered, hash: unorderedPairs };

/** The keys of a client's database, in a form that is equal on two servers that hold the same data. */
export async function readData(client) {
  const keys = new Set();
  for (let cursor, found; cursor !== '0'; ) {
    [cursor, found] = await client.call('SCAN', cursor ?? 0, 'COUNT', 1000);
    for (const key of found) keys.add(key);
  }
  const sorted = [...keys].sort();
  const types = await client.pipeline(sorted.map((key) => ['TYPE', key]));
  const contents = await client.pipeline(sorted.map((key, index) => READERS[types[index]](key)));
  return sorted.map((key, index) => [key, types[index], ORDERINGS[types[index]]?.(contents[index]) ?? contents[index]]);
}

function damage(command, dice) {
  const at = dice.int(1, command.length);
  return dice.pick(
    () => command.toSpliced(at, 1),
    () => command.toSpliced(at, 1, dice.odd()),
    () => command.toSpliced(at, 0, dice.odd()),
    () => [...command, ...command.slice(at)],
  )();
}

function generate(family, seed) {
  const dice = new Dice(seed);
  const flatten = (command) => command.flat(Number.POSITIVE_INFINITY).map(String);
  const { length = SEQUENCE_LENGTH } = family;
  const body = dice.times(length, length, () => {
    const command = flatten(dice.pick(...family.commands)(dice));
    const damaged = dice.chance(DAMAGE_CHANCE) ? damage(command, dice) : command;
    return (family.isSafe?.(damaged) ?? true) ? damaged : command;
  });
  return { protocol: dice.pick(2, 3), opening: (family.setUp?.(dice) ?? []).map(flatten), body };
}

async function observe(server, family, { protocol, opening, body }) {
  const client = await server.connect();
  await client.pipeline([['FLUSHALL'], ['HELLO', protocol], ...opening]);
  client.write(body.map(encode).join(''));
  const observations = [];
  for (const command of body) {
    const { value, raw } = await client.readFull();
    const normalize = value instanceof ReplyError ? undefined : family.normalize?.[command[0].toUpperCase()];
    observations.push(normalize ? normalize(value, command) : raw);
  }
  observations.push(await readData(client));
  server.closeClients();
  return observations;
}

export class Fuzzer {
  static async start() {
    const fuzzer = new Fuzzer();
    [fuzzer.ours, fuzzer.theirs] = await Promise.all([
      startServer([...SERVER_ARGS, ...SHUFFLING]),
      startPeer('redis8', SERVER_ARGS),
    ]);
    return fuzzer;
  }

  stop() {
    return Promise.all([this.ours.stop(), this.theirs.stop()]);
  }

  /** Resolves to undefined, or to a description of the shortest differing sequence that it could find. */
  async check(family, seed) {
    let sequence = generate(family, seed);
    let difference = await this.#compare(family, sequence);
    if (!difference) return undefined;
    for (let size = SEQUENCE_LENGTH; size >= 1 && !difference.isFatal; size = Math.floor(size / 2)) {
      for (let at = 0; at < sequence.body.length && !difference.isFatal; ) {
        const shorter = { ...sequence, body: sequence.body.toSpliced(at, size) };
        const found = await this.#compare(family, shorter);
        if (found) [sequence, difference] = [shorter, found];
        else at += size;
      }
    }
    const lines = [...sequence.opening, ...sequence.body].map((command) => `  ${JSON.stringify(command)}`);
    return [`seed ${seed}, RESP${sequence.protocol}:`, ...lines, difference.text].join('\n');
  }

  async #compare(family, sequence) {
    let ours;
    let theirs;
    try {
      [ours, theirs] = await Promise.all([this.ours, this.theirs].map((server) => observe(server, family, sequence)));
    } catch (error) {
      return { isFatal: true, text: `${error.message}\n${this.ours.output.slice(-2000)}` };
    }
    const at = ours.findIndex((observation, index) => !isDeepStrictEqual(observation, theirs[index]));
    if (at < 0) return undefined;
    const show = (value) => JSON.stringify(value, (_, part) => (typeof part === 'bigint' ? String(part) : part));
    const subject = at < sequence.body.length ? show(sequence.body[at]) : 'the final data';
    return { text: `${subject}\n  redthread: ${show(ours[at])}\n  Redis:     ${show(theirs[at])}` };
  }
}
