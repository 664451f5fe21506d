import fc from 'fast-check';
import { expect, test } from 'vitest';
import { Slice } from '../../../src/bytes/slice.ts';
import { Columns, replyWithIntegers, replyWithRows } from '../../../src/core/command/packed-replies.ts';
import { Arena } from '../../../src/core/memory/arena.ts';
import { Listpack } from '../../../src/core/structures/listpack.ts';
import { formatDouble, parseDouble } from '../../../src/numbers/double.ts';
import { INT64_MAX, INT64_MIN, narrow } from '../../../src/numbers/int64.ts';
import { Intset } from '../../../src/types/set/intset.ts';
import { describeBothKernels } from '../../support/kernels.ts';
import { bulk, double, recorder } from '../../support/recorder.ts';
import { SEEDED } from '../../support/store.ts';

const integerOf = (bits) => fc.bigInt(-(2n ** (bits - 1n)), 2n ** (bits - 1n) - 1n);
const integer = fc.oneof(...[8n, 13n, 16n, 24n, 32n, 54n, 64n].map(integerOf), fc.constantFrom(INT64_MIN, INT64_MAX));
const textOf = (lengths) => lengths.map((length) => 'ab\xff\r\n\x80'.repeat(length).slice(0, length));
const element = fc.oneof(
  { arbitrary: integer.map(String), weight: 20 },
  { arbitrary: textOf(fc.nat(140)), weight: 40 },
  textOf(fc.constantFrom(999, 1000, 4095, 4096, 17_000)),
);
const score = fc.oneof(
  integer.map(String),
  fc.double({ noNaN: true }).map(formatDouble),
  fc.integer().map((cents) => String(cents / 100)),
  fc.constantFrom('inf', '-inf', '-0', '0.0', '1.50', '0.10000000000000001', '1e18', '1e19', '4611686018427388928'),
);
const layout = fc.constantFrom(
  [1, Columns.First],
  [2, Columns.FirstAndScore],
  [2, Columns.FirstAndPrintedScore],
  ...[2, 3].flatMap((width) => [Columns.First, Columns.Second, Columns.Both].map((columns) => [width, columns])),
);

describeBothKernels(() => {
  test('any run of rows comes out as its elements would one by one', () => {
    const arena = new Arena();
    const cases = fc.record({
      layout,
      rows: fc.array(fc.tuple(element, element, score), { minLength: 1, maxLength: 300, size: 'max' }),
      ends: fc.tuple(fc.nat(), fc.nat()),
      isBackward: fc.boolean(),
      protocol: fc.constantFrom(2, 3),
    });
    const property = fc.property(cases, ({ layout: [width, columns], rows, ends, isBackward, protocol }) => {
      const hasScores = (columns & Columns.Score) !== 0;
      if (columns === Columns.FirstAndPrintedScore)
        for (const row of rows) row[2] = formatDouble(parseDouble(Slice.of(row[2])));
      const listpack = new Listpack(arena).create();
      for (const row of rows) {
        for (const text of hasScores ? [row[0], row[2]] : row.slice(0, width)) listpack.append(Slice.of(text));
      }
      const [from, to] = ends.map((end) => end % (rows.length + 1)).sort((a, b) => a - b);
      const expected = rows.slice(from, to).map(([first, second, scoreText]) => {
        const scored = `${protocol === 3 ? '*2\r\n' : ''}${bulk(first)}${double(parseDouble(Slice.of(scoreText)), protocol)}`;
        return hasScores
          ? scored
          : (columns & Columns.First ? bulk(first) : '') + (columns & Columns.Second ? bulk(second) : '');
      });
      if (isBackward) expected.reverse();
      const boundary = listpack.skip(listpack.first(), (isBackward ? to : from) * width);
      for (const reply of [recorder(protocol, true), recorder(protocol, false)]) {
        replyWithRows(reply, { listpack, width, boundary, count: to - from, isBackward }, columns);
        expect(reply.text).toBe(expected.join(''));
      }
      arena.free(listpack.block);
    });
    fc.assert(property, SEEDED);
  });

  test.each([16n, 32n, 64n])('an intset of %i bits comes out whole, over many chunks', (bits) => {
    const integers = [...new Set(fc.sample(integerOf(bits), { ...SEEDED, numRuns: 12_000, unbiased: true }))];
    integers.sort((a, b) => (a < b ? -1 : 1));
    const intset = new Intset(new Arena()).create();
    intset.fill(integers.map(narrow));
    const reply = recorder(2, true);
    expect(replyWithIntegers(reply, intset.content, intset.width)).toBe(true);
    expect(reply.text).toBe(integers.map((value) => bulk(String(value))).join(''));
  });
});
