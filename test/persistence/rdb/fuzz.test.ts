// Damages files and payloads at random. Each must be refused, or give data that is sound in every way we can see.
import { expect, test } from 'vitest';
import { Slice } from '../../../src/bytes/slice.ts';
import { RdbError } from '../../../src/core/rdb/reader.ts';
import { RdbWriter } from '../../../src/core/rdb/writer.ts';
import { Random } from '../../../src/numbers/random.ts';
import { dumpValue, openPayload, restoreValue } from '../../../src/persistence/rdb/payload.ts';
import { OLD_FORMS, writeParts } from './old-forms.ts';
import { createRig } from './rig.ts';
import { SAMPLES } from './samples.ts';

const SCALE = Number(process.env.FUZZ_RUNS ?? 100);
const TELLING_BYTES = [0x00, 0x01, 0x3f, 0x40, 0x7f, 0x80, 0x81, 0xc3, 0xe0, 0xf0, 0xf4, 0xfe, 0xff];
/** No mutant is more than a few kilobytes long. */
const MEMORY_CAP_BYTES = 1024 * 1024;
const KEY = Slice.of('k');

function mutate(original, random) {
  let bytes = Buffer.from(original);
  for (let left = 1 + random.below(3); left > 0; left--) {
    const at = random.below(bytes.length);
    const kind = random.below(8);
    if (kind < 2) bytes[at] ^= 1 << random.below(8);
    else if (kind < 4) bytes[at] += random.below(5) - 2;
    else if (kind < 6) bytes[at] = TELLING_BYTES[random.below(TELLING_BYTES.length)];
    else if (kind < 7) bytes.copy(bytes, random.below(bytes.length), at, at + random.below(20));
    else bytes = Buffer.concat([bytes.subarray(0, at + 1), bytes.subarray(Math.max(at + random.below(9) - 4, 0))]);
  }
  return bytes;
}

/** Returns whether the input was accepted. */
function attempt(rig, input, load) {
  const context = input.toString('hex');
  let isAccepted = true;
  try {
    load();
  } catch (error) {
    if (!(error instanceof RdbError)) throw new Error(context, { cause: error });
    isAccepted = false;
  }
  if (rig.core.store.arena.usedBytes > MEMORY_CAP_BYTES) expect.fail(`Too much memory for ${context}`);
  if (isAccepted) {
    const [digest, saved] = [rig.digest(), rig.save()];
    rig.flush();
    rig.load(saved);
    if (rig.digest() !== digest) expect.fail(`Not saved as it was loaded: ${context}`);
  }
  if (rig.flush() !== 0) expect.fail(`Memory is lost after ${context}`);
  return isAccepted;
}

function oldPayload([, type, parts, , signature]) {
  const writer = new RdbWriter({ compresses: false, hasChecksum: false });
  writer.byte(type);
  writeParts(writer, [...parts, Slice.of(signature ? '\x50\0' : '\x0e\0')]);
  return writer.takeWithChecksum();
}

test('a damaged payload is refused or sound, and costs no memory afterwards', () => {
  const rig = createRig(SAMPLES);
  const [db] = rig.core.keyspace.databases;
  const collections = rig.records().filter((record) => !/^integer/.test(String(record.key())));
  const payloads = [...collections.map((record) => dumpValue(record, false).copy()), ...OLD_FORMS.map(oldPayload)];
  const random = new Random(1);
  const outcomes = new Set();
  rig.flush();
  for (const payload of payloads.filter(({ length }) => length < 4096)) {
    for (let run = 0; run < SCALE; run++) {
      const trailer = payload.sub(payload.length - 10).toBuffer();
      const mutant = Buffer.concat([mutate(payload.sub(0, payload.length - 10).toBuffer(), random), trailer]);
      const restoration = { key: KEY, expiry: undefined, dataset: db.data, warn() {} };
      outcomes.add(
        attempt(rig, mutant, () => {
          db.adopt(KEY, restoreValue(openPayload(Slice.over(mutant), false), db.store, restoration), 'restore');
        }),
      );
    }
  }
  expect(outcomes).toEqual(new Set([true, false]));
});

test('so is a damaged file, and one that is cut short is always refused', () => {
  const rig = createRig(SAMPLES);
  const file = rig.save({ hasChecksum: false });
  const random = new Random(2);
  const outcomes = new Set();
  rig.flush();
  for (let run = 0; run < 2 * SCALE; run++) {
    const mutant = mutate(file, random);
    outcomes.add(attempt(rig, mutant, () => rig.load(mutant)));
    const cut = file.subarray(0, random.below(file.length));
    expect(attempt(rig, cut, () => rig.load(cut))).toBe(false);
  }
  expect(outcomes).toEqual(new Set([true, false]));
});
