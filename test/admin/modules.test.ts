import { expect, test } from 'vitest';
import { acceptModuleLines, describeModules } from '../../src/admin/modules.ts';
import { Config } from '../../src/config/config.ts';
import { AuxPlace } from '../../src/core/keyspace/redis-module.ts';
import { RdbWriter } from '../../src/core/rdb/writer.ts';
import { planFile } from '../../src/persistence/snapshot/plan.ts';
import { RdbFormat } from '../../src/persistence/snapshot/rdb-format.ts';
import { createRig } from '../persistence/rdb/rig.ts';

const MODULE = { name: 'tally', version: 80800, library: /^tally\.so$/, arguments: { speed: 'hz' } };

function configure(...lines) {
  const config = new Config(lines.map((line) => ({ words: line.split(' '), origin: 'test' })));
  acceptModuleLines(config, [MODULE]);
  return config;
}

test('a loadmodule line that names a built-in module is reported, and its arguments set directives', () => {
  const config = configure('loadmodule /opt/Tally.so SPEED 42');
  expect(config.get('hz')).toBe(42);
  expect(describeModules({ config, store: { types: { modules: [MODULE] } } })).toEqual([
    { name: 'tally', ver: 80800, path: '/opt/Tally.so', args: ['SPEED', '42'] },
  ]);
  expect(configure('loadmodule tally.so speed 42', 'hz 20').get('hz')).toBe(20);
});

test.each([
  ['loadmodule /tally.so/other.so', /other.so.*cannot load modules/],
  ['loadmodule tally.so constructor 1', /has no argument "constructor"/],
  ['loadmodule tally.so speed', /needs a value/],
  ['loadmodule tally.so speed fast', /tally.so.*integer/],
])('%s stops the start', (line, message) => expect(() => configure(line)).toThrow(message));

test("a module's own data is saved in its place and reaches its owner, as do the file's fields", () => {
  const rig = createRig();
  const seen = [];
  const owner = (name, place, number) => ({
    id: { name, version: 3 },
    place,
    isPresent: () => number > 0,
    save: (items) => items.integer(number),
    rewrite: () => [['TALLY', String(number)]],
    load: (items, version) => seen.push([name, version, items.integer()]),
    loadField: (field) => number === 0 && field === 'redis-bits' && seen.push(field),
  });
  const { auxData } = rig.core.store.types;
  auxData.push(owner('tally-two', AuxPlace.AfterKeys, 2), owner('tally-one', AuxPlace.BeforeKeys, 1));
  auxData.push(owner('tally-nil', AuxPlace.BeforeKeys, 0));
  const plan = (format) => planFile({ ...rig.core, functions: { sources: () => [] } }, { path: '', format });
  const file = new RdbFormat({ plan: plan('rdb'), out: new RdbWriter(plan('rdb')) }).end().toBuffer();
  rig.load(file);
  expect(seen).toEqual(['redis-bits', ['tally-one', 3, 1], ['tally-two', 3, 2]]);
  expect(plan('commands').modules.commands.flat()).toEqual(['TALLY', '2', 'TALLY', '1']);
  auxData.length = 0;
  expect(() => rig.load(file)).toThrow("module type 'tally-one'");
});
