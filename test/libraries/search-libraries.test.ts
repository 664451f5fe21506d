// Libraries that are built on search, unmodified, each with the version of node-redis that it asks for.
import { createRequire } from 'node:module';
import { emptyCheckpoint } from '@langchain/langgraph-checkpoint';
import { RedisSaver } from '@langchain/langgraph-checkpoint-redis';
import { RedisStore } from '@langchain/langgraph-checkpoint-redis/store';
import { FluentRedisVectorStore, Num, RedisVectorStore, Tag } from '@langchain/redis';
import { Repository, Schema } from 'redis-om';
import { describe, expect, onTestFinished, test } from 'vitest';
import { useServer } from '../support/server.ts';

const t = useServer(['--search-timeout', '0']);

async function clientOf(library) {
  const { createClient } = createRequire(createRequire(import.meta.url).resolve(library))('redis');
  const client = createClient({ url: `redis://127.0.0.1:${t.server.port}` }).on('error', () => {});
  onTestFinished(() => client.disconnect());
  return client.connect();
}

/** A text's vector counts a few words in it. */
const embed = async (text) => ['cat', 'dog', 'fish'].map((word) => text.split(word).length - 0.9);
const embeddings = { embedQuery: embed, embedDocuments: (texts) => Promise.all(texts.map(embed)) };

describe.each(['JSON', 'HASH'])('redis-om on %s', (dataStructure) => {
  const FIELDS = {
    name: { type: 'string' },
    bio: { type: 'text', sortable: true },
    age: { type: 'number', sortable: true },
    isActive: { type: 'boolean' },
    skills: { type: 'string[]' },
    home: { type: 'point' },
    joined: { type: 'date' },
  };

  async function people(fields = FIELDS) {
    const repository = new Repository(new Schema('person', fields, { dataStructure }), await clientOf('redis-om'));
    await repository.createIndex();
    return repository;
  }

  const ADA = {
    name: 'Ada King-Noel',
    bio: 'Writes notes on engines',
    age: 36,
    isActive: true,
    skills: ['maths', 'c++'],
    home: { longitude: -0.12, latitude: 51.5 },
    joined: new Date('2020-01-01'),
  };
  const ALAN = {
    name: 'alan@example.com',
    bio: 'Breaking codes and writing papers',
    age: 41,
    isActive: false,
    skills: ['maths', 'long runs'],
    home: { longitude: -2.24, latitude: 53.48 },
    joined: new Date('2022-06-01'),
  };

  test('finds entities by every kind of field', async () => {
    const repository = await people();
    await Promise.all([repository.save('ada', ADA), repository.save('alan', ALAN)]);
    const where = (field) => repository.search().where(field);
    const searches = [
      [where('name').equals(ADA.name), ['ada']],
      [where('name').equals(ALAN.name), ['alan']],
      [where('bio').matches('write'), ['ada', 'alan']],
      [where('bio').matchesExactly('breaking codes'), ['alan']],
      [where('bio').matches('engins', { fuzzyMatching: true }), ['ada']],
      [where('age').between(40, 50), ['alan']],
      [where('age').not.greaterThan(36), ['ada']],
      [where('isActive').true(), ['ada']],
      [where('skills').containsOneOf('c++', 'none'), ['ada']],
      [where('skills').contains('long runs').or('age').lessThan(40), ['ada', 'alan']],
      [where('home').inRadius((circle) => circle.origin(-0.1, 51.5).radius(20).miles), ['ada']],
      [where('joined').after('2021-01-01'), ['alan']],
    ];
    for (const [search, ids] of searches)
      expect(await search.sortAscending('age').return.allIds(), search.query).toEqual(ids);
    expect(await repository.search().return.max('age')).toMatchObject(ALAN);
    await repository.remove('alan');
    expect(await repository.search().return.count()).toBe(1);
  });

  test('builds the index anew when the schema changes', async () => {
    await (await people({ name: FIELDS.name })).save('ada', { name: 'Ada', age: 36 });
    const repository = await people();
    expect(await repository.search().where('name').equals('ada').return.allIds()).toEqual(['ada']);
    await expect(repository.searchRaw('@age:[').return.all()).rejects.toThrow('syntax error');
  });
});

describe("LangChain's vector stores", () => {
  const DOCUMENTS = [
    { pageContent: 'a cat and a cat', metadata: { kind: 'poem', year: 1990 } },
    { pageContent: 'a dog chases a cat', metadata: { kind: 'news', year: 2020 } },
    { pageContent: 'one fish, two fish', metadata: { kind: 'poem', year: 1960 } },
  ];
  const contentsOf = (documents) => documents.map(({ pageContent }) => pageContent);

  test('RedisVectorStore finds the nearest documents, filters them and drops them', async () => {
    const config = { redisClient: await clientOf('@langchain/redis'), indexName: 'texts' };
    const store = await RedisVectorStore.fromDocuments(DOCUMENTS, embeddings, config);
    const [[nearest, distance], [second]] = await store.similaritySearchWithScore('cat cat', 2);
    expect([nearest, second]).toMatchObject(DOCUMENTS.slice(0, 2));
    expect(distance).toBeCloseTo(0);
    expect(contentsOf(await store.similaritySearch('dog', 3, '*news*'))).toEqual(['a dog chases a cat']);
    await store.delete({ deleteAll: true });
    expect([await store.checkIndexExists(), await t.call('DBSIZE')]).toEqual([false, 0]);
  });

  test('FluentRedisVectorStore filters by tags and numbers', async () => {
    const store = await FluentRedisVectorStore.fromDocuments(DOCUMENTS, embeddings, {
      redisClient: await clientOf('@langchain/redis'),
      indexName: 'texts',
      customSchema: [
        { name: 'kind', type: 'tag' },
        { name: 'year', type: 'numeric' },
      ],
    });
    const oldPoems = Tag('kind').eq('poem').and(Num('year').lt(1980));
    expect(contentsOf(await store.similaritySearch('cat', 3, oldPoems))).toEqual(['one fish, two fish']);
  });
});

describe('LangGraph', () => {
  const LIBRARY = '@langchain/langgraph-checkpoint-redis';

  test('RedisSaver keeps the checkpoints of threads, and lists them by their metadata', async () => {
    const saver = new RedisSaver(await clientOf(LIBRARY));
    const thread = { configurable: { thread_id: 'chat-1', checkpoint_ns: '' } };
    let config = thread;
    for (const [step, source] of ['input', 'loop', 'loop'].entries()) {
      const checkpoint = { ...emptyCheckpoint(), id: `c${step}`, channel_values: { step }, channel_versions: { step } };
      config = await saver.put(config, checkpoint, { source, step, parents: {} }, { step });
    }
    await saver.putWrites(config, [['answer', 42]], 'task');
    expect(await saver.getTuple(thread)).toMatchObject({
      checkpoint: { id: 'c2' },
      pendingWrites: [['task', 'answer', 42]],
    });

    async function idsWith(filter) {
      const ids = [];
      for await (const { checkpoint } of saver.list(thread, { filter })) ids.push(checkpoint.id);
      return ids.sort();
    }
    expect([await idsWith({ source: 'loop' }), await idsWith({ step: 0 })]).toEqual([['c1', 'c2'], ['c0']]);
    await saver.deleteThread('chat-1');
    expect(await idsWith({})).toEqual([]);
  });

  test('RedisStore replaces, lists and searches memories', async () => {
    const store = new RedisStore(await clientOf(LIBRARY), { index: { dims: 3, embed: embeddings, fields: ['text'] } });
    expect(await store.search(['users'])).toEqual([]);
    await store.setup();
    await store.setup();
    await store.put(['users', 'ada'], 'pet', { text: 'has a fish' });
    await store.put(['users', 'ada'], 'pet', { text: 'has a cat' });
    await store.put(['users', 'alan'], 'pet', { text: 'has a dog' });
    expect(await store.get(['users', 'ada'], 'pet')).toMatchObject({ value: { text: 'has a cat' } });
    expect(await store.listNamespaces()).toEqual([
      ['users', 'ada'],
      ['users', 'alan'],
    ]);
    expect(await store.search(['users'], { query: 'dog', limit: 1 })).toMatchObject([{ namespace: ['users', 'alan'] }]);
  });
});
