import fc from 'fast-check';
import { expect, test } from 'vitest';
import { Region } from '../../../src/bytes/region.ts';
import { Slice } from '../../../src/bytes/slice.ts';
import { MAX_RUN_COUNT, replyWithEntries } from '../../../src/core/command/entry-replies.ts';
import { Columns } from '../../../src/core/command/packed-replies.ts';
import { Arena, GATHERED_BYTES } from '../../../src/core/memory/arena.ts';
import { addressOf, SEGMENT_BYTES } from '../../../src/core/memory/ref.ts';
import { createEntry, payloadOffsetOf } from '../../../src/core/structures/entry.ts';
import { describeBothKernels } from '../../support/kernels.ts';
import { recorder } from '../../support/recorder.ts';
import { SEEDED } from '../../support/store.ts';

const length = fc.oneof(
  { arbitrary: fc.nat(40), weight: 20 },
  fc.integer({ min: 90, max: 260 }),
  fc.constantFrom(254, 255, 40_000),
);
const text = length.map((count) => 'ab\xff\r\n\x80'.repeat(count).slice(0, count));
const score = fc.oneof(fc.integer(), fc.double({ noNaN: true }), fc.constantFrom(-0, Infinity, -Infinity));
const rows = fc.array(fc.record({ key: text, value: text, score }), { maxLength: MAX_RUN_COUNT, size: 'max' });
const COLUMNS = [Columns.First, Columns.Second, Columns.Both, Columns.FirstAndScore];

function store(arena, { key, value }) {
  const entry = createEntry(arena, Slice.of(key), 4 + value.length);
  const [region, at] = [arena.regionOf(entry), payloadOffsetOf(arena, entry)];
  region.view.setInt32(at, value.length, true);
  Slice.of(value).copyTo(region, at + 4);
  return entry;
}

function write(reply, { key, value, score }, columns) {
  if (columns & Columns.Score) reply.pair();
  if (columns & Columns.First) reply.bulk(key);
  if (columns & Columns.Second) reply.bulk(value);
  if (columns & Columns.Score) reply.double(score);
}

describeBothKernels(() => {
  test('entries come out of the kernel as they would one by one', () => {
    const arena = new Arena();
    const property = fc.property(
      rows,
      fc.constantFrom(...COLUMNS),
      fc.constantFrom(2, 3),
      (given, columns, protocol) => {
        const [reply, expected] = [recorder(protocol, true), recorder(protocol, false)];
        const entries = Int32Array.from(given, (row) => store(arena, row));
        const run = { count: given.length, entries, scores: Float64Array.from(given, (row) => row.score) };
        replyWithEntries(reply, arena, run, columns, (index) => write(reply, given[index], columns));
        for (const row of given) write(expected, row, columns);
        for (const entry of entries) arena.free(entry);
        expect(reply.text).toBe(expected.text);
      },
    );
    fc.assert(property, SEEDED);
  });
});

test('the last block of a segment and a large block are gathered too', () => {
  const arena = new Arena();
  arena.allocate(8);
  const blocks = Int32Array.of(addressOf(0, SEGMENT_BYTES - 8), arena.allocate(9 * 1024 ** 2));
  for (const block of blocks) arena.regionOf(block).bytes.write('eight by', arena.offsetOf(block));
  const target = Region.allocate(2 * GATHERED_BYTES);
  arena.gather(blocks, 2, target, 0, GATHERED_BYTES);
  expect([0, GATHERED_BYTES].map((at) => target.bytes.toString('latin1', at, at + 8))).toEqual([
    'eight by',
    'eight by',
  ]);
});
