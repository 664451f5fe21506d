import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { runProgram } from '../../src/check/program.ts';
import { ReplyError } from '../support/client.ts';
import { serverForTest, useServer } from '../support/server.ts';
import { check, disguise, fill, urlOf, writeFiles } from './rig.ts';

const redis = useServer([]);
const checkAs = async (answers, ...args) => check(urlOf(await disguise(redis.server, answers)), ...args);

test('a server with nothing in the way passes, and is only read', async () => {
  await fill(redis.client);
  await redis.call('CONFIG', 'RESETSTAT');
  const report = await check(urlOf(redis.server), '--monitor', '0.05');
  expect(report).toMatchObject({ code: 0, ok: true, found: [], missed: [] });
  expect(report.data.types).toEqual({ string: 6, list: 1, set: 2, hash: 1, zset: 1, stream: 1 });
  const sent = Object.keys(await redis.client.info('commandstats')).map((field) => field.slice('cmdstat_'.length));
  const writes = await redis.call('ACL', 'CAT', 'write');
  expect(sent.filter((name) => name === 'debug' || name === 'keys' || writes.includes(name))).toEqual([]);
});

test('a command that redthread lacks is an obstacle once it has been called', async () => {
  const statistics =
    'cmdstat_get:calls=9\r\ncmdstat_GRAPH.QUERY:calls=1200,usec=1\r\ncmdstat_client|frob:calls=1\r\ncmdstat_idle:calls=0,rejected_calls=4\r\n';
  const mock = await disguise(redis.server, { 'INFO commandstats': statistics });
  expect(await check(urlOf(mock))).toMatchObject({
    code: 1,
    ok: false,
    found: ['commands GRAPH.QUERY', 'commands CLIENT FROB'],
  });
  const { stdout } = await runProgram([urlOf(mock)]);
  expect(stdout).toMatch(/GRAPH.QUERY has had 1,200 calls.*Change the clients.*Found 2 obstacles/s);
});

test("a module is an obstacle unless it is a stock one, and a server's text cannot steer the terminal", async () => {
  const modules = 'module:name=vectorset,ver=1\r\nmodule:name=gears\x1b[2J,ver=1\r\n';
  const { stdout, code } = await runProgram([urlOf(await disguise(redis.server, { 'INFO modules': modules }))]);
  expect([code, stdout]).toEqual([1, expect.stringContaining('The module gears\\x1b[2J is loaded')]);
  expect(stdout).not.toContain('vectorset');
});

test('one key of an unknown type is found among many, and so is a value that does not load', async () => {
  await redis.call('DEBUG', 'POPULATE', 1200);
  await redis.client.pipeline([
    ['SADD', 'newer', 1],
    ['SELECT', 5],
    ['SET', 'odd', 1],
  ]);
  const report = await checkAs({ 'TYPE odd': 'graphdata', 'DUMP newer': 'in a format to come' });
  expect(report.found.sort()).toEqual(['types graphdata', 'types set']);
  expect(JSON.stringify(report.obstacles)).toContain('1 key: \\"odd\\" in database 5');
});

test('a sample of MONITOR finds an option that redthread lacks, and is not fooled by a value', async () => {
  const withOption = (token) => ['arguments', [['type', 'oneof', 'arguments', [['token', token]]]]];
  const watch =
    (...lines) =>
    (_, socket) => {
      setImmediate(() => socket.end(lines.map((line) => `+1.0 [0 [::1]:5] ${line}\r\n`).join('')));
      return 'OK';
    };
  const answers = {
    'COMMAND DOCS': ['set', withOption('TWICE'), 'blpop', withOption('SOON'), 'zadd', withOption('NX')],
    'INFO commandstats': 'cmdstat_set:calls=1\r\ncmdstat_zadd:calls=1\r\n',
  };
  const [listed, fooled, caught] = await Promise.all([
    checkAs(answers),
    checkAs({ ...answers, MONITOR: watch('"SET" "twice" "TWICE"', '"BLPOP" "soon" "0"') }, '--monitor', '30'),
    checkAs({ ...answers, MONITOR: watch('"set" "k" "a\\" \\"b" "Twice"') }, '--monitor', '30'),
  ]);
  expect([listed.code, listed.noted.filter((note) => note.startsWith('options'))]).toEqual([0, ['options SET']]);
  expect([fooled.found, caught.found]).toEqual([[], ['options SET TWICE']]);
});

test('ACL rules, running directives and functions are each tried', async () => {
  const report = await checkAs({
    'ACL LIST': ['user default on nopass ~* +@all', 'user app on ~a(b) +get (~b* +set) warp (db=1 +get)'],
    'CONFIG GET': ['maxmemory-policy', 'newest-first', 'rdma-port', '0', 'unheard-of', '1', 'disable-thp', 'no'],
    'FUNCTION LIST': [['library_name', 'scripted', 'library_code', '#!js name=scripted\n']],
  });
  expect(report.found).toEqual(['functions scripted', 'users app', 'users app', 'directives maxmemory-policy']);
  expect(report.obstacles[2].problem).toContain('(db=1 +get)');
  expect(report.noted).toContain('directives disable-thp');
  expect(report.notes.at(-1).problem).toContain('unheard-of');
});

test('every line of a config file that would stop the start is named, without its secrets', async () => {
  const path = writeFiles({
    'redis.conf':
      '\ufeffPort 7000\r\nloadmodule /x.so\r\nfrobnicate yes\r\ninclude {dir}/more/*.conf\r\nrequirepass top secret\r\n',
    'more/a.conf': 'databases 2\nuser ann on >top secret\nuser bob on\nrename-command get set\ndisable-thp no\n',
  });
  await redis.client.pipeline([
    ['SELECT', 2],
    ['SET', 'k', 'v'],
    ['ACL', 'SETUSER', 'bob'],
    ['ACL', 'SETUSER', 'unsaved'],
  ]);
  const report = await check(urlOf(redis.server), path);
  await redis.call('ACL', 'DELUSER', 'bob', 'unsaved');
  expect(report.found).toEqual([
    ...['loadmodule', 'frobnicate', 'user', 'rename-command', 'requirepass'].map((name) => `directives ${name}`),
    'users unsaved',
    'directives databases',
  ]);
  expect(report.obstacles[2].problem).toContain('a.conf, line 2');
  expect(report.noted).toEqual(['directives disable-thp']);
  expect(JSON.stringify(report)).not.toContain('secret');
});

test('the files that a config file names are read if they are on this machine', async () => {
  const [faulty, absent] = await Promise.all([
    check(
      urlOf(redis.server),
      writeFiles({ 'redis.conf': 'dir {dir}\naclfile users.acl\n', 'users.acl': 'user ann warp\n' }),
    ),
    check(
      urlOf(redis.server),
      writeFiles({ 'redis.conf': 'dir {dir}/data\naclfile {dir}/users.acl\nmaxmemory 10mb\n' }),
    ),
  ]);
  expect(faulty.found).toEqual(['directives aclfile']);
  expect(absent).toMatchObject({ code: 0, noted: ['directives dir', 'directives aclfile', 'directives maxmemory'] });
});

test('the estimate is close to what the data takes, and is held against the memory and maxmemory', async () => {
  const usedBytes = async () => Number((await redis.client.info('memory')).used_memory);
  const emptyBytes = await usedBytes();
  await redis.call('DEBUG', 'POPULATE', 10_000, 'key', 100);
  await redis.client.pipeline(
    Array.from({ length: 100 }, (_, index) => ['HSET', index, 'field', 'x'.repeat(index * 200)]),
  );
  const dataBytes = (await usedBytes()) - emptyBytes;
  const [roomy, cramped, limited] = await Promise.all([
    check(urlOf(redis.server), '--memory', '1gb'),
    check(urlOf(redis.server), '--memory', '2mb'),
    check(urlOf(redis.server), writeFiles({ 'redis.conf': 'maxmemory 1mb' })),
  ]);
  expect(Math.abs(roomy.data.estimatedBytes / dataBytes - 1)).toBeLessThan(0.15);
  expect([roomy.found, cramped.found, limited.found]).toEqual([[], ['memory memory'], ['memory maxmemory']]);
});

test('what the user may not see is reported, and does not pass', async () => {
  const server = await serverForTest(['--user', 'reader', 'on', '>word', '~*', '+@read', '+@connection', '+info']);
  await (await server.connect()).call('SET', 'k', 'v');
  const report = await check(urlOf(server, 'reader:word@'));
  expect(report).toMatchObject({ code: 2, found: [], data: { keyCount: 1 } });
  expect(report.missed).toEqual(['functions functions', 'users users', 'directives CONFIG']);
});

test('the rules that the manual gives are enough', async () => {
  const manual = readFileSync('docs/migration.md', 'utf8');
  const rules = `${manual.match(/^~\* .*/m)[0]} ${manual.match(/with search, add `(.*)`/)[1]}`;
  const [server, copy] = await Promise.all(
    [1, 2].map(() => serverForTest(['--user', `checker on >word ${rules}`.split(' ')].flat())),
  );
  for (const each of [server, copy]) await fill(await each.connect());
  const url = urlOf(server, 'checker:word@');
  expect(await check(url, '--monitor', '0.01')).toMatchObject({
    code: 0,
    noted: ['options MONITOR', 'directives config file'],
  });
  expect((await check(url, '--compare', urlOf(copy, 'checker:word@'))).code).toBe(0);
});

test('with no MEMORY USAGE or CONFIG, as on a hosted server, used_memory and the file stand in', async () => {
  await redis.call('SET', 'k', 'v');
  const unknown = new ReplyError('ERR unknown command');
  const report = await checkAs({ MEMORY: unknown, CONFIG: unknown }, writeFiles({ 'redis.conf': '' }));
  expect(report).toMatchObject({ code: 0, noted: ['directives CONFIG', 'types MEMORY USAGE'] });
  expect(report.data.estimatedBytes).toBeGreaterThan(1000);
});
