import { describe, expect, test } from 'vitest';
import { waitFor } from '../../support/process.ts';
import { useServer } from '../../support/server.ts';

const context = useServer();
const { call } = context;
const run = (script) => context.client.pipeline(script.split('; ').map((line) => line.split(' ')));
const stat = async (name) => (await context.client.info('stats', 'keyspace'))[name];

describe.each([512, 0])('with listpacks of up to %i fields', (maxEntries) => {
  const configure = () => run(`CONFIG SET hash-max-listpack-entries ${maxEntries}; CONFIG RESETSTAT`);

  test('fields expire without being touched, and the last takes its key with it', async () => {
    await configure();
    const fields = Array.from({ length: 300 }, (_, index) => `f${index}`);
    await call('HSETEX', 'gone', 'PX', 1, 'FIELDS', fields.length, ...fields.flatMap((field) => [field, 'v']));
    await run('HSET kept a 1 b 2 c 3; HEXPIRE kept 1000 FIELDS 1 b; HPEXPIRE kept 1 FIELDS 1 a');
    await waitFor(async () => (await stat('expired_subkeys')) === '301');
    expect(await stat('db0')).toMatch(/^keys=1,.*subexpiry=1$/);
    expect(await call('HLEN', 'kept')).toBe(2);
    await call('HPERSIST', 'kept', 'FIELDS', 1, 'b');
    expect(await stat('db0')).toMatch(/subexpiry=0$/);
  });

  test.each([
    ['put off', 'HPEXPIRE h 20 FIELDS 1 a; HPEXPIRE h 60 FIELDS 1 a'],
    ['brought forward', 'HEXPIRE h 1000 FIELDS 1 a; HEXPIRE h 2000 FIELDS 1 a; HPEXPIRE h 20 FIELDS 1 a'],
    ['left as the first', 'HPEXPIRE h 20 FIELDS 1 b; HPEXPIRE h 60 FIELDS 1 a; HPERSIST h FIELDS 1 b'],
  ])('a field whose expiry is %s expires without being touched', async (_, lines) => {
    await configure();
    await run(`MULTI; HSET h a 1 b 2; ${lines}; EXEC`);
    await waitFor(async () => (await stat('expired_subkeys')) === '1');
    expect(await stat('db0')).toMatch(/^keys=1,.*subexpiry=0$/);
    expect(await call('HKEYS', 'h')).toEqual(['b']);
  });

  test('a field outlives an expiry that was put off, while others expire', async () => {
    await configure();
    await run('MULTI; HSETEX h PX 1 FIELDS 1 a 1; HEXPIRE h 1000 FIELDS 1 a; HSETEX last PX 5 FIELDS 1 a 1; EXEC');
    await waitFor(async () => (await stat('expired_subkeys')) === '1');
    expect(await stat('db0')).toMatch(/^keys=1,.*subexpiry=1$/);
    expect(await call('HGET', 'h', 'a')).toBe('1');
  });

  test.each([
    ['RENAME h other', 1],
    ['MOVE h 1', 1],
    ['COPY h other', 2],
    ['SWAPDB 0 1', 1],
    ['EXPIRE h 1000', 1],
    ['SET h text', 0],
    ['FLUSHDB', 0],
  ])('after %s, %i fields are left to expire', async (line, count) => {
    await configure();
    await run(`DEBUG SET-ACTIVE-EXPIRE 0; HSETEX h PX 1 FIELDS 1 a 1; ${line}`);
    await run('HSETEX last PX 2 FIELDS 1 a 1; DEBUG SET-ACTIVE-EXPIRE 1');
    await waitFor(async () => Number(await stat('expired_subkeys')) > count);
    expect(await stat('expired_subkeys')).toBe(String(count + 1));
    expect(await call('INFO', 'keyspace')).not.toMatch(/subexpiry=[1-9]/);
  });
});
