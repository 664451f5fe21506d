import assert from 'node:assert/strict';
import { test } from 'node:test';
import { createClient } from 'redis';
import { useFrozenRedis } from '../support.js';
import { Catalogue } from './catalogue.js';

const BERLIN = { longitude: 13.4, latitude: 52.52 };
const PARIS = { longitude: 2.35, latitude: 48.86 };
const { redis } = useFrozenRedis();

async function stockedCatalogue(t) {
  // redis-om reads replies in RESP2's shapes.
  const client = await createClient({ url: redis.url, RESP: 2 }).connect();
  t.after(() => client.destroy());
  const catalogue = await Catalogue.open(client);
  await catalogue.offer('tent', { title: 'Tent for camping', tags: ['outdoor'], price: 120, shop: BERLIN });
  await catalogue.offer('stove', { title: 'Camping stove', tags: ['outdoor', 'kitchen'], price: 45, shop: PARIS });
  await catalogue.offer('kettle', { title: 'Kettle', tags: ['kitchen'], price: 20, shop: BERLIN });
  return catalogue;
}

test('products are found by a word, by tag, by price and by place', async (t) => {
  const catalogue = await stockedCatalogue(t);
  assert.deepEqual(await catalogue.find({ words: 'camping' }), ['Camping stove', 'Tent for camping']);
  assert.deepEqual(await catalogue.find({ tag: 'outdoor', maxPrice: 100 }), ['Camping stove']);
  assert.deepEqual(await catalogue.find({ near: BERLIN }), ['Kettle', 'Tent for camping']);
});

test('an offer leaves the results when it expires', async (t) => {
  const catalogue = await stockedCatalogue(t);
  await catalogue.offer('sale', { title: 'Dented kettle', tags: ['kitchen'], price: 5, shop: PARIS }, 3600);
  assert.deepEqual(await catalogue.find({ words: 'kettle' }), ['Dented kettle', 'Kettle']);
  await redis.serverClock.advance(3_600_001);
  assert.deepEqual(await catalogue.find({ words: 'kettle' }), ['Kettle']);
});
