// What the load generator sends: commands with placeholders, each with a weight.
import { randomBytes } from 'node:crypto';
import { parseSizes, sizes, uniform, weighted, zipf } from './distributions.js';

const RECORD_FIELDS = Array.from({ length: 10 }, (_, index) => `field${index} {value}`).join(' ');
const YCSB = { fill: `HSET load:user:{key} ${RECORD_FIELDS}`, zipf: 0.99, valueBytes: '100' };
const [READ, UPDATE] = ['HGETALL load:user:{key}', 'HSET load:user:{key} field{0-9} {value}'];
const SESSION = 'HSET load:session:{key} user {0-999999} token {value} seen {0-999999}';

/** `fill` is sent once for each key before the clock starts. */
export const PRESETS = {
  cache: {
    commands: ['9 GET load:cache:{key}', '1 SET load:cache:{key} {value} EX 3600'],
    fill: 'SET load:cache:{key} {value} EX 3600',
    zipf: 0.99,
    valueBytes: '32-1024',
  },
  sessions: {
    commands: [
      '6 HGETALL load:session:{key}',
      '2 HSET load:session:{key} seen {0-999999}',
      '2 EXPIRE load:session:{key} 1800',
    ],
    fill: SESSION,
    valueBytes: '64-512',
  },
  'ycsb-a': { ...YCSB, commands: [`50 ${READ}`, `50 ${UPDATE}`] },
  'ycsb-b': { ...YCSB, commands: [`95 ${READ}`, `5 ${UPDATE}`] },
  'ycsb-c': { ...YCSB, commands: [READ] },
};

/** After these, a connection no longer gives one reply for each request. */
const UNCOUNTABLE = /^(?:[ps]?(?:un)?subscribe|monitor|p?sync|quit|client (?:reply|tracking))(?: |$)/i;
const WORD = /"([^"]*)"|'([^']*)'|(\S+)/g;
const PLACEHOLDER = /(\{(?:key|same|value|\d+-\d+)\})/;
const KEY_DIGITS = 12;

function parseCommand(text) {
  const words = [...text.matchAll(WORD)].map(([, a, b, bare]) => Buffer.from(a ?? b ?? bare).toString('latin1'));
  const weight = /^\d*\.?\d+$/.test(words[0]) ? Number(words.shift()) : 1;
  if (words.length === 0 || weight === 0)
    throw new Error(`"${text}" must be a command, perhaps after a weight above 0`);
  if (UNCOUNTABLE.test(words.join(' '))) throw new Error(`${words[0]} cannot be timed: it does not give one reply`);
  return [weight, words];
}

const bulk = (text) => `$${text.length}\r\n${text}\r\n`;

function joined(parts) {
  if (parts.length === 1) return parts[0];
  return () => {
    let text = '';
    for (const part of parts) text += part();
    return text;
  };
}

/** A function that gives the command as RESP, with new draws for its placeholders. */
function compile(words, draws, random) {
  const compilePart = (part, at) => {
    if (at % 2 === 0) return part === '' ? [] : [() => part];
    if (draws[part]) return [draws[part]];
    const [least, most] = part.slice(1, -1).split('-').map(Number);
    return [() => String(least + Math.floor(random() * (most - least + 1)))];
  };
  const compileWord = (word) => {
    const constant = bulk(word);
    if (!PLACEHOLDER.test(word)) return () => constant;
    const draw = joined(word.split(PLACEHOLDER).flatMap(compilePart));
    return () => bulk(draw());
  };
  const header = `*${words.length}\r\n`;
  return joined([() => header, ...words.map(compileWord)]);
}

/**
 * Returns a function that gives one request after another. `mix` has `commands`, `keyCount`, `valueBytes` and perhaps
 * `zipf`. Throws if it makes no sense.
 */
export function createRequests({ commands, keyCount, zipf: exponent, valueBytes }, random = Math.random, drawKey) {
  const drawNumber = drawKey ?? (exponent ? zipf(keyCount, exponent, random) : uniform(keyCount, random));
  const parts = parseSizes(valueBytes);
  const drawSize = sizes(parts, random);
  const filler = randomBytes(Math.max(...parts.map(([, [, most]]) => most))).toString('base64url');
  let key = '0'.repeat(KEY_DIGITS);
  const draws = {
    '{key}': () => {
      key = String(drawNumber()).padStart(KEY_DIGITS, '0');
      return key;
    },
    '{same}': () => key,
    '{value}': () => filler.slice(0, drawSize()),
  };
  const choices = commands.map(parseCommand).map(([weight, words]) => [weight, compile(words, draws, random)]);
  const choose = weighted(choices, random);
  return choices.length === 1 ? choices[0][1] : () => choose()();
}

/** So many requests as one text. */
export function batchOf(nextRequest, count) {
  let text = '';
  for (let done = 0; done < count; done++) text += nextRequest();
  return text;
}
