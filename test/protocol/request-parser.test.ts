import fc from 'fast-check';
import { expect, test } from 'vitest';
import { ByteBuffer } from '../../src/bytes/byte-buffer.ts';
import { Hasher } from '../../src/bytes/hasher.ts';
import { quote } from '../../src/bytes/quoting.ts';
import { Slice, SlicePool, UNHASHED } from '../../src/bytes/slice.ts';
import { Args } from '../../src/core/command/args.ts';
import { takeArguments } from '../../src/core/execution/dispatcher.ts';
import { CommandIndex } from '../../src/protocol/command-index.ts';
import { Fault, ROW_COMMAND_ID } from '../../src/protocol/request-batch.ts';
import { ParseProgress, RequestParser } from '../../src/protocol/request-parser.ts';
import { encode } from '../support/client.ts';
import { SEEDED } from '../support/store.ts';

const NAMES = ['get', 'ping', 'hget', 'hgetall', 'zremrangebyscore', 'sort_ro'];
const hasher = new Hasher([1, 2]);

/** Feeds the chunks as a connection would, and reads the batches back from their flat form. */
function parse(chunks, { isRestricted = false } = {}) {
  const parser = new RequestParser(hasher);
  parser.commands = new CommandIndex(NAMES.map((name) => ({ name, firstKeyIndex: name === 'ping' ? 0 : 1 })));
  parser.maxBulkBytes = 1_000_000;
  const progress = Object.assign(new ParseProgress(), { isRestricted });
  const requests = [];
  let pending = new ByteBuffer();
  for (const chunk of chunks) {
    pending.appendText(chunk);
    const batch = parser.parse(pending.region, pending.length, progress).copy(new SlicePool());
    for (const args = new Args(); batch.hasCommands; ) {
      const name = NAMES[batch.table[batch.row + ROW_COMMAND_ID]];
      takeArguments(batch, args);
      requests.push({ name, words: args.range(0).map(String), hash: args.count > 1 ? args.bytes(1).hash : UNHASHED });
    }
    if (batch.fault !== Fault.None) return { requests, fault: batch.fault };
    const rest = pending.toSlice().sub(batch.length);
    pending = new ByteBuffer();
    pending.append(rest);
  }
  return { requests, fault: Fault.None };
}

function cut(text, points) {
  const ends = [...points.map((point) => point % (text.length + 1)).sort((a, b) => a - b), text.length];
  return ends.map((end, index) => text.slice(ends[index - 1] ?? 0, end));
}

const word = fc
  .oneof(fc.uint8Array({ maxLength: 12 }), fc.uint8Array({ minLength: 90, maxLength: 110 }))
  .map((bytes) => Buffer.from(bytes).toString('latin1'));
const name = fc.oneof(fc.mixedCase(fc.constantFrom(...NAMES, 'ge', 'gets', 'sort\x7fro', '\0get')), word);
const request = fc.record({
  words: fc.tuple(name, fc.array(word, { maxLength: 12 })).map((parts) => parts.flat()),
  isInline: fc.boolean(),
});
const cutPoints = fc.array(fc.nat(), { maxLength: 30 });

test('requests come out as they went in, wherever the input is cut', () => {
  const property = fc.property(fc.array(request), cutPoints, (sent, points) => {
    const text = sent
      .map(({ words, isInline }) => (isInline ? `${words.map(quote).join(' ')}\r\n` : encode(words)))
      .join('');
    const expected = sent.map(({ words }) => {
      const known = NAMES.find((candidate) => candidate === words[0].toLowerCase());
      const hasKey = known !== undefined && known !== 'ping' && words.length > 1;
      return { name: known, words, hash: hasKey ? hasher.of(Slice.of(words[1])) : UNHASHED };
    });
    expect(parse(cut(text, points))).toEqual({ requests: expected, fault: Fault.None });
  });
  fc.assert(property, { ...SEEDED, numRuns: 300 });
});

test('garbage has the same outcome, wherever it is cut', () => {
  const piece = fc.constantFrom(
    '*',
    '$',
    '\r\n',
    '\r',
    '\n',
    '0',
    '1',
    '2',
    '10',
    '-',
    'a',
    ' ',
    '"',
    '*1\r\n',
    '*2\r\n',
    '$1\r\n',
  );
  const property = fc.property(fc.array(piece, { maxLength: 40, size: 'max' }), cutPoints, (pieces, points) => {
    expect(parse(cut(pieces.join(''), points))).toEqual(parse([pieces.join('')]));
  });
  fc.assert(property, { ...SEEDED, numRuns: 1500 });
});

test('empty requests are passed over', () => {
  expect(parse(['\r\n*0\r\n*-1\r\n  \nping\n']).requests.map(({ words }) => words)).toEqual([['ping']]);
});

test.each([
  ['*x\r\n', Fault.InvalidCount],
  ['*01\r\n', Fault.InvalidCount],
  ['*2147483648\r\n', Fault.InvalidCount],
  ['*1\r\n$-1\r\n', Fault.InvalidLength],
  ['*1\r\n$01\r\n', Fault.InvalidLength],
  ['*1\r\n$1000001\r\n', Fault.InvalidLength],
  ['*1\r\n:1\r\n', Fault.NotBulk],
  ['get "k\r\n', Fault.UnbalancedQuotes],
])('%j is refused, after the requests before it', (text, fault) => {
  expect(parse([`ping\r\n${text}`])).toMatchObject({ requests: [{ name: 'ping' }], fault });
});

test('a restricted connection is stopped at the eleventh argument or at a long one', () => {
  expect(parse([encode(new Array(10).fill('a'.repeat(16384)))], { isRestricted: true }).fault).toBe(Fault.None);
  expect(parse(['*11\r\n'], { isRestricted: true }).fault).toBe(Fault.UnauthenticatedCount);
  expect(parse(['*1\r\n$16385\r\n'], { isRestricted: true }).fault).toBe(Fault.UnauthenticatedLength);
});
