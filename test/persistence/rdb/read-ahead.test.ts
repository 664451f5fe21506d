import { createHash } from 'node:crypto';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { RdbType } from '../../../src/core/rdb/format.ts';
import { ChecksumError } from '../../../src/core/rdb/reader.ts';
import decodeStretch from '../../../src/persistence/rdb/decoding-task.ts';
import { ReadAhead } from '../../../src/persistence/rdb/read-ahead.ts';
import { usableCpuCount } from '../../../src/system/cpu-count.ts';
import { MemoryBound } from '../../../src/system/memory-bound.ts';
import { serverForTest } from '../../support/server.ts';
import { listpack } from './old-forms.ts';
import { createRig, fileOf } from './rig.ts';
import { SAMPLES } from './samples.ts';

const NEWER_SAMPLES = [
  ['XADD', 'produced', 'IDMP', 'producer', 'own id', '*', 'field', 'value'],
  ['XADD', 'released', '1-1', 'field', 'value'],
  ['XGROUP', 'CREATE', 'released', 'group', 0],
  ['XREADGROUP', 'GROUP', 'group', 'consumer', 'STREAMS', 'released', '>'],
  ['XNACK', 'released', 'group', 'FAIL', 'IDS', 1, '1-1'],
  ['JSON.SET', 'document', '$', '{"a":[1,2.5,"three"]}'],
  ['TDIGEST.CREATE', 'digest'],
  ['TDIGEST.ADD', 'digest', 1.5, 2],
];
const manyOf = (count, make) => Array.from({ length: count }, (_, index) => make(index));
const SETS = manyOf(3000, (index) => ['SADD', `set:${index}`, `a member of ${index}`, `a member of ${index + 1}`]);

/** Loads with a pool that runs in this thread. A stretch is done after the loader has had so many slices. */
async function loadAhead(rig, file, slicesPerStretch = 0) {
  const loader = rig.loaderFor(file);
  const stretches = [];
  const failures = [];
  const pool = {
    async run(task) {
      for (let left = slicesPerStretch; left > 0; left--) await nextTurn();
      stretches.push(decodeStretch(task));
      return stretches.at(-1);
    },
    destroy: async () => {},
  };
  const ahead = new ReadAhead(pool, loader.reader, rig.core.store.types, (error) => failures.push(error));
  try {
    while (!loader.run(0)) {
      ahead.proceed(loader.isBetweenRecords);
      await nextTurn();
    }
  } finally {
    ahead.end();
  }
  return { takenCount: ahead.strings.takenCount, ends: stretches.map(({ to }) => to.offset), failures };
}

test('the layouts lead through every value of a file, up to its end', async () => {
  const source = createRig([...NEWER_SAMPLES, ...SAMPLES, ...SETS]);
  const file = source.save({ signature: 'REDIS0014' });
  const rig = createRig();
  const { ends, failures } = await loadAhead(rig, file);
  expect([ends[0], failures]).toEqual([file.length - 9, []]);
  expect(rig.digest()).toBe(source.digest());
});

test.each([0, 1, 3, 1000])('a load gives the same data when each stretch takes %i slices', async (slices) => {
  const source = createRig([...SETS, ...SAMPLES]);
  const rig = createRig();
  const { takenCount } = await loadAhead(rig, source.save(), slices);
  expect(rig.digest()).toBe(source.digest());
  expect(rig.encodings()).toEqual(source.encodings());
  expect(takenCount > 500).toBe(slices < 1000);
});

test('it goes on after a value that has no layout', async () => {
  const arrays = manyOf(3, (index) => ['ARSET', `array:${index}`, 0, 'element']);
  const moves = [...arrays.map(([, key]) => ['MOVE', key, 1]), ...SETS.slice(1000).map(([, key]) => ['MOVE', key, 2])];
  const source = createRig([...SETS, ...arrays, ...moves]);
  const file = source.save({ signature: 'REDIS0014' });
  const rig = createRig();
  const { ends, takenCount } = await loadAhead(rig, file);
  expect(rig.digest()).toBe(source.digest());
  expect(ends.at(-1)).toBe(file.length - 9);
  expect(takenCount).toBeGreaterThan(1500);
});

test('a changed byte in what was read ahead fails the checksum', async () => {
  const file = createRig(SETS).save({ compresses: false });
  file[file.lastIndexOf('a member')] ^= 2;
  await expect(loadAhead(createRig(), file)).rejects.toThrow(ChecksumError);
});

test('a repeated member in what was read ahead is refused', async () => {
  const file = fileOf((writer) => {
    for (let index = 0; index < 3000; index++) {
      writer.byte(RdbType.SetListpack);
      writer.text(`set:${index}`);
      writer.text(String(listpack('first', index === 2999 ? 'first' : 'second')));
    }
  });
  await expect(loadAhead(createRig(), file)).rejects.toThrow(/set:2999.* occurs twice/);
});

const canReadAhead = usableCpuCount() > 1 && !new MemoryBound().isSmall;

test.runIf(canReadAhead)('a server has its pool decode a large dump', async () => {
  const keyCount = 600;
  const noise = createHash('shake128', { outputLength: 25_000 }).digest('hex');
  const textOf = (index) => `${index}:`.padEnd(20_000, '.') + noise;
  const file = fileOf((writer) => {
    for (let index = 0; index < keyCount; index++) {
      writer.byte(RdbType.String);
      writer.text(`key:${index}`);
      writer.text(textOf(index));
    }
  });
  const { dir } = await serverForTest();
  writeFileSync(join(dir, 'large.rdb'), file);
  // The delay leaves the thread time to start, however busy the machine is.
  const args = ['--dbfilename', 'large.rdb', '--loglevel', 'verbose', '--key-load-delay', '5000'];
  const server = await serverForTest(args, { dir });
  expect(Number(/Strings decoded ahead of the load: (\d+)/.exec(server.output)[1])).toBeGreaterThan(0);
  const client = await server.connect();
  expect(await client.call('DBSIZE')).toBe(keyCount);
  expect(await client.call('GET', 'key:599')).toBe(textOf(599));
});
