import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { Slice } from '../../../src/bytes/slice.ts';
import { decodeUtf8, encodeUtf8 } from '../../../src/bytes/text.ts';
import { EditDistance } from '../../../src/search/text/edit-distance.ts';
import {
  DEFAULT_SUMMARY,
  DEFAULT_TAGS,
  findMatches,
  highlight,
  summarize,
} from '../../../src/search/text/highlighting.ts';
import { languageNamed, newTokenizer, stemOf } from '../../../src/search/text/languages.ts';
import { phoneticCodeOf } from '../../../src/search/text/phonetics.ts';
import { DEFAULT_STOP_WORDS, StopWords } from '../../../src/search/text/stop-words.ts';

const bytesOf = (text) => Slice.of(encodeUtf8(text));

function termsOf(text, language = 'english') {
  const tokenizer = newTokenizer(language).reset(typeof text === 'string' ? bytesOf(text) : text);
  const terms = [];
  while (tokenizer.next()) terms.push(tokenizer.term.toString());
  return typeof text === 'string' ? terms.map(decodeUtf8) : terms;
}

describe('the tokenizer', () => {
  test.each([
    ['foo-bar.baz...bag', ['foo', 'bar', 'baz', 'bag']],
    ['hello\\-world foo_bar a\\\\b end\\', ['hello-world', 'foo_bar', 'a\\b', 'end']],
    ['one\r\ntwo\tth\x00ree \x01 ', ['one', 'two', 'three']],
    ["O'Neil ÉCOLE Straße МИР ΟΔΟΣ İ", ['o', 'neil', 'école', 'straße', 'мир', 'οδοσ', 'i̇']],
    [' ,. ', []],
  ])('splits %j', (text, terms) => expect(termsOf(text)).toEqual(terms));

  test('keeps bytes that are not UTF-8', () => {
    expect(termsOf(Slice.of('CAF\xc9 \xff'))).toEqual(['caf\xc9', '\xff']);
  });

  test('splits Chinese into words', () => {
    expect(termsOf('Redis 我们喜欢音乐。 ok', 'chinese')).toEqual(['redis', '我们', '喜欢', '音乐', 'ok']);
  });
});

test('stop words are compared in lower case', () => {
  expect(['the', 'then', 'them', 'tie'].map((word) => DEFAULT_STOP_WORDS.has(Slice.of(word)))).toEqual([
    true,
    true,
    false,
    false,
  ]);
  expect(new StopWords([encodeUtf8('ÜBER')]).has(bytesOf('über'))).toBe(true);
});

test.each([
  ['English', 'studies', 'studi'],
  ['english', 'cafés', 'café'],
  ['GERMAN', 'stücke', 'stuck'],
  ['russian', 'книгами', 'книг'],
  ['hindi', 'लड़कियों', 'लड़क'],
  ['yiddish', 'studies', 'studies'],
])('%s stems %s', (name, word, stem) => {
  expect(decodeUtf8(stemOf(encodeUtf8(word), languageNamed(name)))).toBe(stem);
});

test('names that sound alike share a code', () => {
  expect(['jon', 'john', 'joan', 'mary', 'alexander'].map(phoneticCodeOf)).toEqual(['JN', 'JN', 'JN', 'MR', 'ALKS']);
});

test('edit distances are those of the full table', () => {
  function distancesToPrefixes(pattern, candidate) {
    let row = Array.from({ length: pattern.length + 1 }, (_, column) => column);
    const distances = [pattern.length];
    for (const character of candidate) {
      const next = [row[0] + 1];
      for (const [at, other] of pattern.entries()) {
        next.push(Math.min(row[at] + (other === character ? 0 : 1), row[at + 1] + 1, next[at] + 1));
      }
      row = next;
      distances.push(row.at(-1));
    }
    return distances;
  }
  const word = fc.array(fc.constantFrom('a', 'b', 'é', '語', '😀'), { maxLength: 7 });
  const property = fc.property(word, word, fc.integer({ min: 0, max: 4 }), (pattern, candidate, max) => {
    const measure = new EditDistance(bytesOf(pattern.join('')), max);
    const distances = distancesToPrefixes(pattern, candidate);
    const capped = (distance) => Math.min(distance, max + 1);
    expect(capped(measure.to(bytesOf(candidate.join(''))))).toBe(capped(distances.at(-1)));
    expect(capped(measure.toPrefixOf(bytesOf(candidate.join(''))))).toBe(capped(Math.min(...distances)));
  });
  fc.assert(property, { seed: 21, numRuns: 1000 });
});

describe('marking matches', () => {
  const COUNT = 'one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen';
  const matchesIn = (text, ...terms) =>
    findMatches(Slice.of(text), newTokenizer('english'), (term) => terms.includes(term.toString()));

  test('highlighting keeps the text as it was written', () => {
    const text = 'Red, blue-RED';
    expect(highlight(text, matchesIn(text, 'red'), DEFAULT_TAGS)).toBe('<b>Red</b>, blue-<b>RED</b>');
  });

  test('a summary has whole words around each match', () => {
    const short = { fragmentCount: 2, contextWords: 4, separator: '|' };
    expect(summarize(COUNT, matchesIn(COUNT, 'eight'), short)).toBe('six seven eight nine ten|');
    expect(summarize(COUNT, matchesIn(COUNT, 'one', 'twelve'), short)).toBe(
      'one two three|ten eleven twelve thirteen|',
    );
    expect(summarize(COUNT, [], { ...short, fragmentCount: 1 })).toBe('one two three four five');
  });

  test('a summary prefers fragments with more of the terms, and is one line', () => {
    const text = `${COUNT} red\n\n blue`;
    const summary = { ...DEFAULT_SUMMARY, fragmentCount: 1, contextWords: 0 };
    expect(summarize(text, matchesIn(text, 'one', 'red', 'blue'), summary, DEFAULT_TAGS)).toBe(
      '<b>red</b> <b>blue</b>... ',
    );
  });
});
