import fc from 'fast-check';
import { expect, test } from 'vitest';
import { InfoLines } from '../../../src/core/execution/info-lines.ts';
import { SEEDED } from '../../support/store.ts';

const value = fc.oneof(fc.nat(3), fc.integer(), fc.boolean(), fc.string({ maxLength: 300 }), fc.array(fc.string()));
const fields = fc.dictionary(fc.constantFrom('a', 'b', 'c'), value);
const sameNames = fc.record({ a: fc.nat(), b: fc.string({ maxLength: 300 }), c: fc.nat() });

const plainText = (sources) =>
  Object.entries(Object.assign({}, ...sources))
    .flatMap(([name, given]) =>
      [given].flat().map((one) => `${name}:${typeof one === 'boolean' ? Number(one) : one}\r\n`),
    )
    .join('');

test('the kept text follows its fields as they change, come and go, and a later name wins', () => {
  const moments = fc.array(fc.oneof(fc.tuple(fields, fields), fc.tuple(sameNames, fc.record({ b: fc.nat() }))));
  fc.assert(
    fc.property(moments, (all) => {
      let now;
      const lines = new InfoLines(':', '\r\n', [() => now[0], () => now[1]]);
      for (now of all) expect(String(lines.render())).toBe(plainText(now));
    }),
    SEEDED,
  );
});

test('a value cannot begin another line', () => {
  let text = 'plain';
  const lines = new InfoLines(':', '\r\n', [() => ({ name: text })]);
  lines.render();
  text = 'a\r\nrole:slave';
  expect(String(lines.render())).toBe('name:a__role:slave\r\n');
});

test('pairs that make up one value follow their own fields', () => {
  let count = 9;
  const fields = { thread: new InfoLines('=', ',', [() => ({ reads: count, share: count / 4 })]), next: 'line' };
  const lines = new InfoLines(':', '\r\n', [() => fields]);
  for (count of [9, 10, 2 ** 40, -1, 0]) {
    expect(String(lines.render())).toBe(`thread:reads=${count},share=${count / 4}\r\nnext:line\r\n`);
  }
});
