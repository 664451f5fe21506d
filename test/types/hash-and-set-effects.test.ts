import { beforeEach, describe, expect, onTestFinished, test, vi } from 'vitest';
import { ExpiryFactor } from '../../src/core/keyspace/context.ts';
import { OutOfMemory } from '../../src/core/memory/ref.ts';
import { createBareCore } from '../support/bare-core.ts';

const bare = createBareCore();
const { clock, keyspace, store } = bare.core;
const { context } = keyspace;
const said = [];
const say = (value = null) => said.push(String(value));
Object.assign(bare.client.reply, { integer: say, bulk: say, null: say, error: say, isAbandoned: false });

/** Tells all that a command did. */
function run(line) {
  const { events, writes } = bare.run(line.split(' '));
  return { reply: said.splice(0).join(' '), events: events.join(' '), writes: writes.map((write) => write.join(' ')) };
}

beforeEach(() => {
  keyspace.flush(undefined, false);
  context.setExpiryFactor(ExpiryFactor.Replica | ExpiryFactor.ApplyingMaster, false);
  clock.nowMs = 1000;
});

describe.each([512, 0])('with listpacks of up to %i fields', (maxEntries) => {
  // Field a ends at 2000, and b stays.
  beforeEach(() => {
    store.limits.hashEntries.value = maxEntries;
    run('HSET h a 1 b 2');
    run('HEXPIRE h 1 FIELDS 1 a');
  });

  test.each([
    ['HEXPIRE h 5 FIELDS 2 b z', '1 -2', 'hexpire', ['HPEXPIREAT h 6000 FIELDS 1 b']],
    ['HEXPIRE h 5 NX FIELDS 2 a b', '0 1', 'hexpire', ['HPEXPIREAT h 6000 FIELDS 1 b']],
    ['HPEXPIRE h 5 FIELDS 2 a b XX', '1 0', 'hexpire', ['HPEXPIREAT h 1005 FIELDS 1 a']],
    ['HEXPIREAT h 3 GT FIELDS 2 a b', '1 0', 'hexpire', ['HPEXPIREAT h 3000 FIELDS 1 a']],
    ['HPEXPIREAT h 2000 LT FIELDS 2 a b', '0 1', 'hexpire', ['HPEXPIREAT h 2000 FIELDS 1 b']],
    ['HEXPIRE h 0 FIELDS 2 a b', '2 2', 'hdel del', ['HDEL h a b']],
    ['HPERSIST h FIELDS 3 a b z', '1 -1 -2', 'hpersist', ['HPERSIST h FIELDS 1 a']],
    ['HPTTL h FIELDS 3 a b z', '1000 -1 -2', '', []],
    ['HEXPIRETIME h FIELDS 1 a', '2', '', []],
    ['HGETEX h FIELDS 1 a', '1', '', []],
    ['HGETEX h PX 7 FIELDS 2 b z', '2 null', 'hexpire', ['HPEXPIREAT h 1007 FIELDS 1 b']],
    ['HGETEX h PXAT 1 FIELDS 1 b', '2', 'hdel', ['HDEL h b']],
    ['HGETDEL h FIELDS 2 a z', '1 null', 'hdel', ['HDEL h a']],
    ['HSETEX h FNX EX 2 FIELDS 1 c 3', '1', 'hset hexpire', ['HSET h c 3', 'HPEXPIREAT h 3000 FIELDS 1 c']],
    ['HSETEX h FXX FIELDS 2 a 1 c 3', '0', '', []],
    ['HSETEX h KEEPTTL FIELDS 2 a 5 b 6', '1', 'hset', ['HSET h a 5 b 6', 'HPEXPIREAT h 2000 FIELDS 1 a']],
    ['HSETEX new PXAT 0 FIELDS 1 a 1', '1', 'new hset hdel del', ['HDEL new a']],
    ['HINCRBYFLOAT h a 0.5', '1.5', 'hincrbyfloat', ['HSET h a 1.5', 'HPEXPIREAT h 2000 FIELDS 1 a']],
  ])('%s', (line, reply, events, writes) => {
    expect(run(line)).toEqual({ reply, events, writes });
  });

  test.each([
    ['HGET h a', 'null', 'hexpired', ['HDEL h a']],
    ['HMGET h a a b', 'null null 2', 'hexpired', ['HDEL h a']],
    ['HRANDFIELD h -2', 'b b', 'hexpired', ['HDEL h a']],
    ['HINCRBY h a 5', '5', 'hexpired hincrby', ['HDEL h a', 'HINCRBY h a 5']],
    ['HEXPIRE h 5 FIELDS 1 a', '-2', 'hexpired', ['HDEL h a']],
    ['HGETALL h', 'b 2', '', []],
    ['HSCAN h 0', '0 b 2', '', []],
    ['HTTL h FIELDS 1 a', '-2', '', []],
  ])('once a field is overdue: %s', (line, reply, events, writes) => {
    clock.nowMs = 2001;
    expect(run(line)).toEqual({ reply, events, writes });
  });

  test('an increment keeps an expiry, and HSET takes it away', () => {
    run('HINCRBY h a 1');
    expect(run('HTTL h FIELDS 1 a').reply).toBe('1');
    run('HSET h a 1');
    expect(run('HTTL h FIELDS 1 a').reply).toBe('-1');
  });

  test("a replica hides an overdue field from readers, and keeps it for its master's commands", () => {
    clock.nowMs = 2001;
    context.setExpiryFactor(ExpiryFactor.Replica, true);
    expect(run('HGET h a')).toEqual({ reply: 'null', events: '', writes: [] });
    expect(run('HRANDFIELD h -3').reply).toBe('b b b');
    context.setExpiryFactor(ExpiryFactor.ApplyingMaster, true);
    expect(run('HINCRBY h a 1').reply).toBe('2');
    expect(run('HPEXPIREAT h 5 FIELDS 1 b').reply).toBe('1');
    expect(run('HLEN h').reply).toBe('2');
  });
});

test('SPOP is propagated as the removal of the members that it drew', () => {
  run('SADD s a b c d e');
  const one = run('SPOP s');
  expect(one.writes).toEqual([`SREM s ${one.reply}`]);
  const { reply, ...effects } = run('SPOP s 2');
  expect(effects).toEqual({ events: 'spop', writes: [`SREM s ${reply}`] });
  expect(run('SPOP s 2')).toMatchObject({ events: 'spop del', writes: ['DEL s'] });
});

test('SMOVE announces the source before the destination', () => {
  run('SADD s a');
  expect(run('SMOVE s t a')).toEqual({ reply: '1', events: 'srem del new sadd', writes: ['SMOVE s t a'] });
});

test.each(['SADD k', 'HSET k f', 'HSETNX k f', 'HSETEX k FIELDS 1 f'])(
  '%s leaves no empty key when memory runs out',
  (start) => {
    const allocate = store.arena.allocate.bind(store.arena);
    const spy = vi.spyOn(store.arena, 'allocate').mockImplementation((sizeBytes) => {
      if (sizeBytes > 100_000) throw new OutOfMemory();
      return allocate(sizeBytes);
    });
    onTestFinished(() => spy.mockRestore());
    expect(run(`${start} ${'x'.repeat(100_001)}`)).toMatchObject({ reply: expect.stringMatching(/^OOM/), writes: [] });
    expect(keyspace.databases[0].size).toBe(0);
  },
);
