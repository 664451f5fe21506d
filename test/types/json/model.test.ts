// Random changes to documents on both sides of every size at which their form changes, against plain objects.
import { expect, test } from 'vitest';
import { Random } from '../../../src/numbers/random.ts';
import { createRig } from '../../support/reply-rig.ts';
import { range } from '../sampling.ts';

const isContainer = (value) => typeof value === 'object' && value !== null;

function generator(random) {
  const name = () => `k${random.below(3000)}`;
  function value(budget) {
    const choice = random.below(budget > 20 ? 5 : 4);
    if (budget <= 20) return [null, true, random.below(1e6) - 500, 'a"\\],}\n'.slice(random.below(7))][choice];
    if (choice === 0) return 'x'.repeat(random.below(budget));
    const count = 1 + random.below(Math.min(budget / 10, choice < 3 ? 400 : 6));
    const items = range(count, () => value(random.below((2 * budget) / count)));
    return choice % 2 ? items : Object.fromEntries(items.map((item) => [name(), item]));
  }
  return { name, value, any: () => value([5, 5, 200, 3000, 12_000][random.below(5)]) };
}

/** The last member takes the place of the one that goes. */
function removeMember(object, name) {
  const entries = Object.entries(object);
  const at = entries.findIndex(([key]) => key === name);
  if (at < 0) return;
  for (const [key] of entries) delete object[key];
  entries[at] = entries.at(-1);
  Object.assign(object, Object.fromEntries(entries.slice(0, -1)));
}

function mergeInto(target, patch) {
  if (!isContainer(patch) || Array.isArray(patch)) return patch;
  const merged = isContainer(target) && !Array.isArray(target) ? target : {};
  for (const [name, value] of Object.entries(patch)) {
    if (value === null) removeMember(merged, name);
    else merged[name] = mergeInto(merged[name], value);
  }
  return merged;
}

test.each([1, 2, 3, 4, 5, 6])('a document follows its model, and frees all its memory (seed %i)', (seed) => {
  const random = new Random(seed);
  const make = generator(random);
  const { core, call, usedBytes } = createRig();
  const text = JSON.stringify;
  const model = { kept: 1, a: make.value(seed ** 6), b: [make.value(300)] };
  call('JSON.SET', 'd', '$', text(model));
  for (let step = 0; step < 300; step++) {
    let [path, target] = ['$', model];
    while (random.below(4) > 0) {
      const keys = Object.keys(target).filter((key) => isContainer(target[key]));
      if (keys.length === 0) break;
      const key = keys[random.below(keys.length)];
      [path, target] = [path + (Array.isArray(target) ? `[${key}]` : `.${key}`), target[key]];
    }
    const keys = Object.keys(target).filter((key) => key !== 'kept');
    const key = keys[random.below(keys.length || 1)];
    const inner = Array.isArray(target) ? `${path}[${key}]` : `${path}.${key}`;
    const [choice, value] = [random.below(6), make.any()];
    const place = random.below(keys.length + 1);
    if (key !== undefined && choice === 0) {
      expect(call('JSON.SET', 'd', inner, text(value))).toBe('OK');
      target[key] = value;
    } else if (key !== undefined && choice === 1) {
      expect(call('JSON.DEL', 'd', inner)).toBe(1);
      if (Array.isArray(target)) target.splice(key, 1);
      else removeMember(target, key);
    } else if (typeof target[key] === 'string' && choice === 2) {
      const suffix = 'y\t'.repeat(random.below(700));
      target[key] += suffix;
      expect(call('JSON.STRAPPEND', 'd', inner, text(suffix))).toEqual([target[key].length]);
    } else if (!Array.isArray(target)) {
      const patch = { [make.name()]: value, [key ?? 'z']: choice === 3 ? null : { z: null, y: step } };
      expect(call('JSON.MERGE', 'd', path, text(patch))).toBe('OK');
      mergeInto(target, patch);
    } else if (choice === 3 && place < target.length) {
      const stop = place + random.below(target.length);
      target.splice(0, target.length, ...target.slice(place, stop + 1));
      expect(call('JSON.ARRTRIM', 'd', path, place, stop)).toEqual([target.length]);
    } else {
      target.splice(place, 0, value, step);
      expect(call('JSON.ARRINSERT', 'd', path, place, text(value), step)).toEqual([target.length]);
    }
    expect(call('JSON.GET', 'd', `${path}.*`) === text(Object.values(target)), `step ${step}`).toBe(true);
    if (step % 50 === 0) expect(call('JSON.GET', 'd') === text(model), `step ${step}`).toBe(true);
  }
  const [space, indent] = [' ', '\t'];
  expect(call('JSON.GET', 'd', 'NEWLINE', '\n', 'SPACE', space, 'INDENT', indent)).toBe(text(model, null, indent));
  call('JSON.DEL', 'd');
  expect([usedBytes(), core.store.handles.size]).toEqual([0, 0]);
});

test('a wide object and a long array keep their order and find each member, as they fill and empty', () => {
  const { call } = createRig();
  const indexes = range(3000, (index) => (index * 7919) % 3000);
  const filler = 'x'.repeat(60);
  call('JSON.SET', 'd', '$', '{"o":{},"a":[]}');
  for (const index of indexes) {
    call('JSON.SET', 'd', `$.o.k${index}`, `[${index},"${filler}"]`);
    call('JSON.ARRINSERT', 'd', '$.a', 0, `[${index},"${filler}"]`);
  }
  expect(call('JSON.OBJKEYS', 'd', '.o')).toEqual(indexes.map((index) => `k${index}`));
  expect(JSON.parse(call('JSON.GET', 'd', '$.a[1000:3000:2][0]'))).toEqual(
    indexes
      .toReversed()
      .slice(1000, 3000)
      .filter((_, at) => at % 2 === 0),
  );
  for (const index of indexes) {
    expect(call('JSON.GET', 'd', `.o.k${index}[0]`)).toBe(String(index));
    call('JSON.DEL', 'd', `.o.k${index}`);
    expect(call('JSON.ARRPOP', 'd', '.a')).toBe(`[${index},"${filler}"]`);
  }
  expect(call('JSON.GET', 'd')).toBe('{"o":{},"a":[]}');
});
