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
import { BareCore } from './core.ts';

const OPERATIONS = 512;
const KEY_COUNT = 1_000_000;
const VALUE = 'x'.repeat(16);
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

function running(name: string, ...rest: string[]) {
  const key = () => benchmarkKey(random.below(KEY_COUNT));
  return core.prepare(KEY_COUNT / 4, () => [name, key(), ...rest], OPERATIONS);
}

const core = new BareCore();
core.prepare(KEY_COUNT, (number) => ['SET', benchmarkKey(number), VALUE])();

const bench = new Bench({ time: 1000, throws: true })
  .add('parse a GET and hash its key', parsing())
  .add('pass 64 bytes through a ring, on one thread', crossingRing())
  .add('hash and find a key among 1,000', finding(1000))
  .add('hash and find a key among 1,000,000, unbatched', finding(KEY_COUNT))
  .add('write and encode a 16-byte bulk reply', encoding())
  .add('run a GET on the core, among 1,000,000 keys', running('GET'))
  .add('run a SET on the core, among 1,000,000 keys', running('SET', VALUE));

for (const { name, result } of bench.runSync()) {
  console.log(`${((result.latency.p50 * 1e6) / OPERATIONS).toFixed(1).padStart(7)} ns  ${name}`);
}
process.exit();
