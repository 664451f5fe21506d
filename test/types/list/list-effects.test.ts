import { beforeEach, expect, onTestFinished, test } from 'vitest';
import { Slice } from '../../../src/bytes/slice.ts';
import { Args } from '../../../src/core/command/args.ts';
import { CommandError } from '../../../src/core/command/errors.ts';
import { attachKeyspace } from '../../../src/server/features/keyspace.ts';
import { createBareCore } from '../../support/bare-core.ts';

const { core, client, run } = createBareCore(attachKeyspace);
const SAME = 'as it was received';

beforeEach(() => {
  client.db.delete(Slice.of('l'));
  client.db.delete(Slice.of('m'));
  run(['RPUSH', 'l', '1', '2', '1']);
});

test.each([
  ['LPUSH m a b', SAME, 'new lpush', 2],
  ['LPOP l 0', '', '', 0],
  ['RPOP l 9', SAME, 'rpop del', 3],
  ['BLPOP m l 0', 'LPOP l', 'lpop', 1],
  ['LMPOP 2 m l RIGHT', 'RPOP l 1', 'rpop', 1],
  ['BLMPOP 0 1 l LEFT COUNT 9', 'LPOP l 3', 'lpop del', 3],
  ['BLMOVE l m left right 0', 'LMOVE l m left right', 'new rpush lpop', 1],
  ['BRPOPLPUSH l l 0', 'RPOPLPUSH l l', 'lpush rpop', 1],
  ['LINSERT l BEFORE 3 a', '', '', 0],
  ['LSET l 0 a', SAME, 'lset', 1],
  ['LREM l 0 1', SAME, 'lrem', 2],
  ['LTRIM l 0 -1', '', 'ltrim', 0],
  ['LTRIM l 1 0', SAME, 'ltrim del', 3],
  ['SORT l', '', '', 0],
  ['SORT l STORE m', SAME, 'new sortstore', 3],
  ['SORT l LIMIT 0 0 STORE l', SAME, 'del', 1],
])('on the list 1 2 1, %s is propagated "%s", with the events "%s" and %i changes', (line, written, heard, count) => {
  const { writes, events, changeCount } = run(line.split(' '));
  expect(writes.flat().join(' ')).toBe(written === SAME ? line : written);
  expect([events.join(' '), changeCount]).toEqual([heard, count]);
});

test("a feature can refuse SORT's patterns, except a BY that reads no keys", () => {
  const asked = [];
  const guard = (_call, option, pattern) => {
    asked.push(`${option} ${pattern}`);
    if (option === 'GET') throw new CommandError('ERR refused');
  };
  core.sortPatterns.add(guard);
  onTestFinished(() => core.sortPatterns.remove(guard));
  expect(run('SORT l BY nosort BY w_* GET v_* STORE m'.split(' ')).changeCount).toBe(0);
  expect(asked).toEqual(['BY w_*', 'GET v_*']);
});

test("SORT's keys are the source and the last destination", () => {
  const keys = core.commands.named('sort').findKeys(Args.of('SORT a STORE b GET store STORE c'.split(' ')));
  expect(keys.map(({ index }) => index)).toEqual([1, 7]);
});
