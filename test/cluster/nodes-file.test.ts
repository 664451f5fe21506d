import { expect, test } from 'vitest';
import { formatNodesFile, readNodesFile } from '../../src/cluster/member/nodes-file.ts';
import { ClusterView } from '../../src/cluster/member/view.ts';
import { World } from './simulation/world.ts';

const [A, B, C, ONE, TWO] = [...'abc12'].map((letter) => letter.repeat(40));
const FILE = [
  `${A} 10.0.0.1:6379@16379,a.example,tls-port=6380,nodename=first,shard-id=${ONE} myself,master - 0 0 3 connected 0-99 101 [5->-${C}] [100-<-${C}]`,
  `${B} ::1:7000@17000,,tls-port=0,shard-id=${TWO} slave,fail,nofailover ${C} 0 0 4 disconnected`,
  `${C} 10.0.0.3:6379@16379,,tls-port=0,shard-id=${TWO} master - 0 0 4 disconnected 100 102-16383`,
  'vars currentEpoch 6 lastVoteEpoch 5',
  '',
].join('\n');

function read(text, isBusSecure = false) {
  const world = new World(1);
  const view = new ClusterView({ clock: world.timeline, newId: world.newId });
  readNodesFile(text, view, isBusSecure);
  return view;
}

test.each([false, true])('a file is written as it was read (TLS bus: %s)', (isBusSecure) => {
  const view = read(FILE, isBusSecure);
  expect(formatNodesFile(view, isBusSecure)).toBe(FILE);
  expect(view.myself.address.port).toBe(isBusSecure ? 6380 : 6379);
});

test('a byte order mark, CRLF, blank lines, letter case and unknown fields change nothing', () => {
  const edited = `\xef\xbb\xbf${FILE}`
    .replaceAll('\n', ' \r\n\r\n')
    .replace('myself', 'MYSELF')
    .replace('vars', 'VARS future 1')
    .replace(',nodename', ',future=1,nodename');
  expect(formatNodesFile(read(edited), false)).toBe(FILE);
});

test('a file of Redis 6 is read, and its replicas join the shards of their masters', () => {
  const view = read(
    `${B} 10.0.0.2:7000 myself,slave ${A} 0 0 0 connected\n${A} 10.0.0.1:7000@17000 master - 0 0 2 connected 0-5`,
  );
  expect(view.myself.address).toEqual({ ip: '10.0.0.2', port: 7000, otherPort: 0, busPort: 17000 });
  expect([view.myself.shardId, view.currentEpoch]).toEqual([view.find(A).shardId, 2]);
});

test.each([
  ['myself,', '', 'no line has the flag "myself"'],
  ['102-16383', '102-16384', 'line 3: invalid slot'],
  [' 0 0 4 disconnected\n', '\n', 'line 2: too few fields'],
  ['nofailover', 'sleepy', 'line 2: unknown flag'],
  [':7000@', ':70000@', 'line 2: invalid port'],
  [`\n${B}`, `\n${A}`, 'line 2: a node is listed twice'],
  ['lastVoteEpoch 5', 'lastVoteEpoch', 'line 4: invalid epoch'],
])('with %j changed to %j, the complaint is %j', (before, after, complaint) => {
  expect(() => read(FILE.replace(before, after))).toThrow(complaint);
});
