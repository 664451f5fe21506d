import fc from 'fast-check';
import { expect, test } from 'vitest';
import { Slice } from '../../src/bytes/slice.ts';
import { ReplyRouter } from '../../src/connection/reply-router.ts';
import { FrameReply } from '../../src/core/clients/frame-reply.ts';
import { Addressee, Outbox } from '../../src/core/clients/outbox.ts';
import { SharedMessage } from '../../src/core/clients/shared-message.ts';
import { ErrorCounts } from '../../src/core/command/error-counts.ts';
import { replyBytesFrom } from '../../src/protocol/reply-size.ts';
import { ReplyWriter } from '../../src/protocol/reply-writer.ts';

/** An outbox joined to connections that record what is written to them. */
function wire(...protocols) {
  return wireThrough(new ReplyWriter(), protocols);
}

function wireThrough(writer, protocols) {
  const outbox = new Outbox(() => {}, writer);
  const connections = protocols.map((protocol) => ({
    protocol,
    generation: 1,
    run: new Slice(),
    writes: [],
    write(bytes, length, start = 0) {
      this.writes.push(bytes.toString('latin1', start, start + length));
    },
    writeAll(pieces) {
      this.writes.push(Buffer.concat(pieces).toString('latin1'));
    },
  }));
  const router = new ReplyRouter({
    find: (slot, generation) => (connections[slot].generation === generation ? connections[slot] : undefined),
  });
  const replies = protocols.map((protocol, slot) =>
    Object.assign(new FrameReply(new ErrorCounts(), outbox, new Addressee(slot, 1)), { protocol }),
  );
  const publish = () => {
    outbox.publish((frame, length) => router.route(frame, 0, length) ?? true);
    router.flush();
    return connections.map(({ writes }) => writes.splice(0));
  };
  return { outbox, router, connections, replies, publish };
}

test.each([
  ['ok', [], '+OK\r\n', '+OK\r\n'],
  ['status', ['a\r\nb'], '+a  b\r\n', '+a  b\r\n'],
  ['error', ['ERR a\nb'], '-ERR a b\r\n', '-ERR a b\r\n'],
  ['error', ['ERR a\r\n'], '-ERR a\r\n', '-ERR a\r\n'],
  ['integer', [-2147483648], ':-2147483648\r\n', ':-2147483648\r\n'],
  ['integer', [2n ** 63n - 1n], ':9223372036854775807\r\n', ':9223372036854775807\r\n'],
  ['text', ['\xff'], '$1\r\n\xff\r\n', '$1\r\n\xff\r\n'],
  ['double', [1.5], '$3\r\n1.5\r\n', ',1.5\r\n'],
  ['null', [], '$-1\r\n', '_\r\n'],
  ['nullArray', [], '*-1\r\n', '_\r\n'],
  ['boolean', [true], ':1\r\n', '#t\r\n'],
  ['bigNumber', ['123'], '$3\r\n123\r\n', '(123\r\n'],
  ['verbatim', ['hi'], '$2\r\nhi\r\n', '=6\r\ntxt:hi\r\n'],
  ['map', [2], '*4\r\n', '%2\r\n'],
  ['set', [2], '*2\r\n', '~2\r\n'],
  ['push', [2], '*2\r\n', '>2\r\n'],
])('%s(%s) is encoded in both protocols', (method, args, resp2, resp3) => {
  const { replies, publish } = wire(2, 3);
  for (const reply of replies) reply[method](...args);
  expect(publish()).toEqual([[resp2], [resp3]]);
});

test('interleaved replies come to one write a connection', () => {
  const { replies, publish } = wire(2, 2);
  for (const value of [1, 2, 3, 4]) replies[value % 2].integer(value);
  expect(publish()).toEqual([[':2\r\n:4\r\n'], [':1\r\n:3\r\n']]);
});

test('a writer that encodes at once gives the same bytes', () => {
  const lengths = fc.oneof(fc.nat(130), fc.integer({ min: 8100, max: 8200 }), fc.constant(70_000));
  const calls = fc.oneof(
    fc.constantFrom(['ok'], ['null'], ['status', 'PONG'], ['double', 0.5], ['publish']),
    fc.tuple(fc.constantFrom('integer', 'array'), fc.oneof(fc.nat(120), fc.integer())),
    { arbitrary: lengths.map((length) => ['bulk', Slice.of('abc'.repeat(length)).head(length)]), weight: 4 },
  );
  const output = (writer, steps) => {
    const { replies, publish } = wireThrough(writer, [2, 3]);
    const texts = ['', ''];
    for (const [isOther, [method, argument]] of [...steps, [false, ['publish']]]) {
      if (method !== 'publish') replies[Number(isOther)][method](argument);
      else for (const [slot, writes] of publish().entries()) texts[slot] += writes.join('');
    }
    return texts.join('|');
  };
  const mostlyFirst = fc.nat(9).map((number) => number === 0);
  fc.assert(
    fc.property(
      fc.array(fc.tuple(mostlyFirst, calls), { maxLength: 80, size: 'max' }),
      (steps) => output(new ReplyWriter(true), steps) === output(new ReplyWriter(), steps),
    ),
    { seed: 1, numRuns: 60 },
  );
});

test('a long run of ready replies is measured, and dropped if its connection has gone', () => {
  const { outbox, connections, replies, publish } = wireThrough(new ReplyWriter(true), [2, 2]);
  const place = outbox.mark();
  replies[0].bulk(Slice.allocate(600_000));
  replies[1].ok();
  expect(replyBytesFrom(outbox.writer, place, 0, 2)).toBe('$600000\r\n\r\n'.length + 600_000);
  connections[0].generation = 2;
  expect(publish()).toEqual([[], ['+OK\r\n']]);
});

test('a length can be filled in after many frames of elements', () => {
  const { replies, publish } = wire(2);
  const values = [0, 8192, 8193, 65_531, 200_000, 3].map((length) => 'x'.repeat(length));
  const end = replies[0].begin('array');
  for (const value of values) replies[0].bulk(Slice.of(value));
  end(values.length);
  expect(publish()[0].join('')).toBe(`*6\r\n${values.map((value) => `$${value.length}\r\n${value}\r\n`).join('')}`);
});

test('ready replies that take turns between connections are one write for each, also once their frame is left', () => {
  const { outbox, router, connections, replies, publish } = wire(2, 2);
  const answer = () => {
    for (const [slot, text] of ['a', 'b', 'c'].entries()) replies[slot % 2].status(text);
  };
  answer();
  expect(publish()).toEqual([['+a\r\n+c\r\n'], ['+b\r\n']]);
  answer();
  outbox.publish((frame, length) => {
    router.route(frame, 0, length);
    router.leaveFrames();
    return frame.bytes.fill(0) !== undefined;
  });
  router.flush();
  expect(connections.map(({ writes }) => writes)).toEqual([['+a\r\n+c\r\n'], ['+b\r\n']]);
});

test("a late reply never reaches the slot's next owner", () => {
  const { connections, replies, publish } = wire(2, 2);
  replies[0].text('secret');
  replies[1].ok();
  connections[0].generation = 2;
  expect(publish()).toEqual([[], ['+OK\r\n']]);
});

test.each([
  [1, false],
  [8, true],
])('whether a large audience waits a batch for %i messages is %s, and it never waits two', (count, waits) => {
  const { connections, replies, outbox, router } = wire(...Array.from({ length: 16 }, () => 2));
  const message = new SharedMessage(new ErrorCounts());
  const runBatch = () => {
    for (let left = count; left > 0; left--) {
      message.compose().integer(1);
      for (const reply of replies) message.sendTo(reply);
    }
    outbox.publish((frame, length) => router.route(frame, 0, length) ?? true);
    return [router.flush(true), connections[0].writes.join('')];
  };
  expect(runBatch()).toEqual([waits, waits ? '' : ':1\r\n']);
  expect(runBatch()).toEqual([false, ':1\r\n'.repeat(2 * count)]);
});

test('a shared message crosses once, and each connection gets it in its own protocol', () => {
  const { outbox, replies, publish } = wire(2, 3, 2, 3);
  const payload = 'p'.repeat(100_000);
  const message = new SharedMessage(new ErrorCounts());
  const draft = message.compose();
  draft.push(1);
  draft.text(payload);
  for (const reply of replies) message.sendTo(reply);
  expect(outbox.waitingBytes).toBeLessThan(payload.length + 200);
  expect(publish().map((writes) => writes.join(''))).toEqual(
    [...'*>*>'].map((type) => `${type}1\r\n$100000\r\n${payload}\r\n`),
  );
});
