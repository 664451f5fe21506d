import fc from 'fast-check';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { Slice } from '../../../src/bytes/slice.ts';
import { instantiateKernels } from '../../../src/kernels/kernels.ts';
import { takeIfCanonical } from '../../../src/types/json/text/canonical.ts';
import { parseJson } from '../../../src/types/json/text/parser.ts';

const shown = ({ bytes, ...rest }) => ({ text: bytes.toString(), ...rest });

/** A leading space keeps the text from the quick way, and changes nothing else. */
function expectSameAsParser(latin1) {
  const taken = takeIfCanonical(Slice.of(latin1));
  if (taken) expect(shown(taken)).toEqual(shown(parseJson(Slice.of(` ${latin1}`))));
  return taken !== undefined;
}

const some = (alphabet, maxLength) => fc.array(fc.constantFrom(...alphabet), { maxLength }).map((all) => all.join(''));
const string = some(['a', 'b', 'a long run of text', '\\n', '\\"', '\\\\', '\\/', '\\u0041', '\xc3\xa9'], 3);
const quoted = string.map((text) => `"${text}"`);
const { value } = fc.letrec((tie) => ({
  value: fc.oneof(
    { maxDepth: 3 },
    fc.oneof(quoted, fc.constantFrom('true', 'false', 'null', '0', '-7', '2.5'), some([...'00000012.-', '1234567'], 9)),
    fc.array(tie('value'), { maxLength: 3 }).map((all) => `[${all}]`),
    fc.array(fc.tuple(quoted, tie('value')), { maxLength: 3 }).map((all) => `{${all.map((pair) => pair.join(':'))}}`),
  ),
}));
const strayByte = fc.constantFrom('', ...'"\\,:[]{}0e.\0 \xff');

describe.each(['vectorised', 'plain'])('%s', (form) => {
  beforeAll(() => void instantiateKernels(form));
  afterAll(() => void instantiateKernels('vectorised'));

  test('what programs usually write is taken', () => {
    const order = {
      id: 17,
      '': null,
      a: [1.5, -0.25, {}],
      note: 'é "b"\n\t\\',
      paid: true,
      more: { id: false, a: [] },
    };
    expect(expectSameAsParser(Buffer.from(JSON.stringify(order)).toString('latin1'))).toBe(true);
  });

  test('whatever is taken, the parser leaves as it is', () => {
    const check = (text, place, byte) => {
      const at = place % (text.length + 1);
      expectSameAsParser(text);
      expectSameAsParser(text.slice(0, at) + byte + text.slice(at + 1));
    };
    fc.assert(fc.property(value, fc.nat(), strayByte, check), { seed: 7, numRuns: 4000 });
  });

  test('text past its bounds is left to the parser', () => {
    const names = Array.from({ length: 300 }, (_, index) => `"${index}":0`);
    for (const text of [`${'['.repeat(200)}${']'.repeat(200)}`, `[${Array(2000).fill(1)}]`, `{${names}}`]) {
      expect(takeIfCanonical(Slice.of(text))).toBeUndefined();
    }
  });
});
