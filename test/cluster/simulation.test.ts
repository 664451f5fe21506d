import { describe, expect, test } from 'vitest';
import { MessageType } from '../../src/cluster/bus/message.ts';
import { runChaos } from './simulation/chaos.ts';
import { World } from './simulation/world.ts';

const TIMEOUT_MS = 1000;

function boot(masterCount, replicaCount, settings = {}) {
  const world = new World(1, { 'cluster-node-timeout': TIMEOUT_MS, ...settings });
  const machines = world.boot(masterCount, replicaCount);
  const pass = (timeouts) => world.timeline.run(timeouts * TIMEOUT_MS);
  const isolate = (...side) => {
    world.wires.isCut = (from, to) => side.includes(from) !== side.includes(to);
  };
  return { world, machines, pass, isolate };
}

const masterIdOf = (machine) => machine.myself.master?.id;
const knownIdsOf = ({ member }) => member.view.nodes.map(({ id }) => id).sort();

test.each([2, 3, 4, 10])('after random faults heal, all nodes agree on one owner for each slot (seed %i)', (seed) => {
  expect(runChaos(seed).voteCount).toBeGreaterThan(0);
});

describe('membership', () => {
  test('nodes that meet in a chain all find each other, and end with different epochs', () => {
    const world = new World(1, { 'cluster-node-timeout': TIMEOUT_MS });
    const machines = Array.from({ length: 6 }, () => world.addMachine());
    for (const machine of machines) machine.start();
    for (const [index, { member }] of machines.slice(1).entries()) {
      member.membership.meet({ ...machines[index].address, ip: machines[index].ip });
    }
    world.timeline.run(10 * TIMEOUT_MS);
    for (const machine of machines) expect(knownIdsOf(machine)).toEqual(machines.map(({ myself }) => myself.id).sort());
    expect(new Set(machines.map(({ myself }) => myself.configEpoch)).size).toBe(6);
  });

  test('a node that one node forgets is forgotten by all', () => {
    const { machines, pass } = boot(3, 1);
    const [first, second, , leaver] = machines;
    const { id } = leaver.myself;
    first.member.membership.forget(first.member.view.find(id), 60);
    pass(10);
    for (const machine of [first, second]) expect(knownIdsOf(machine)).not.toContain(id);
  });

  test('a new node at an old address is not taken for the old one, and does not join', () => {
    const { machines, pass } = boot(3, 1);
    const [first, , , reused] = machines;
    const old = first.member.view.find(reused.myself.id);
    reused.crash();
    reused.disk = '';
    reused.start();
    pass(5);
    expect([old.address.ip, old.isFailed, knownIdsOf(reused).length]).toEqual(['', true, 1]);
  });

  test('a node that restarts at another address is found there', () => {
    const { world, machines, pass } = boot(3, 0);
    const moved = Object.assign(world.addMachine(), { disk: machines[2].disk });
    machines[2].crash();
    moved.start();
    pass(5);
    expect(machines[0].member.view.find(moved.myself.id).address.ip).toBe(moved.ip);
    expect(world.findDisagreement()).toBeUndefined();
  });
});

describe('failover', () => {
  test('the replica with the most data takes over, and the others and the old master follow it', () => {
    const { world, machines, pass } = boot(3, 4);
    const [master, , , laggard, , , heir] = machines;
    world.wires.isCut = (from, to) => from === master && to === laggard;
    pass(0.5);
    master.crash();
    world.converge();
    world.wires.isCut = () => false;
    master.start();
    world.converge();
    expect([heir, laggard, master].map(masterIdOf)).toEqual([undefined, heir.myself.id, heir.myself.id]);
  });

  test('the minority side stops serving, and elects no one', () => {
    const { machines, pass, isolate } = boot(3, 3);
    const [lone, , , , strandedReplica] = machines;
    isolate(lone, strandedReplica);
    pass(10);
    expect(machines.map(({ member }) => member.health.isUp)).toEqual([false, true, true, true, false, true]);
    expect(strandedReplica.myself.isReplica).toBe(true);
  });

  test.each([
    ['is told not to', { 'cluster-replica-no-failover': 'yes' }, 0],
    ['has data that is too old', { 'cluster-replica-validity-factor': 2 }, 5],
  ])('a replica that %s does not stand', (_, settings, timeoutsApart) => {
    const { world, machines, pass } = boot(3, 1, settings);
    const [master, , , replica] = machines;
    world.wires.isCut = (from, to) => from === master && to === replica;
    pass(timeoutsApart);
    master.crash();
    pass(10);
    expect([replica.myself.isReplica, replica.member.health.isUp]).toEqual([true, false]);
  });

  test('a replica stands only once it has loaded its snapshot', () => {
    const { world, machines, pass } = boot(3, 1);
    const [master, , , replica] = machines;
    replica.isLoading = true;
    master.crash();
    pass(5);
    expect(replica.myself.isMaster).toBe(false);
    replica.isLoading = false;
    world.converge();
    expect(replica.myself.isMaster).toBe(true);
  });

  test('a master in a slow script is not replaced, and does not blame others for the answers that it missed', () => {
    const { machines } = boot(3, 3);
    const [master] = machines;
    master.handle(() => {
      for (const node of master.member.view.nodes) if (node.outbound) master.member.gossip.ping(node);
    });
    master.runSlowScript(10 * TIMEOUT_MS);
    for (const { member } of machines) {
      expect([member.health.isUp, member.view.slots.ownerOf(0).id]).toEqual([true, master.myself.id]);
    }
  });

  test('a master that comes back learns of its replacement from third nodes', () => {
    const { world, machines, pass } = boot(3, 1);
    const [master, , , heir] = machines;
    const heirId = heir.myself.id;
    master.crash();
    world.converge();
    heir.crash();
    master.start();
    pass(1);
    expect(masterIdOf(master)).toBe(heirId);
  });

  test('a manual failover waits for the last write, and can be undone at once', () => {
    const { machines, world } = boot(3, 1);
    const [master, , , replica] = machines;
    for (const [from, to] of [
      [master, replica],
      [replica, master],
      [master, replica],
    ]) {
      world.timeline.run(300);
      to.handle(() => to.member.failOver('gentle'));
      expect(world.timeline.runUntil(() => to.myself.isMaster, TIMEOUT_MS, 1)).toBeDefined();
      expect([from.isPaused, to.offset]).toEqual([true, from.offset]);
      world.converge();
      expect([from.isPaused, masterIdOf(from)]).toEqual([false, to.myself.id]);
    }
  });

  test('a manual failover that cannot finish lets the master write again', () => {
    const { world, machines, pass } = boot(3, 1);
    const [master, , , replica] = machines;
    replica.handle(() => replica.member.failOver('gentle'));
    world.timeline.runUntil(() => master.isPaused, TIMEOUT_MS, 1);
    replica.crash();
    pass(6);
    expect([master.isPaused, master.myself.isMaster]).toEqual([false, true]);
  });

  test('without a majority, FORCE fails and TAKEOVER works', () => {
    const { machines, pass } = boot(3, 1);
    const [first, second, third, replica] = machines;
    for (const master of [first, second]) master.crash();
    replica.member.failOver('force');
    pass(6);
    expect(replica.myself.isMaster).toBe(false);
    replica.member.failOver('takeover');
    pass(1);
    expect(third.member.view.slots.ownerOf(0).id).toBe(replica.myself.id);
  });

  test('one spare replica moves to a master that has lost its own', () => {
    const { machines, pass } = boot(3, 5);
    machines[5].crash();
    pass(20);
    const followed = machines.filter((machine) => machine.member && machine.myself.isReplica).map(masterIdOf);
    expect(machines.slice(0, 3).map(({ myself }) => followed.filter((id) => id === myself.id).length)).toContain(2);
    expect(followed.filter((id) => id === machines[2].myself.id)).toHaveLength(1);
  });
});

test('a master deletes the keys of a slot that it loses to a newer claim', () => {
  const { machines, pass } = boot(3, 0);
  const [loser, , { member, myself }] = machines;
  member.handOver(7, myself);
  pass(2);
  expect([loser.droppedSlots, loser.member.view.slots.ownerOf(7).id]).toEqual([[7], myself.id]);
});

test('a plain message reaches every other node, and a sharded one its shard alone', () => {
  const { machines, pass } = boot(2, 2);
  for (const [type, text] of [
    [MessageType.Publish, 'all'],
    [MessageType.ShardPublish, 'shard'],
  ]) {
    machines[0].member.publish({ type, channel: Buffer.from('news'), payload: Buffer.from(text) });
  }
  pass(1);
  expect(machines.map(({ delivered }) => delivered)).toEqual([[], ['all'], ['all', 'shard'], ['all']]);
});
