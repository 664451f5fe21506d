import { expect, test } from 'vitest';
import { useServer } from '../support/server.ts';
import { check, disguise, fill, urlOf } from './rig.ts';

const original = useServer([]);
// Other encodings, so that equal values are stored differently.
const copy = useServer([
  '--hash-max-listpack-entries',
  1000,
  '--set-max-intset-entries',
  0,
  '--stream-node-max-entries',
  7,
]);
const compare = (first = original.server, second = copy.server) => check(urlOf(first), '--compare', urlOf(second));
const problemsOf = ({ obstacles }) => obstacles.map(({ problem }) => problem).sort();

test('a true copy passes, and each kind of difference is named', async () => {
  await Promise.all([fill(original.client), fill(copy.client)]);
  expect(await compare()).toMatchObject({ code: 0, comparison: { keyCount: 12, differentCount: 0 } });
  await copy.client.pipeline([
    ['SETRANGE', 'long', 299_999, 'y'],
    ['PEXPIREAT', 'binary\xff\r\n\0', 4_000_000_000_001],
    ['DEL', 'empty', 'string'],
    ['RPUSH', 'string', 'value'],
    ['LSET', 'list', 699, 'other'],
    ['SMOVE', 'set', 'integers', 'element:650'],
    ['SADD', 'set', 'other'],
    ['HPEXPIREAT', 'hash', 4_000_000_000_000, 'FIELDS', 1, 'element:650'],
    ['ZINCRBY', 'zset', 1e-9, 'element:650'],
    ['XCLAIM', 'stream', 'group', 'bob', 0, '599-0'],
    ['SELECT', 9],
    ['SET', 'extra', 1],
  ]);
  const report = await compare();
  expect(report.code).toBe(1);
  expect(problemsOf(report)).toEqual([
    '"binary\\xff\\r\\n\\x00" in database 0: its expiry differs.',
    '"empty" in database 0: the copy lacks it.',
    '"extra" in database 9: only the copy has it.',
    '"hash" in database 0: a field\'s expiry differs.',
    '"integers" in database 0: its length differs.',
    '"list" in database 0: its value differs.',
    '"long" in database 0: its value differs.',
    '"set" in database 0: its value differs.',
    '"stream" in database 0: its pending entries differ.',
    '"string" in database 0: it is a string, but a list in the copy.',
    '"zset" in database 0: its value differs.',
  ]);
});

test('a value that goes on where the original ends with a full page differs', async () => {
  const page = Array.from({ length: 256 }, (_, index) => index);
  await Promise.all([original.call('RPUSH', 'list', ...page), copy.call('RPUSH', 'list', ...page, 'more')]);
  expect((await compare()).found).toEqual(['copy "list"']);
});

test('any other type is compared by its payload, whatever its encoding', async () => {
  await original.client.pipeline([
    ['SADD', 'same', 1, 2],
    ['SADD', 'other', 1, 2],
  ]);
  await copy.client.pipeline([
    ['SADD', 'same', 2, 1],
    ['SADD', 'other', 1, 3],
  ]);
  const mocks = await Promise.all([original, copy].map(({ server }) => disguise(server, { TYPE: 'novel' })));
  expect((await compare(...mocks)).found).toEqual(['copy "other"']);
});

test('a copy that catches up passes, and a key that keeps changing is reported as not checked', async () => {
  await Promise.all([original, copy].map(({ call }) => call('MSET', 'late', 'new', 'hot', 0)));
  let lookCount = 0;
  let writeCount = 0;
  const mock = await disguise(copy.server, {
    'GETRANGE late': (value) => (++lookCount < 3 ? 'old' : value),
    'GETRANGE hot': () => String(++writeCount),
  });
  expect(await compare(original.server, mock)).toMatchObject({ code: 2, found: [], missed: ['copy "hot"'] });
});

test('many differences are counted, few are listed, and functions count too', async () => {
  await original.call('DEBUG', 'POPULATE', 1000);
  await original.call('FUNCTION', 'LOAD', "#!lua name=tools\nredis.register_function('f', function() end)");
  const report = await compare();
  await original.call('FUNCTION', 'FLUSH');
  expect(report.comparison.differentCount).toBe(1000);
  expect(report.found.slice(20)).toEqual(['copy other keys', 'functions tools']);
});

test('a server is no copy of itself', async () => {
  expect(await compare(copy.server)).toMatchObject({ code: 2, error: expect.stringContaining('the same server') });
});

test('search indexes are compared by their fields and synonyms', async () => {
  const create = (name, type) => ['FT.CREATE', name, 'SCHEMA', 'f', type];
  await original.client.pipeline([
    create('same', 'TEXT'),
    create('typed', 'TAG'),
    create('words', 'TEXT'),
    create('lone', 'TAG'),
  ]);
  await copy.client.pipeline([create('same', 'TEXT'), create('typed', 'GEO'), create('words', 'TEXT')]);
  await copy.call('FT.SYNUPDATE', 'words', 'group', 'a');
  expect((await compare()).obstacles.map(({ subject }) => subject).sort()).toEqual(['lone', 'typed', 'words']);
});
