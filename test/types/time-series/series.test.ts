import { describe, expect, test } from 'vitest';
import { Slice } from '../../../src/bytes/slice.ts';
import { AGGREGATORS } from '../../../src/config/directives/time-series.ts';
import { ValueLoad } from '../../../src/core/keyspace/value-load.ts';
import { RdbType } from '../../../src/core/rdb/format.ts';
import { RdbError, RdbReader } from '../../../src/core/rdb/reader.ts';
import { RdbWriter } from '../../../src/core/rdb/writer.ts';
import { Random } from '../../../src/numbers/random.ts';
import { attachKeyspace } from '../../../src/server/features/keyspace.ts';
import { afterRestart, boot, folderForTest } from '../../persistence/rig.ts';
import { createRig } from '../../support/reply-rig.ts';
import { serverForTest } from '../../support/server.ts';
import { range } from '../sampling.ts';

const error = (text) => expect.objectContaining({ message: expect.stringContaining(text) });

/** `ts` takes a command as one line, without "TS.". */
function start(...lines) {
  const rig = createRig(attachKeyspace);
  const ts = (line) => rig.call(...`TS.${line}`.split(' '));
  for (const line of lines) expect(ts(line)).not.toBeInstanceOf(Error);
  return { ...rig, ts, rows: (line) => ts(line).map((row) => row.map(Number)) };
}

test.each(['COMPRESSED', 'UNCOMPRESSED'])(
  'a %s series follows its model through late samples and removals',
  (encoding) => {
    const random = new Random(7);
    const { ts, rows, call, usedBytes } = start(`CREATE s ENCODING ${encoding} CHUNK_SIZE 64 DUPLICATE_POLICY LAST`);
    const model = new Map();
    let last = 0;
    for (let step = 0; step < 3000; step++) {
      const choice = random.below(40);
      const value = [step, random.fraction(), -5e-324, 2 ** random.below(900), 1][random.below(5)];
      if (choice === 0) {
        const times = [...model.keys()]
          .sort((a, b) => a - b)
          .slice(-1 - random.below(200))
          .slice(0, 1 + random.below(40));
        expect(ts(`DEL s ${times[0] ?? 0} ${times.at(-1) ?? 0}`)).toBe(times.length);
        for (const time of times) model.delete(time);
        continue;
      }
      if (choice > 12) last += [1, 10, 10, 10, 2 ** random.below(40)][random.below(5)];
      const time = choice > 8 ? last : Math.floor(random.fraction() * last);
      expect(ts(`ADD s ${time} ${value}`)).toBe(time);
      model.set(time, value);
    }
    const expected = [...model].sort(([a], [b]) => a - b);
    expect(rows('RANGE s - +')).toEqual(expected);
    expect(rows(`REVRANGE s - ${expected[500][0]} COUNT 90`)).toEqual(expected.slice(411, 501).reverse());
    expect([ts('DEL s - +'), ts('GET s'), call('DEL', 's'), usedBytes()]).toEqual([expected.length, [], 1, 0]);
  },
);

test('timestamps are exact to 2^63 - 1, and values are printed as Redis prints them', () => {
  const { ts } = start('ADD s 0 0.25', 'ADD s 9007199254740993 1e16', 'ADD s 9223372036854775807 nan');
  expect(ts('RANGE s - +')).toEqual([
    [0, '2.5E-1'],
    [9007199254740993n, '1E16'],
    [2n ** 63n - 1n, 'NaN'],
  ]);
  expect(['-1 1', '1 inf', '1 .5'].map((rest) => ts(`ADD s ${rest}`))).toEqual([
    error('nonnegative'),
    error('value'),
    error('value'),
  ]);
});

test('regular samples take under two bytes each', () => {
  const { call, usedBytes } = start('CREATE s');
  for (let index = 0; index < 20_000; index++) call('TS.ADD', 's', 1.7e12 + 1000 * index, 20 + ((index >> 2) % 8));
  expect(usedBytes()).toBeLessThan(2 * 20_000);
});

test.each([
  ['FIRST', 2],
  ['LAST', 5],
  ['MIN', 2],
  ['MAX', 5],
  ['SUM', 7],
])('the duplicate policy %s keeps %i', (policy, kept) => {
  const { ts, rows } = start('ADD s 1 2', `ADD s 1 5 ON_DUPLICATE ${policy}`);
  expect([rows('RANGE s - +'), ts('ADD s 1 0')]).toEqual([[[1, kept]], error('BLOCK')]);
});

test('retention hides old samples at once, and frees their chunks', () => {
  const { ts, rows, usedBytes } = start('CREATE s RETENTION 100 CHUNK_SIZE 48');
  for (let time = 0; time <= 5000; time++) ts(`ADD s ${time} ${time / 7}`);
  expect([rows('RANGE s - + COUNT 1')[0][0], ts('ADD s 4899 1'), usedBytes() < 8000]).toEqual([
    4900,
    error('older'),
    true,
  ]);
});

describe('aggregation', () => {
  const filled = () => start('CREATE s', 'MADD s 10 1 s 12 nan s 15 3 s 42 6');

  test.each([
    [
      'RANGE s - + AGGREGATION avg,countall,var.s 10',
      [
        [10, 2, 3, 2],
        [40, 6, 1, 0],
      ],
    ],
    [
      'RANGE s - + AGGREGATION last,sum,max 15 EMPTY',
      [
        [0, 1, 1, 1],
        [15, 3, 3, 3],
        [30, 6, 6, 6],
      ],
    ],
    [
      'REVRANGE s - + COUNT 2 AGGREGATION count,min 10 BUCKETTIMESTAMP mid EMPTY',
      [
        [45, 1, 6],
        [35, 0, Number.NaN],
      ],
    ],
    ['RANGE s 11 + ALIGN start FILTER_BY_VALUE 2 9 AGGREGATION range 100', [[11, 3]]],
    ['RANGE s 10 15 AGGREGATION twa 100', [[0, 2]]],
  ])('%s', (line, expected) => expect(filled().rows(line)).toEqual(expected));

  test('empty buckets cost only what is asked for', () => {
    const { rows } = start('ADD s 0 1', 'ADD s 9000000000000000 1');
    expect(rows('REVRANGE s - + COUNT 2 AGGREGATION sum 1 EMPTY')).toEqual([
      [9e15, 1],
      [9e15 - 1, 0],
    ]);
  });
});

describe('a compaction', () => {
  const linked = () =>
    start('CREATE a', 'CREATE b', 'CREATERULE a b AGGREGATION sum 10', 'MADD a 1 1 a 2 2 a 15 4 a 27 8');

  test('follows new, late and removed samples', () => {
    const { ts, rows } = linked();
    expect(rows('RANGE b - + LATEST')).toEqual([
      [0, 3],
      [10, 4],
      [20, 8],
    ]);
    for (const line of ['ADD a 3 10', 'DEL a 12 +', 'ADD a 4 1', 'ADD a 50 0']) ts(line);
    expect(rows('RANGE b - +')).toEqual([[0, 14]]);
  });

  test('follows RENAME, is not copied, and ends with either key', () => {
    const { ts, call, rows } = linked();
    for (const words of [
      ['RENAME', 'a', 'x'],
      ['RENAME', 'b', 'y'],
      ['COPY', 'x', 'copy'],
    ])
      call(...words);
    ts('MADD copy 28 100 copy 99 0 x 35 1');
    expect(rows('REVRANGE y - + COUNT 1')).toEqual([[20, 8]]);
    call('DEL', 'y');
    expect([ts('CREATE y'), ts('ADD x 99 1'), ts('GET y')]).toEqual(['OK', 99, []]);
  });

  test.each(['yes', 'no'])('keeps its open bucket through a restart (aof-use-rdb-preamble %s)', async (preamble) => {
    const [dir, directives] = [folderForTest(), { save: '', appendonly: 'yes', 'aof-use-rdb-preamble': preamble }];
    const server = await boot(dir, directives);
    server.call('TS.CREATE', 'a');
    for (const name of AGGREGATORS) {
      server.call('TS.CREATE', name);
      server.call('TS.CREATERULE', 'a', name, 'AGGREGATION', name, 10);
    }
    server.call('TS.MADD', ...'a 5 9 a 11 2 a 12 nan a 14 5'.split(' '));
    server.call('BGREWRITEAOF');
    await server.settle();
    server.call('TS.MADD', ...'a 17 3 a 25 1'.split(' '));
    const digest = server.digest();
    server.kill();
    expect(await afterRestart(dir, directives, (loaded) => loaded.digest())).toBe(digest);
  });
});

describe('labels', () => {
  const labelled = () =>
    start('ADD a 1 1 LABELS room hall kind t', 'ADD b 1 4 LABELS room hall', 'ADD c 2 9 LABELS room lab kind h');

  test.each([
    ['room=hall', ['a', 'b']],
    ['room=(lab,hall) kind!=t', ['b', 'c']],
    ['room=hall kind=', ['b']],
    ['room=(lab,hall) kind!=', ['a', 'c']],
  ])('%s finds %j', (filters, keys) => expect(labelled().ts(`QUERYINDEX ${filters}`)).toEqual(keys));

  test('the index follows TS.ALTER, RENAME, DEL and SWAPDB', () => {
    const { ts, call } = labelled();
    ts('ALTER c LABELS room hall');
    for (const words of [
      ['RENAME', 'a', 'z'],
      ['DEL', 'b'],
    ])
      call(...words);
    expect([ts('QUERYINDEX room=hall'), ts('QUERYINDEX room=lab')]).toEqual([['c', 'z'], []]);
    call('SWAPDB', 0, 1);
    expect(ts('QUERYINDEX room=hall')).toEqual([]);
  });

  test('GROUPBY combines the samples of one time', () => {
    expect(labelled().ts('MRANGE - + FILTER room=(hall,lab) GROUPBY room REDUCE sum')).toEqual([
      ['room=hall', [], [[1, '5']]],
      ['room=lab', [], [[2, '9']]],
    ]);
  });

  test('a cluster refuses a query', () => {
    const { core, ts } = labelled();
    core.identity.mode = 'cluster';
    expect(['QUERYINDEX', 'MGET FILTER', 'MRANGE - + FILTER'].map((name) => ts(`${name} room=lab`))).toEqual(
      range(3, () => error('every shard')),
    );
  });

  test('a user gets no samples of a key that is not theirs', async () => {
    const client = await (await serverForTest()).connect();
    for (const key of ['ok', 'no']) await client.call('TS.ADD', key, 1, 1, 'LABELS', 'all', 'yes', 'id', key);
    await client.call('ACL', 'SETUSER', 'default', 'resetkeys', '~ok', '-@all', '+ts.mget');
    expect(await client.call('TS.MGET', 'FILTER', 'id=ok')).toHaveLength(1);
    expect(await client.raw('TS.MGET', 'FILTER', 'all=yes')).toMatch(/^-NOPERM/);
  });
});

test('what is propagated depends on neither the clock nor the directives', () => {
  const { core, run } = start();
  core.config.setting('ts-compaction-policy').parse(['max:1s:1h'], false);
  expect(run('TS.INCRBY', 'n', 2).writes.map((words) => words.slice(0, 5).join(' '))).toEqual([
    'TS.CREATE n RETENTION 0 ENCODING',
    'TS.CREATE n_MAX_1000 RETENTION 3600000 ENCODING',
    'TS.CREATERULE n n_MAX_1000 AGGREGATION MAX',
    'TS.INCRBY n 2 TIMESTAMP 1000',
  ]);
  expect(run('TS.MADD', 'none', 1, 1, 'n_MAX_1000', '*', 5).writes).toEqual([['TS.MADD', 'n_MAX_1000', '1000', '5']]);
});

test('a damaged stored series is refused, or else can be read and freed', () => {
  const random = new Random(5);
  const { core, call, usedBytes } = start(
    'CREATE a CHUNK_SIZE 48 LABELS x y',
    'CREATE b',
    'CREATERULE a b AGGREGATION twa 10',
  );
  for (let index = 0; index < 40; index++) call('TS.ADD', 'a', index * index, index / 4);
  const record = core.keyspace.databases[0].find(Slice.of('a'));
  const out = new RdbWriter({ compresses: false, hasChecksum: false });
  record.definition.stored.save(record, RdbType.Module, out);
  const sound = out.take().copy();
  call('DEL', 'a', 'b');
  let loadedCount = 0;
  for (let run = 0; run < Number(process.env.FUZZ_RUNS ?? 2000); run++) {
    const bytes = sound.copy();
    for (let left = 1 + random.below(2); left > 0; left--)
      bytes.region.bytes[bytes.start + random.below(bytes.length)] = random.below(256);
    const load = new ValueLoad(core.store, RdbReader.ofBytes(bytes), () => {});
    try {
      Array.from(load.start(RdbType.Module, Slice.of('k'), undefined));
      load.record.definition.stored.save(load.record, RdbType.Module, out);
      out.take();
      loadedCount++;
    } catch (thrown) {
      if (!(thrown instanceof RdbError)) throw thrown;
    }
    if (load.record.ref !== 0) core.keyspace.databases[0].data.destroy(load.record);
  }
  expect([loadedCount > 100, usedBytes()]).toEqual([true, 0]);
});
