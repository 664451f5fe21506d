import { describe, expect, test } from 'vitest';
import { Failover } from '../../src/sentinel/failover.ts';
import { Deployment, DOWN_AFTER_MS, FAILOVER_TIMEOUT_MS } from './simulation/deployment.ts';

const ALONE = { sentinelCount: 1, quorum: 1 };
const [A, B] = ['a', 'b'].map((letter) => letter.repeat(40));

function loseMaster(deployment) {
  deployment.servers[0].crash();
  deployment.world.runUntil(() => deployment.agreedMaster(), 60_000);
  return deployment.agreedMaster();
}

describe('a failover', () => {
  test('goes through its phases, and makes the old master a replica when it is back', () => {
    const deployment = new Deployment(ALONE);
    const { world, servers, sentinels } = deployment;
    sentinels[0].events = [];
    const successor = loseMaster(deployment);
    expect(deployment.eventTypes.join(' ')).toBe(
      '+sdown +odown +new-epoch +try-failover +vote-for-leader +elected-leader +failover-state-select-slave ' +
        '+selected-slave +failover-state-send-slaveof-noone +failover-state-wait-promotion -role-change ' +
        '+promoted-slave +failover-state-reconf-slaves +slave-reconf-sent +slave-reconf-inprog +slave-reconf-done ' +
        '+failover-end +switch-master +slave +slave',
    );
    expect(sentinels[0].events).toContain(`+switch-master main 127.0.1.1 6379 ${successor.ip} 6379`);
    servers[0].start();
    world.run(25_000);
    expect(servers[0].savedMaster).toBe(successor);
  });

  test.each([
    ['the lowest priority number', [{ priority: 5 }, { priority: 4 }, { offset: 1e9 }], 1],
    ['the most data', [{ offset: 1e9 }, { offset: 1e9 + 2 }, { offset: 1e9 + 1 }], 1],
    ['a priority other than 0', [{ priority: 0 }, { priority: 0 }, { priority: 200 }], 2],
    ['signs of life', [{ priority: 1, refusals: { PING: 'ERR' } }, { priority: 2 }, {}], 1],
  ])('promotes the replica with %s', (_, traits, chosen) => {
    const deployment = new Deployment({ replicaCount: 3 });
    const replicas = deployment.servers.slice(1).map((replica, index) => Object.assign(replica, traits[index]));
    deployment.servers[0].crash();
    deployment.world.run(10_000);
    expect(replicas.filter(({ master }) => !master)).toEqual([replicas[chosen]]);
  });

  test.each([
    ['its priority of 0', [{ priority: 0 }, { priority: 200 }], 2],
    ['its lead in data', [{ offset: 1e9 + 1 }, { offset: 1e9 }], 1],
  ])('remembers of a replica that has become a master %s', (_, traits, chosen) => {
    const { world, servers, sentinels } = new Deployment(ALONE);
    const [{ sentinel, events }] = sentinels;
    servers[0].crash();
    for (const [index, replica] of sentinel.groups.get('main').replicas.entries()) {
      Object.assign(servers[index + 1], traits[index]);
      replica.refreshReport();
    }
    world.run(500);
    servers[1].master = undefined;
    world.run(5000);
    expect(events.find((event) => event.startsWith('+selected-slave'))).toContain(servers[chosen].ip);
  });

  test('never tells a server that is known by two addresses to replicate itself', () => {
    const deployment = new Deployment(ALONE);
    const { world, servers, sentinels } = deployment;
    const group = sentinels[0].sentinel.groups.get('main');
    const orders = [];
    Object.assign(servers[1], { priority: 1, onCommand: (words) => words[0] === 'SLAVEOF' && orders.push(words) });
    world.machines.set('127.0.9.9', servers[1]);
    group.addReplica({ host: '127.0.9.9', port: 6379 });
    servers[0].crash();
    world.run(60_000);
    expect(orders).toEqual([['SLAVEOF', 'NO', 'ONE']]);
    expect(group.replicas.map(({ address }) => address.host)).toEqual([servers[2].ip, servers[0].ip]);
  });

  test('promotes no replica that lost its master long before', () => {
    const deployment = new Deployment({ replicaCount: 1 });
    const [master, replica] = deployment.servers;
    deployment.world.cuts.add(`${master.ip} ${replica.ip}`);
    deployment.world.run(15 * DOWN_AFTER_MS);
    expect(loseMaster(deployment)).toBeUndefined();
    expect(deployment.eventTypes).toContain('-failover-abort-no-good-slave');
    expect(deployment.sentinels[0].logged).toContainEqual(expect.stringMatching(/^Next failover delay: \d+ seconds/));
  });

  test.each([1, 3])('repoints %i replicas at a time when parallel-syncs says so', (count) => {
    const deployment = new Deployment({ ...ALONE, replicaCount: 5, statements: [`parallel-syncs main ${count}`] });
    loseMaster(deployment);
    const changes = deployment.eventTypes.map(
      (type) => ({ '+slave-reconf-sent': 1, '+slave-reconf-done': -1 })[type] ?? 0,
    );
    const busyCounts = changes.map((_, at) => changes.slice(0, at).reduce((sum, change) => sum + change, 0));
    expect(Math.max(...busyCounts)).toBe(count);
  });

  test('is repeated when the successor fails in the middle of it', () => {
    const deployment = new Deployment({ ...ALONE, replicaCount: 3 });
    const { servers, sentinels } = deployment;
    servers[1].priority = 1;
    sentinels[0].onEvent = (type) => type === '+promoted-slave' && servers[1].crash();
    expect(servers.slice(2)).toContain(loseMaster(deployment));
  });

  test('is given up on news of a later one, even one that ended with the same master', () => {
    const { world, servers, sentinels } = new Deployment();
    const [{ sentinel, events }] = sentinels;
    const group = sentinel.groups.get('main');
    group.failover = new Failover(group, true);
    world.runUntil(() => events.some((event) => event.startsWith('+promoted-slave')), 5000);
    expect(group.currentAddress.host).not.toBe(servers[0].ip);
    sentinel.onHello(`127.0.0.2,26379,${sentinels[1].sentinel.context.id},9,main,${servers[0].ip},6379,9`);
    expect([group.currentAddress.host, group.configEpoch]).toEqual([servers[0].ip, 9]);
  });

  test('replaces a master that has become a replica', () => {
    const deployment = new Deployment();
    const [master, replica] = deployment.servers;
    master.master = replica;
    replica.master = undefined;
    expect(deployment.world.runUntil(() => deployment.agreedMaster(), 120_000)).toBe(true);
  });

  test('replaces a master that is slow to load after a restart, if asked to', () => {
    const deployment = new Deployment({ statements: ['master-reboot-down-after-period main 3000'] });
    const [master] = deployment.servers;
    master.crash();
    master.refusals.PING = 'LOADING the dataset';
    master.start();
    deployment.world.run(15_000);
    expect(deployment.eventTypes).toEqual(expect.arrayContaining(['+reboot', '+switch-master']));
  });

  test('uses the names that commands have been given', () => {
    const deployment = new Deployment({ ...ALONE, replicaCount: 1, statements: ['rename-command main config hush'] });
    const commands = [];
    deployment.servers[1].onCommand = (words) => commands.push(words.join(' '));
    loseMaster(deployment);
    expect(commands.join(', ')).toContain('MULTI, SLAVEOF NO ONE, hush REWRITE, CLIENT KILL TYPE normal');
  });
});

describe('an election', () => {
  const addressOf = ({ ip }) => ({ host: ip, port: 6379 });

  test('is not held without a quorum, nor won without a majority', () => {
    for (const [quorum, tries] of [
      [2, false],
      [1, true],
    ]) {
      const deployment = new Deployment({ quorum });
      deployment.world.isolate([deployment.sentinels[0]]);
      deployment.world.run(60_000);
      expect(deployment.eventTypes.includes('+try-failover')).toBe(tries);
      expect(deployment.eventTypes).not.toContain('+elected-leader');
    }
  });

  test('gets one vote an epoch from a Sentinel, even across a restart', () => {
    const { sentinels, servers } = new Deployment(ALONE);
    const ask = (epoch, candidate) => sentinels[0].sentinel.answerPeer(addressOf(servers[0]), epoch, candidate);
    expect([ask(5, A), ask(5, B), ask(4, B)]).toEqual(Array(3).fill([0, A, 5]));
    sentinels[0].start();
    expect([ask(5, B), ask(6, B)]).toEqual([
      [0, '*', 5],
      [0, B, 6],
    ]);
  });

  test('gets no vote that could not be saved', () => {
    const { sentinels, servers } = new Deployment(ALONE);
    sentinels[0].diskFault = 'full';
    expect(sentinels[0].sentinel.answerPeer(addressOf(servers[0]), 1, A)[1]).toBe('*');
  });

  test('that is split is held again without the usual wait', () => {
    const deployment = new Deployment({ quorum: 1 });
    const { world, sentinels, servers } = deployment;
    servers[0].crash();
    for (const from of sentinels) for (const to of sentinels) world.cuts.add(`${from.ip} ${to.ip}`);
    world.runUntil(() => deployment.eventTypes.filter((type) => type === '+try-failover').length === 3, 10_000);
    world.cuts.clear();
    expect(world.runUntil(() => deployment.agreedMaster(), FAILOVER_TIMEOUT_MS)).toBe(true);
  });

  test.each([
    ['a Sentinel that is down', 2, [A], 'split'],
    ['a quorum above the majority', 3, ['own', A], 'split'],
    ['too few Sentinels up for another', 3, [A], 'open'],
    ['a rival that has the majority', 3, [A, A], 'lost'],
  ])('is counted with an eye to %s', (_, quorum, choices, outcome) => {
    const { world, sentinels, servers } = new Deployment({ quorum });
    const [{ sentinel }, ...others] = sentinels;
    const { elector, peers } = sentinel.groups.get('main');
    for (const other of others.slice(choices.length)) other.crash();
    world.run(2 * DOWN_AFTER_MS);
    elector.consider(sentinel.context.id, 1);
    for (const [index, choice] of choices.entries()) {
      if (choice !== 'own') others[index].sentinel.answerPeer(addressOf(servers[0]), 1, choice);
    }
    for (const peer of peers.values()) peer.consult(1);
    world.run(100);
    expect(elector.count(1)).toBe(outcome);
  });

  test('is won for each of many masters that are lost together', () => {
    const names = ['a', 'b', 'c', 'd', 'e', 'f'];
    const deployment = new Deployment({ names });
    for (const [master] of deployment.groups.values()) master.crash();
    const isDone = () => names.every((name) => deployment.agreedMaster(name));
    expect(deployment.world.runUntil(isDone, FAILOVER_TIMEOUT_MS)).toBe(true);
  });
});
