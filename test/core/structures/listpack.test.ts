import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { Slice } from '../../../src/bytes/slice.ts';
import { Arena } from '../../../src/core/memory/arena.ts';
import { elementBytes, Listpack, NOWHERE } from '../../../src/core/structures/listpack.ts';
import { EMPTY_BYTES } from '../../../src/core/structures/listpack-format.ts';
import { listpackElement } from '../../support/listpack-elements.ts';
import { SEEDED } from '../../support/store.ts';

const arena = new Arena();

function build(texts) {
  const listpack = new Listpack(arena).create();
  for (const text of texts) listpack.append(Slice.of(text));
  return listpack;
}

function walk(listpack, start, step) {
  const texts = [];
  for (let at = listpack[start](); at !== NOWHERE; at = listpack[step](at)) texts.push(String(listpack.read(at)));
  return texts;
}

const hex = (listpack) => listpack.toSlice().toBuffer().toString('hex');

describe('the bytes are those of Redis', () => {
  test('for an empty listpack', () => {
    expect(hex(build([]))).toBe('070000000000ff');
  });

  test.each([
    ['0', '0001'],
    ['127', '7f01'],
    ['128', 'c08002'],
    ['-1', 'dfff02'],
    ['-4096', 'd00002'],
    ['4096', 'f1001003'],
    ['-32769', 'f2ff7fff04'],
    ['8388608', 'f30000800005'],
    ['2147483648', 'f4000000800000000009'],
    ['-9223372036854775808', 'f4000000000000008009'],
    ['', '8001'],
    ['01', '82303103'],
  ])('for the element "%s"', (text, expected) => {
    expect(hex(build([text])).slice(12, -2)).toBe(expected);
  });

  test.each([
    [63, 'bf', '40'],
    [64, 'e040', '42'],
    [126, 'e07e', '0180'],
    [4096, 'f000100000', '2085'],
    [16378, 'f0fa3f0000', '7fff'],
    [16379, 'f0fb3f0000', '018080'],
  ])('for a string of %i bytes', (length, header, backLength) => {
    expect(hex(build(['a'.repeat(length)])).slice(12, -2)).toBe(header + '61'.repeat(length) + backLength);
  });
});

const EDITS = {
  insert(listpack, model, place, text) {
    const index = place % (model.length + 1);
    listpack.insert(listpack.seek(index), Slice.of(text));
    model.splice(index, 0, text);
  },
  prepend(listpack, model, _, text) {
    listpack.prepend(Slice.of(text));
    model.unshift(text);
  },
  appendFrom(listpack, model, _, text) {
    const source = build(['before', text, '5', 'after']);
    listpack.appendFrom(source, source.seek(1), 2);
    arena.free(source.block);
    model.push(text, '5');
  },
  replace(listpack, model, place, text) {
    if (model.length === 0) return;
    listpack.replace(listpack.seek(place % model.length), Slice.of(text));
    model[place % model.length] = text;
  },
  remove(listpack, model, place) {
    if (model.length === 0) return;
    const index = place % model.length;
    const count = model.splice(index, 1 + (place % 3)).length;
    expect(listpack.remove(listpack.seek(index), count)).toBe(listpack.seek(index));
  },
};

test('edits agree with an array, and leave the bytes that building afresh would', () => {
  const edit = fc.tuple(fc.constantFrom(...Object.keys(EDITS)), fc.nat(), listpackElement);
  const property = fc.property(fc.array(edit, { maxLength: 25, size: 'max' }), (edits) => {
    const usedBytes = arena.usedBytes;
    const listpack = build([]);
    const model = [];
    for (const [name, place, text] of edits) EDITS[name](listpack, model, place, text);
    const afresh = build(model);
    expect(walk(listpack, 'first', 'next')).toEqual(model);
    expect(walk(listpack, 'last', 'previous')).toEqual(model.toReversed());
    expect(listpack.toSlice().equals(afresh.toSlice())).toBe(true);
    expect(listpack.sizeBytes).toBe(model.reduce((sum, text) => sum + elementBytes(Slice.of(text)), EMPTY_BYTES));
    arena.free(listpack.block);
    arena.free(afresh.block);
    expect(arena.usedBytes).toBe(usedBytes);
  });
  fc.assert(property, SEEDED);
});

test('find gives the first match among the elements of its stride', () => {
  const property = fc.property(fc.array(listpackElement), fc.integer({ min: 1, max: 3 }), (texts, stride) => {
    const listpack = build(texts);
    for (const wanted of [...texts, 'absent']) {
      const index = texts.findIndex((text, at) => text === wanted && at % stride === 0);
      expect(listpack.find(Slice.of(wanted), stride)).toBe(listpack.seek(index));
    }
  });
  fc.assert(property, SEEDED);
});

test('an integer and its text are the same element', () => {
  const listpack = build(['12', '9223372036854775807']);
  expect(listpack.integerAt(listpack.first())).toBe(12);
  expect(listpack.find(9223372036854775807n)).toBe(listpack.last());
});

test('more elements than the header can state are counted', () => {
  const listpack = build([]);
  for (let index = 0; index < 65_540; index++) listpack.append(1);
  expect(listpack.count).toBe(65_540);
  listpack.remove(listpack.first(), 10);
  expect(listpack.count).toBe(65_530);
});
