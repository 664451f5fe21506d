/**
 * Compares one key on two servers through the commands that clients use, since equal values can be stored differently.
 * A value is read a page at a time, so neither server is held up and no large value is ever in memory.
 */
import type { Model } from '../model.ts';
import { toMap } from '../remote/remote-server.ts';
import { Refusal, type Value } from '../remote/reply-parser.ts';
import { Difference, expectEqual, type Pair } from './pair.ts';

const PAGE_ELEMENTS = 256;
const PAGE_BYTES = 128 * 1024;
/** Hundreds of keys are compared at once, but larger collections one at a time: their pages may be large too. */
const LARGE_VALUE_BYTES = 256 * 1024;
/** The version and checksum that end a payload of DUMP. */
const PAYLOAD_SEAL_BYTES = 10;
/** Redis 6.2 tells only the time that is left, and sends its replicas that too. */
const TTL_TOLERANCE_MS = 2000;
const NO_EXPIRY = -1;
const CONTENT = 'its value differs';
const LENGTH = 'its length differs';

type Comparison = (pair: Pair, key: string) => Promise<void>;
type Entry = [id: string, ...rest: Value[]];

/** For a value that has an order. */
async function compareRanges(
  pair: Pair,
  words: (first: number, last: number) => (string | number)[],
  pageLength: number,
  pick?: (page: string[]) => unknown,
): Promise<void> {
  for (let first = 0; ; first += pageLength) {
    const page = await pair.same<string[]>(CONTENT, words(first, first + pageLength - 1), pick);
    if (page.length < pageLength) return;
  }
}

/** For one that has none: if both have as many elements, and the copy has each of the original's, they are equal. */
async function compareScans(
  pair: Pair,
  scan: string,
  key: string,
  lookUp: (page: string[]) => Promise<void>,
): Promise<void> {
  let cursor = '0';
  do {
    const [next, page] = await pair.fromOriginal<[string, string[]]>(scan, key, cursor, 'COUNT', PAGE_ELEMENTS);
    if (page.length > 0) await lookUp(page);
    cursor = next;
  } while (cursor !== '0');
}

async function compareFieldExpiries(pair: Pair, key: string, fields: string[]): Promise<void> {
  const words = ['HPEXPIRETIME', key, 'FIELDS', fields.length, ...fields];
  const none = fields.map(() => NO_EXPIRY);
  const [original, copy] = await Promise.all([
    pair.hasFieldExpiries[0] ? pair.fromOriginal(...words) : none,
    pair.hasFieldExpiries[1] ? pair.fromCopy(...words) : none,
  ]);
  expectEqual("a field's expiry differs", original, copy);
}

/** For what is listed by stream id. */
async function compareById(
  pair: Pair,
  what: string,
  words: (start: string) => (string | number)[],
  pick?: (page: Entry[]) => unknown,
): Promise<void> {
  for (let start = '-'; ; ) {
    const page = await pair.same<Entry[]>(what, words(start), pick);
    if (page.length < PAGE_ELEMENTS) return;
    start = `(${page[page.length - 1][0]}`;
  }
}

const fieldOf = (name: string) => (fields: Value[]) => toMap(fields).get(name);

/** Idle times and delivery counts are left out: a master does not tell its replicas of every change to them. */
async function compareStream(pair: Pair, key: string): Promise<void> {
  await pair.same('its last id differs', ['XINFO', 'STREAM', key], fieldOf('last-generated-id'));
  await compareById(pair, CONTENT, (start) => ['XRANGE', key, start, '+', 'COUNT', PAGE_ELEMENTS]);
  const groups = await pair.same<Value[][]>('its groups differ', ['XINFO', 'GROUPS', key], (all) =>
    ['name', 'last-delivered-id'].map((name) => all.map(fieldOf(name))),
  );
  for (const group of groups.map(fieldOf('name')) as string[]) {
    const pending = (start: string) => ['XPENDING', key, group, start, '+', PAGE_ELEMENTS];
    await compareById(pair, 'its pending entries differ', pending, (page) => page.map(([id, owner]) => [id, owner]));
  }
}

/** Servers print one score in different ways. */
const withScores = (page: string[]) =>
  page.map((word, at) => (at % 2 ? String(Number(word.replace('inf', 'Infinity'))) : word));

const COMPARISONS = new Map<string, Comparison>([
  ['string', (pair, key) => compareRanges(pair, (first, last) => ['GETRANGE', key, first, last], PAGE_BYTES)],
  ['list', (pair, key) => compareRanges(pair, (first, last) => ['LRANGE', key, first, last], PAGE_ELEMENTS)],
  [
    'zset',
    (pair, key) =>
      compareRanges(pair, (first, last) => ['ZRANGE', key, first, last, 'WITHSCORES'], PAGE_ELEMENTS, withScores),
  ],
  [
    'set',
    async (pair, key) => {
      await pair.same(LENGTH, ['SCARD', key]);
      await compareScans(pair, 'SSCAN', key, async (members) => {
        const found = await pair.fromCopy<number[]>('SMISMEMBER', key, ...members);
        if (found.includes(0)) throw new Difference(CONTENT, members, found);
      });
    },
  ],
  [
    'hash',
    async (pair, key) => {
      await pair.same(LENGTH, ['HLEN', key]);
      await compareScans(pair, 'HSCAN', key, async (page) => {
        const entries = toMap(page);
        const fields = [...entries.keys()];
        expectEqual(CONTENT, [...entries.values()], await pair.fromCopy('HMGET', key, ...fields));
        await compareFieldExpiries(pair, key, fields);
      });
    },
  ],
  ['stream', compareStream],
]);

/** For any other type. Payloads that differ may still hold one value, which the model can tell if it has the type. */
async function comparePayloads(pair: Pair, key: string, model: Model): Promise<void> {
  const payloads = await pair.fromBoth<string | null>('DUMP', key);
  const [original, copy] = payloads.map((payload) => payload?.slice(0, -PAYLOAD_SEAL_BYTES));
  if (original === copy) return;
  const [first, second] = payloads.map((payload) => {
    const trial = model.load(key, payload ?? '');
    return trial instanceof Refusal ? payload : trial.digest;
  });
  expectEqual(CONTENT, first, second);
}

function compareExpiries(pair: Pair, [original, copy]: number[]): void {
  const toleranceMs = pair.hasExpiryTimes || original < 0 || copy < 0 ? 0 : TTL_TOLERANCE_MS;
  if (Math.abs(original - copy) <= toleranceMs) return;
  throw new Difference('its expiry differs', pair.hasExpiryTimes && [original, copy]);
}

/** Resolves to the first difference, if there is one. */
export async function compareKey(pair: Pair, key: string, model: Model): Promise<Difference | undefined> {
  try {
    const [[type, copiedType], expiries] = await Promise.all([
      pair.fromBoth<string>('TYPE', key),
      pair.fromBoth<number>(pair.hasExpiryTimes ? 'PEXPIRETIME' : 'PTTL', key),
    ]);
    if (type === 'none') return copiedType === 'none' ? undefined : new Difference('only the copy has it');
    if (copiedType === 'none') return new Difference('the copy lacks it');
    if (type !== copiedType) return new Difference(`it is a ${type}, but a ${copiedType} in the copy`);
    const compareValues = () => COMPARISONS.get(type)?.(pair, key) ?? comparePayloads(pair, key, model);
    const isLarge = type !== 'string' && Number(await pair.original.ask('MEMORY', 'USAGE', key)) > LARGE_VALUE_BYTES;
    await (isLarge ? pair.inTurn(compareValues) : compareValues());
    compareExpiries(pair, expiries);
    return undefined;
  } catch (error) {
    if (error instanceof Difference) return error;
    throw error;
  }
}
