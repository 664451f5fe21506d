import { describe, expect, test } from 'vitest';
import { Deployment, FAILOVER_TIMEOUT_MS } from './simulation/deployment.ts';

const ALONE = { sentinelCount: 1, quorum: 1 };
const ID = 'a'.repeat(40);

describe('watching', () => {
  test.each([
    ['LOADING the dataset', false],
    ['MASTERDOWN no link', false],
    ['MISCONF no disk', true],
  ])('a server that answers %s is down: %s', (error, isDown) => {
    const deployment = new Deployment(ALONE);
    deployment.servers[1].refusals.PING = error;
    deployment.world.run(5000);
    expect(deployment.eventTypes.includes('+sdown')).toBe(isDown);
  });

  test('a server that is down with a script is told once to kill it', () => {
    const { world, servers } = new Deployment(ALONE);
    const kills = [];
    Object.assign(servers[1], {
      refusals: { PING: 'BUSY running' },
      onCommand: (words) => words[0] === 'SCRIPT' && kills.push(words),
    });
    world.run(10_000);
    expect(kills).toEqual([['SCRIPT', 'KILL']]);
  });

  test('the log says once a minute what a server refuses, and never shows the password', () => {
    const { world, servers, sentinels } = new Deployment({ ...ALONE, statements: ['auth-pass main secret'] });
    servers[1].refusals = { AUTH: "ERR unknown command 'AUTH', with args beginning with: 'secret'", PING: 'NOAUTH' };
    servers[2].refusals = { PING: 'LOADING the dataset' };
    sentinels[0].start();
    world.run(50_000);
    expect(sentinels[0].logged.filter((line) => line.includes('refused'))).toEqual(
      Array(2).fill("127.0.1.2:6379 refused a command: ERR unknown command 'AUTH'"),
    );
  });

  test('a stray that is slow to answer is asked for one INFO at a time, and so is put right once', () => {
    const deployment = new Deployment(ALONE);
    const { world, servers, sentinels } = deployment;
    sentinels[0].sentinel.context.timings['info-period'].value = 100;
    servers[1].master = undefined;
    world.run(7500);
    servers[1].stalledUntilMs = world.nowMs + 900;
    world.run(5000);
    expect(deployment.eventTypes.filter((type) => type === '+convert-to-slave')).toHaveLength(1);
  });

  test('a replica that follows the wrong server is put right, but not before a failover could have ended', () => {
    const { world, servers } = new Deployment();
    servers[2].master = servers[1];
    world.run(FAILOVER_TIMEOUT_MS);
    expect(servers[2].master).toBe(servers[1]);
    world.run(30_000);
    expect(servers[2].master).toBe(servers[0]);
  });

  test.each([3_600_000, -3_600_000])(
    'a clock that jumps by %i ms puts off a failover for the time of TILT',
    (jumpMs) => {
      const deployment = new Deployment(ALONE);
      const { world, sentinels, servers } = deployment;
      Object.assign(sentinels[0], { events: [], clockOffsetMs: sentinels[0].clockOffsetMs + jumpMs });
      servers[0].crash();
      world.run(29_000);
      expect(deployment.eventTypes).toEqual(['+tilt']);
      world.run(6000);
      expect(deployment.eventTypes).toEqual(expect.arrayContaining(['-tilt', '+switch-master']));
    },
  );

  test('two Sentinels share one link for all their masters', () => {
    const { sentinels } = new Deployment({ names: ['one', 'two', 'three'] });
    expect(sentinels[0].life.ends.size).toBe(2);
  });

  test('a host name is followed to its new address, and kept in the config file', () => {
    const { world, sentinels, servers } = new Deployment({ ...ALONE, statements: ['resolve-hostnames yes'] });
    const { sentinel } = sentinels[0];
    world.names.set('db', servers[1].ip);
    const group = sentinel.monitor('named', { host: 'db', port: 6379 }, 2);
    world.run(3000);
    expect(group.master.label).toBe(`master named ${servers[1].ip} 6379`);
    servers[1].crash();
    world.names.set('db', servers[2].ip);
    world.run(5000);
    expect(group.master.runId).toBe(servers[2].life.runId);
    sentinel.context.storage.saveNow();
    expect(sentinels[0].disk).toContainEqual(['monitor', 'named', 'db', '6379', '2']);
  });

  test('a link does not stay at an address that its name has left, nor hop among those that it has', () => {
    const { world, sentinels, servers } = new Deployment({ ...ALONE, statements: ['resolve-hostnames yes'] });
    const { master } = sentinels[0].sentinel.monitor('named', { host: 'db', port: 6379 }, 2);
    const reached = [[0], [1], [2, 1]].map((indexes) => {
      world.names.set(
        'db',
        indexes.map((index) => servers[index].ip),
      );
      master.release();
      world.run(3000);
      return servers.findIndex(({ life }) => life.runId === master.runId);
    });
    expect(reached).toEqual([0, 1, 1]);
  });
});

describe('a hello message', () => {
  function peersAfter(...hellos) {
    const [{ sentinel }] = new Deployment(ALONE).sentinels;
    for (const hello of hellos) sentinel.onHello(hello);
    return [...sentinel.groups.get('main').peers.values()].map(({ id, address }) => `${id[0]}@${address.port}`);
  }
  const from = (id, port) => `127.0.0.1,${port},${id},0,main,127.0.1.1,6379,0`;

  test('moves a Sentinel that has a new address, and replaces one whose address another has taken', () => {
    expect(peersAfter(from(ID, 1), from(ID, 2))).toEqual(['a@2']);
    expect(peersAfter(from(ID, 1), from('b'.repeat(40), 1))).toEqual(['b@1']);
  });

  test('is ignored if it is malformed', () => {
    const good = from(ID, 1);
    const bad = [`${good},0`, from('short', 1), from(ID, 70000), good.replace(',0,', ',1e99,'), `a b${good}`, ''];
    expect(peersAfter(...bad, good.replace('main', 'unknown'))).toEqual([]);
  });

  test('that has a host name is passed over while names are off, and the log says so', () => {
    const [{ sentinel, logged }] = new Deployment(ALONE).sentinels;
    logged.length = 0;
    for (const port of [1, 2]) sentinel.onHello(from(ID, port).replace('127.0.0.1', 'watcher'));
    expect(logged).toEqual(["Failed to resolve hostname 'watcher'. A name needs 'sentinel resolve-hostnames yes'."]);
  });

  test('cannot make up Sentinels without limit', () => {
    const hellos = Array.from({ length: 1100 }, (_, index) => from(String(index).padStart(40, '0'), index + 1));
    expect(peersAfter(...hellos)).toHaveLength(1024);
  });
});

describe('scripts', () => {
  function withQueue() {
    const { world, sentinels } = new Deployment(ALONE);
    return { world, host: sentinels[0], queue: sentinels[0].sentinel.context.scripts };
  }

  test('tell of warnings, and of the new master on the leader and on each observer', () => {
    const deployment = new Deployment({
      statements: ['client-reconfig-script main move', 'notification-script main tell'],
    });
    deployment.servers[1].priority = 1;
    deployment.servers[0].crash();
    deployment.world.run(10_000);
    const runs = deployment.sentinels.flatMap(({ scriptRuns }) => scriptRuns.map(({ argv }) => argv.join('|')));
    expect(runs).toContain('tell|+sdown|master main 127.0.1.1 6379');
    expect(runs.filter((run) => run.startsWith('move')).sort()).toEqual(
      ['leader', 'observer', 'observer'].map((role) => `move|main|${role}|start|127.0.1.1|6379|127.0.1.2|6379`),
    );
  });

  test.each([
    [0, 1, []],
    [2, 1, ['-script-error job 0 2']],
    [1, 10, ['-script-error job 0 1']],
  ])('that exit with %i run %i times', (code, runCount, errors) => {
    const { world, host, queue } = withQueue();
    host.sentinel.context.timings['script-retry-delay'].value = 1;
    host.events = [];
    queue.add('job', []);
    for (let index = 0; world.runUntil(() => host.scriptRuns[index], 2000); index++)
      host.scriptRuns[index].exit(code, 0);
    expect([host.scriptRuns.length, host.events]).toEqual([runCount, errors]);
  });

  test('are killed after a minute, and tried again half a minute later', () => {
    const { world, host, queue } = withQueue();
    queue.add('job', []);
    world.run(89_000);
    expect([host.events.at(-1), host.scriptRuns.length]).toEqual(['-script-timeout job 1', 1]);
    world.run(2000);
    expect(host.scriptRuns).toHaveLength(2);
  });

  test('run 16 at a time, from a queue of 256', () => {
    const { world, queue } = withQueue();
    for (let index = 0; index < 300; index++) queue.add('job', [String(index)]);
    world.run(500);
    expect([queue.runningCount, queue.jobs.size, [...queue.jobs][0].argv[1]]).toEqual([16, 256, '44']);
  });
});
