import { expect, test } from 'vitest';
import { createBareCore } from '../../support/bare-core.ts';

const createNode = () => createBareCore();
const node = createNode();

test.each([
  ['SET k v EX 5 XX GET', 'SET k v PXAT 6000', 'set expire'],
  ['SET k v pxat 6000', 'SET k v pxat 6000', 'set expire'],
  ['SET k v PXAT 1', 'DEL k', 'del'],
  ['SET k v XX GET', 'SET k v XX', 'set'],
  ['SET k v IFEQ 1 KEEPTTL', 'SET k v KEEPTTL', 'set'],
  ['SET k v IFEQ 1 PXAT 6000', 'SET k v PXAT 6000', 'set expire'],
  ['SET k v IFEQ 2', '', ''],
  ['PSETEX k 5 v', 'SET k v PXAT 1005', 'set expire'],
  ['GETEX k PX 5', 'PEXPIREAT k 1005', 'expire'],
  ['MSETEX 2 k a k b PX 5', 'SET k a PXAT 1005; SET k b PXAT 1005', 'set expire set expire'],
  ['DELEX k IFNE 2', 'DEL k', 'del'],
  ['DELIFEQ k 1', 'DEL k', 'del'],
  ['INCRBYFLOAT k 0.5', 'SET k 1.5 KEEPTTL', 'incrbyfloat'],
  ['INCREX k EX 5', 'SET k 2 PXAT 6000', 'incrby expire'],
  ['INCREX k EX 5 ENX', 'SET k 2 KEEPTTL', 'incrby'],
  ['INCREX k PERSIST', 'SET k 2', 'incrby persist'],
  ['INCREX k UBOUND 1 EX 5', '', ''],
  ['SETBIT k 7 1', '', ''],
  ['SETBIT k 8 0', 'SETBIT k 8 0', 'setbit'],
  ['BITOP NOT k k', 'BITOP NOT k k', 'set'],
  ['BITOP ONE k k k', 'SET k \0', 'set'],
  ['BITFIELD k SET u8 0 49', '', ''],
  ['BITFIELD k OVERFLOW FAIL SET u2 8 9', 'BITFIELD k OVERFLOW FAIL SET u2 8 9', 'setbit'],
])('on a key that holds 1 and expires, %s is propagated as "%s"', (command, expectedWrites, expectedEvents) => {
  node.run(['SET', 'k', '1', 'PX', '99']);
  const { writes, events } = node.run(command.split(' '));
  expect(writes.map((write) => write.join(' ')).join('; ')).toBe(expectedWrites);
  expect(events.filter((event) => event !== 'overwritten').join(' ')).toBe(expectedEvents);
});

test('PFCOUNT is propagated only when it caches a count, and raises no event', () => {
  node.run(['PFADD', 'h', 'a']);
  expect(node.run(['PFCOUNT', 'h'])).toEqual({ writes: [['PFCOUNT', 'h']], events: [], changeCount: 1 });
  expect(node.run(['PFCOUNT', 'h']).writes).toEqual([]);
});

test('BITFIELD counts a change for each field that changed', () => {
  node.run(['SET', 'k', '\0\0']);
  expect(node.run('BITFIELD k SET u4 0 1 SET u4 4 0 INCRBY u4 8 1'.split(' ')).changeCount).toBe(2);
});
