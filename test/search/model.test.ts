// Random commands, after which every query must give what a plain reading of the keys gives.
import { expect, test } from 'vitest';
import { ExpiryFactor } from '../../src/core/keyspace/context.ts';
import { Random } from '../../src/numbers/random.ts';
import { attachScripting } from '../../src/server/features/scripting.ts';
import { attachTransfer } from '../../src/server/features/transfer.ts';
import { blobOf, createSearchRig, pairsOf } from './core-rig.ts';

/** Makes the test this many times longer. */
const EFFORT = Number(process.env.SEARCH_EFFORT ?? 1);
const STEMS = { run: 'run', runs: 'run', running: 'run', lamp: 'lamp', lamps: 'lamp', red: 'red', blue: 'blue' };
const WORDS = Object.keys(STEMS);
const TAGS = ['a', 'b', 'c', 'dd', 'de'];
const TYPES = {
  title: 'TEXT SORTABLE',
  body: 'TEXT INDEXMISSING',
  tags: 'TAG SEPARATOR ,',
  price: 'NUMERIC',
  place: 'GEO',
  spot: 'VECTOR HNSW 6 TYPE FLOAT32 DIM 2 DISTANCE_METRIC L2',
};
const NAMES = Object.keys(TYPES);

class World {
  constructor(seed, keyType, keyCount) {
    Object.assign(this, { keyType, keyCount, random: new Random(seed) });
    this.rig = createSearchRig((core) => attachTransfer(core, attachScripting(core)));
    this.create();
  }

  below = (limit) => this.random.below(limit);
  pick = (choices) => choices[this.below(choices.length)];
  several = (choices, most) => Array.from({ length: 1 + this.below(most) }, () => this.pick(choices));
  key = () => `${this.below(8) === 0 ? 'other' : 'doc'}:${this.below(this.keyCount)}`;

  create() {
    const path = (name) => (this.keyType === 'JSON' ? `$.${name} AS ${name}` : name);
    const schema = NAMES.map((name) => `${path(name)} ${TYPES[name]}`).join(' ');
    this.rig.do(`FT.CREATE i ON ${this.keyType} PREFIX 1 doc: SCHEMA ${schema}`);
  }

  valueOf(name) {
    if (name === 'tags') return this.several(TAGS, 3).join(',');
    if (name === 'price') return this.below(40) === 0 ? 'unfit' : this.below(50);
    if (name === 'place') return `${this.below(5)},0`;
    if (name === 'spot') return [this.below(1000), this.below(1000)];
    return this.several(WORDS, 5).join(' ');
  }

  write(key, names) {
    const entries = names.map((name) => [name, this.valueOf(name)]);
    const plain = ([name, value]) => [name, name === 'spot' ? blobOf(value) : value];
    if (this.keyType === 'HASH') return this.rig.call('HSET', key, ...entries.flatMap(plain));
    return this.rig.call(this.pick(['JSON.SET', 'JSON.MERGE']), key, '$', JSON.stringify(Object.fromEntries(entries)));
  }

  change() {
    const { call, core } = this.rig;
    const [key, other, name] = [this.key(), this.key(), this.pick(NAMES)];
    const isHash = this.keyType === 'HASH';
    const inOtherDatabase = (task) => [call('SELECT', 1), task(), call('SELECT', 0)];
    const changes = [
      () => call('DEL', key),
      () => call('SET', key, 'text'),
      () => call('RENAME', key, other),
      () => call('COPY', key, other, 'REPLACE'),
      () => call('MOVE', key, 1),
      () => inOtherDatabase(() => call('MOVE', key, 0)),
      () => inOtherDatabase(() => this.write(key, NAMES)),
      () => call('EXISTS', key) && call('RESTORE', other, this.pick([0, 20]), call('DUMP', key), 'REPLACE'),
      () => call('PEXPIRE', key, 1 + this.below(40)),
      () => call('PERSIST', key),
      () => (isHash ? call('HDEL', key, name) : call('JSON.DEL', key, `$.${name}`)),
      () => (isHash ? call('HINCRBY', key, 'price', 1) : call('JSON.NUMINCRBY', key, '$.price', 1)),
      () => call('HPEXPIRE', key, 1 + this.below(40), 'FIELDS', 2, name, this.pick(NAMES)),
      () => call('HPERSIST', key, 'FIELDS', 1, name),
      () => isHash && call('HSET', key, 'padding', 'x'.repeat(5000)),
      () => this.write(key, [name]),
      () => this.rig.build(this.below(8)),
      () => Object.assign(core.clock, { nowMs: core.clock.nowMs + this.below(5) }),
    ];
    if (this.below(3) === 0) this.write(key, this.several(NAMES, 12));
    else this.pick(changes)();
  }

  upheave() {
    const { rig } = this;
    this.pick([
      () => rig.compact(),
      () => rig.compact(),
      () => rig.do('SWAPDB 0 1'),
      () => [rig.do('FT.DROPINDEX i'), this.create()],
      () => this.below(4) === 0 && [rig.do('FLUSHDB ASYNC'), this.create()],
    ])();
  }

  /** What the keys hold, as other commands give it. */
  documents() {
    const { call } = this.rig;
    const read = (key) => {
      if (this.keyType === 'JSON') return call('TYPE', key) === 'ReJSON-RL' && JSON.parse(call('JSON.GET', key));
      const flat = call('HGETALL', key);
      if (!(flat.length > 0)) return undefined;
      const { spot, price, ...rest } = pairsOf(flat);
      const floats = spot && new Float32Array(Uint8Array.from(spot, (byte) => byte.charCodeAt(0)).buffer);
      return { ...rest, spot: floats, price: price === 'unfit' || price === undefined ? price : Number(price) };
    };
    const all = call('KEYS', 'doc:*').map((key) => ({ key, fields: read(key) }));
    return all
      .filter(({ fields }) => fields && fields.price !== 'unfit')
      .map(({ key, fields }) => ({ key, ...fields }));
  }

  /** The text of a query, and a test of a document that means the same. */
  query(depth) {
    const [word, next, tag, other] = [this.pick(WORDS), this.pick(WORDS), this.pick(TAGS), this.pick(TAGS)];
    const [min, max] = [this.below(50), this.below(50)].sort((a, b) => a - b);
    const wordsOf = (...texts) => texts.flatMap((text) => text?.split(' ') ?? []);
    const hasStem = (words) => words.some((one) => STEMS[one] === STEMS[word]);
    const hasTag = ({ tags }, test) => tags?.split(',').some(test) ?? false;
    const [a, b] = depth > 0 ? [this.query(depth - 1), this.query(depth - 1)] : [];
    const leaves = [
      [word, ({ title, body }) => hasStem(wordsOf(title, body))],
      [`@body:${word}`, ({ body }) => hasStem(wordsOf(body))],
      [`"${word} ${next}"`, ({ title, body }) => ` ${wordsOf(title, body).join(' ')} `.includes(` ${word} ${next} `)],
      ['@title:la*', ({ title }) => wordsOf(title).some((one) => one.startsWith('la'))],
      [`@tags:{${tag}|${other}}`, (document) => hasTag(document, (one) => one === tag || one === other)],
      ["@tags:{w'*'}", (document) => hasTag(document, () => true)],
      [`@price:[${min} (${max}]`, ({ price }) => price >= min && price < max],
      [`@place:[${min % 5} 0 120 km]`, ({ place }) => Math.abs(Number.parseInt(place, 10) - (min % 5)) <= 1],
      ['ismissing(@body)', ({ body }) => body === undefined],
      ['@spot:[VECTOR_RANGE 90000 $v]', ({ spot }) => distanceOf(spot) <= 90_000],
    ];
    if (depth === 0 || this.below(4) === 0) return this.pick(leaves);
    return this.pick([
      [`(${a[0]}) (${b[0]})`, (document) => a[1](document) && b[1](document)],
      [`(${a[0]}) | (${b[0]})`, (document) => a[1](document) || b[1](document)],
      [`(${a[0]}) ~(${b[0]})`, a[1]],
      [`-(${a[0]})`, (document) => !a[1](document)],
    ]);
  }

  check() {
    const { rig } = this;
    while (rig.indexes()[0].isScanning) rig.build(1);
    // As on a replica, so that reading the keys deletes nothing.
    rig.core.keyspace.context.setExpiryFactor(ExpiryFactor.Replica, true);
    const documents = this.documents();
    const byKey = new Map(documents.map((document) => [document.key, document]));
    const find = (text, ...options) => rig.find(text, 'PARAMS', 2, 'v', blobOf([500, 500]), ...options);
    const ascending = (numbers) => numbers.toSorted((x, y) => x - y);
    expect(rig.info().num_docs).toBe(documents.length);
    for (let left = 6; left > 0; left--) {
      const [text, holds] = this.query(2);
      const matching = documents.filter(holds);
      expect(find(text).sort(), text).toEqual(matching.map(({ key }) => key).sort());
      const priceOf = ({ price }) => price ?? Number.MAX_VALUE;
      const cheapest = find(text, 'SORTBY', 'price', 'LIMIT', 0, 5).map((key) => priceOf(byKey.get(key)));
      expect(cheapest, text).toEqual(ascending(matching.map(priceOf)).slice(0, 5));
      const nearest = find(`(${text})=>[KNN 3 @spot $v AS d]`, 'SORTBY', 'd').map((key) =>
        distanceOf(byKey.get(key).spot),
      );
      const distances = matching.map(({ spot }) => distanceOf(spot)).filter(Number.isFinite);
      expect(nearest, text).toEqual(ascending(distances).slice(0, 3));
    }
    const tags = new Set(documents.flatMap((document) => document.tags?.split(',') ?? []));
    expect(rig.do('FT.TAGVALS i tags')).toEqual([...tags].sort());
    rig.core.keyspace.context.setExpiryFactor(ExpiryFactor.Replica, false);
  }
}

function distanceOf(spot) {
  return spot ? (spot[0] - 500) ** 2 + (spot[1] - 500) ** 2 : Number.NaN;
}

test.each([
  ['HASH', 12, 10],
  ['JSON', 12, 10],
  ['HASH', 400, 150],
  ['JSON', 400, 150],
])('an index on %s over %i keys agrees with them after any commands', (keyType, keyCount, changesBetweenChecks) => {
  for (let seed = 1; seed <= EFFORT; seed++) {
    const world = new World(seed, keyType, keyCount);
    for (let round = 0; round < 25; round++) {
      if (world.below(3) === 0) world.upheave();
      for (let left = changesBetweenChecks; left > 0; left--) world.change();
      world.check();
    }
    world.rig.do('FLUSHALL');
    expect(world.rig.usedBytes()).toBe(0);
  }
});
