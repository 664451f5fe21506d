// Damaged JSON, paths and payloads must be refused cleanly, and whatever is taken must be sound.
import { expect, test } from 'vitest';
import { Slice } from '../../../src/bytes/slice.ts';
import { ValueLoad } from '../../../src/core/keyspace/value-load.ts';
import { RdbType } from '../../../src/core/rdb/format.ts';
import { ModuleWriter } from '../../../src/core/rdb/module-values.ts';
import { RdbError, RdbReader } from '../../../src/core/rdb/reader.ts';
import { RdbWriter } from '../../../src/core/rdb/writer.ts';
import { Random } from '../../../src/numbers/random.ts';
import { selectValues, toJson } from '../../../src/types/json/json.lazy.ts';
import { createRig } from '../../support/reply-rig.ts';

const RUNS = Number(process.env.FUZZ_RUNS ?? 2000);
const DOCUMENT = String.raw` {"a":[1,-0.50,1e3,0.000001,12345678901234567890.5,true,null],"b\u00e9":{"a":"\ud83d\ude00\/\n","b":{},"\u0061":[]}, "c":[[0.1],[2,3]]}`;
const utf8 = (latin1) => Buffer.from(latin1, 'latin1').toString();

function mutate(random, text, alphabet) {
  let mutated = text;
  for (let left = 1 + random.below(3); left > 0; left--) {
    const at = random.below(mutated.length + 1);
    const inserted = [alphabet[random.below(alphabet.length)], '', text.substr(random.below(text.length), 5)][
      random.below(3)
    ];
    mutated = mutated.slice(0, at) + inserted + mutated.slice(at + random.below(3));
  }
  return mutated;
}

function parseOrNothing(text) {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

test('text is taken just when it is JSON, means the same afterwards, and is then canonical', () => {
  const random = new Random(1);
  const { call } = createRig();
  let takenCount = 0;
  for (let run = 0; run < RUNS; run++) {
    const text = mutate(random, DOCUMENT, '{}[]",:\\0159-+.eEu \n\x01\x02');
    const before = call('JSON.GET', 'd');
    const reply = call('JSON.SET', 'd', '$', text);
    const after = call('JSON.GET', 'd');
    if (reply instanceof Error) {
      if (!/hex escape|out of range/.test(reply.message)) expect(parseOrNothing(text), text).toBeUndefined();
      expect(after).toBe(before);
    } else {
      takenCount++;
      expect(JSON.parse(utf8(after)), text).toEqual(JSON.parse(text));
      call('JSON.SET', 'again', '$', after);
      expect(call('JSON.GET', 'again')).toBe(after);
    }
  }
  expect(takenCount).toBeGreaterThan(RUNS / 20);
});

test('a float is printed with the fewest digits that read back as it', () => {
  const random = new Random(2);
  const { call } = createRig();
  const digits = (count) => Array.from({ length: count }, () => '0001234567899'[random.below(13)]).join('');
  for (let run = 0; run < RUNS; run++) {
    const text = `${BigInt(`0${digits(random.below(18))}`)}.${digits(1 + random.below(18))}`;
    call('JSON.SET', 'd', '$', `[${text},${text}e0,null]`);
    const [plain, respelt] = call('JSON.GET', 'd').slice(1).split(',');
    expect([plain, Number(plain)], text).toEqual([respelt, Number(text)]);
  }
});

test('any path gives values or an error, and leaves a sound document', () => {
  const random = new Random(3);
  const { call, usedBytes } = createRig();
  const paths = [
    '$..a[?(@>0&&(@!=$.c[1][0]||@=~"^(a|[\\\\d-f])*b{1,2}$"))]',
    `.c[0:2:1][-1,0]['a',"b"]`,
    '$..*',
    '$.c[*][0]',
    'a[1]',
  ];
  const commands = [
    ['JSON.GET'],
    ['JSON.DEL'],
    ['JSON.CLEAR'],
    ['JSON.ARRPOP'],
    ['JSON.SET', '[1]'],
    ['JSON.MERGE', '{"a":null}'],
    ['JSON.NUMMULTBY', 1.5],
    ['JSON.ARRINSERT', 1, 2],
    ['JSON.ARRTRIM', 1, 1],
  ];
  for (let run = 0; run < RUNS; run++) {
    call('JSON.SET', 'd', '$', DOCUMENT);
    const [name, ...rest] = commands[random.below(commands.length)];
    const path = mutate(random, paths[random.below(paths.length)], `$@.[]()*?,:"'\\-01a=<|&{\xff`);
    call(name, 'd', path, ...rest);
    expect(parseOrNothing(call('JSON.GET', 'd')), `${name} ${path}`).not.toBeUndefined();
  }
  call('JSON.DEL', 'd');
  expect(usedBytes()).toBe(0);
});

test('a damaged stored value is refused, or else is sound', () => {
  const random = new Random(4);
  const { core, call, usedBytes } = createRig();
  const cbor = Buffer.from(
    'a46161d85444662e003e6162da0001000042cd3d616383f93c00fb3fb999999999999a3818616482d8484201ff820102',
    'hex',
  );
  const bytes = Array.from({ length: 256 }, (_, byte) => String.fromCharCode(byte));
  let loadedCount = 0;
  for (let run = 0; run < RUNS; run++) {
    const version = 3 + (run % 2);
    const out = new RdbWriter({ compresses: false, hasChecksum: false });
    const items = new ModuleWriter(out, { name: 'ReJSON-RL', version });
    items.string(Slice.of(mutate(random, version === 3 ? DOCUMENT : cbor.toString('latin1'), bytes)));
    items.end();
    const load = new ValueLoad(core.store, RdbReader.ofBytes(out.take()), () => {});
    try {
      load.start(RdbType.Module, Slice.of('k'), undefined);
    } catch (error) {
      if (error instanceof RdbError) continue;
      throw error;
    }
    loadedCount++;
    const [root] = selectValues(load.record, { steps: [], singleSteps: [] });
    expect(call('JSON.SET', 'd', '$', toJson(root))).toBe('OK');
    load.record.destroy();
  }
  call('JSON.DEL', 'd');
  expect([loadedCount > RUNS / 50, usedBytes()]).toEqual([true, 0]);
});
