// The parts of the request path, each timed alone. Every case does OPERATIONS operations a call.
import { Bench } from 'tinybench';
import { Hasher } from '../../src/bytes/hasher.ts';
import { Region } from '../../src/bytes/region.ts';
import { Slice, UNHASHED } from '../../src/bytes/slice.ts';
import { Arena } from '../../src/core/memory/arena.ts';
import { createEntry } from '../../src/core/structures/entry.ts';
import { HashTable } from '../../src/core/structures/hash-table.ts';
import { Random } from '../../src/numbers/random.ts';
import { CommandIndex } from '../../src/protocol/command-index.ts';
import { encodeReplies, RespOutput } from '../../src/protocol/reply-encoder.ts';
import { ReplyWriter } from '../../src/protocol/reply-writer.ts';
import { ParseProgress, RequestParser } from '../../src/protocol/request-parser.ts';
import { Doorbell } from '../../src/ring/doorbell.ts';
import { allocateRing, RingConsumer, RingProducer } from '../../src/ring/ring.ts';
import { benchmarkKey, encode } from '../lib/load.js';

const OPERATIONS = 512;
const KEY_COUNT = 1_000_000;
const hasher = new Hasher([1, 2]);
const random = new Random(1);

function parsing() {
  const parser = new RequestParser(hasher);
  parser.commands = new CommandIndex([{ name: 'get', firstKeyIndex: 1 }]);
  parser.maxBulkBytes = 1024;
  const input = Slice.of(
    Array.from({ length: OPERATIONS }, (_, index) => encode(['GET', benchmarkKey(index)])).join(''),
  );
  const progress = new ParseProgress();
  return () => parser.parse(input.region, input.length, progress);
}

function crossingRing() {
  const memory = allocateRing(1024 * 1024);
  const bell = new Doorbell(Doorbell.allocate());
  const [producer, consumer] = [new RingProducer(memory, bell), new RingConsumer(memory, bell)];
  const payload = Slice.allocate(64);
  return () => {
    for (let count = 0; count < OPERATIONS; count++) payload.copyTo(producer.region, producer.claim(0, payload.length));
    producer.publish();
    for (consumer.poll(); consumer.next(); );
    consumer.release();
  };
}

function finding(keyCount: number) {
  const arena = new Arena();
  const table = new HashTable({ arena, hasher, random });
  const key = Slice.allocate(16);
  const keyFor = (number: number) => {
    key.region.view.setInt32(key.start, number);
    key.hash = UNHASHED;
    return key;
  };
  for (let number = 0; number < keyCount; number++) table.insert(keyFor(number), createEntry(arena, key, 20));
  return () => {
    for (let count = 0; count < OPERATIONS; count++) table.find(keyFor((random.int32() >>> 1) % keyCount));
  };
}

function encoding() {
  const writer = new ReplyWriter();
  const value = Slice.allocate(16);
  const output = new RespOutput(Region.allocate(64 * 1024));
  const encodeFrame = (frame: Region, length: number) => encodeReplies(frame, 0, length, 2, output) === length;
  return () => {
    for (let count = 0; count < OPERATIONS; count++) writer.bulk(value.region, value.start, value.length);
    output.length = 0;
    writer.drain(encodeFrame);
  };
}

const CASES = {
  'parse a GET and hash its key': parsing,
  'pass 64 bytes through a ring, on one thread': crossingRing,
  'hash and find a key among 1,000': () => finding(1000),
  'hash and find a key among 1,000,000, unbatched': () => finding(KEY_COUNT),
  'write and encode a 16-byte bulk reply': encoding,
};

/** Returns the number of cases that ran. */
export function timeParts(match: RegExp): number {
  const bench = new Bench({ time: 1000, throws: true });
  for (const [title, prepare] of Object.entries(CASES)) if (match.test(title)) bench.add(title, prepare());
  for (const { name, result } of bench.runSync()) {
    console.log(`${((result.latency.p50 * 1e6) / OPERATIONS).toFixed(1).padStart(7)} ns  ${name}`);
  }
  return bench.tasks.length;
}
