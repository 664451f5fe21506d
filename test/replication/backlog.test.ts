import fc from 'fast-check';
import { expect, test } from 'vitest';
import { Slice } from '../../src/bytes/slice.ts';
import { Backlog } from '../../src/replication/backlog.ts';

const START = 2 ** 40;

function readFrom(backlog, offset) {
  let text = '';
  while (offset + text.length < backlog.end) text += backlog.read(offset + text.length).toString();
  return text;
}

test('a backlog gives back all that was appended and not trimmed, and holds little more', () => {
  const lengths = fc.oneof(fc.nat(40), fc.nat(50_000), fc.constant(16 * 1024));
  const steps = fc.array(fc.record({ length: lengths, kept: lengths }), { maxLength: 20 });
  const property = fc.property(steps, (all) => {
    const backlog = new Backlog(START);
    let stream = '';
    for (const [index, { length, kept }] of all.entries()) {
      const text = `${index},`.repeat(length).slice(0, length);
      stream += text;
      backlog.append(Slice.of(text));
      backlog.trim(backlog.end - kept);
      const { start, end } = backlog;
      expect(readFrom(backlog, start) === stream.slice(start - START)).toBe(true);
      expect([start - 1, start, end, end + 1].map((offset) => backlog.covers(offset))).toEqual([
        false,
        true,
        true,
        false,
      ]);
      expect(backlog.sizeBytes).toBeLessThan(kept + 32 * 1024);
    }
  });
  fc.assert(property, { seed: 1, numRuns: 50 });
});
