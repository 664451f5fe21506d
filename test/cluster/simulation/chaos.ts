// Puts a cluster through random faults and operations, heals it, and checks that it comes to agree.
import { MessageType } from '../../../src/cluster/bus/message.ts';
import { World } from './world.ts';

const TIMEOUT_MS = 2000;
const STEP_COUNT = 25;

function replicasOf(world) {
  return world.running.filter(({ myself }) => myself.master);
}

function failOver(manner) {
  return (world) => {
    const machine = world.pick(replicasOf(world));
    machine?.handle(() => machine.member.failOver(manner));
  };
}

/** As `redis-cli --cluster reshard` does it, which refuses to start on a cluster that is not whole. */
function moveSlot(world) {
  if (world.running.length === 0 || world.findDisagreement()) return;
  const masters = world.running.filter(({ myself }) => myself.isVoter);
  const [source, target] = [world.pick(masters), world.pick(masters)];
  if (source === target) return;
  const slot = world.pick(source.myself.slots.list());
  target.member.view.slots.importing.set(slot, target.member.view.find(source.myself.id));
  target.member.handOver(slot, target.myself);
  target.member.settle();
}

const FAULTS = {
  partition(world) {
    const side = new Set(world.machines.filter(() => world.random.below(3) === 0));
    world.wires.isCut = (from, to) => side.has(from) !== side.has(to);
  },
  'one-way cut'(world) {
    const mute = world.pick(world.machines);
    world.wires.isCut = (from) => from === mute;
  },
  heal(world) {
    world.wires.isCut = () => false;
    for (const machine of world.machines) if (!machine.member) machine.start();
  },
  delays(world) {
    world.wires.maxDelayMs = world.pick([0, 50, TIMEOUT_MS]);
  },
  'broken links'(world) {
    for (const { member } of world.running) member.links.close(world.pick(member.view.nodes).outbound);
  },
  crash: (world) => world.pick(world.running)?.crash(),
  'power loss': (world) => world.pick(world.running)?.crash({ hasPower: false }),
  restart: (world) => world.pick(world.machines.filter((machine) => !machine.member))?.start(),
  failover: failOver('gentle'),
  'forced failover': failOver('force'),
  takeover: failOver('takeover'),
  'slot move': moveSlot,
};

/** Throws at a second vote in one epoch. Some voters crash as their vote leaves, to test that it was saved. */
function watchVotes(world) {
  const votes = new Set();
  world.wires.watch = ({ header, body }) => {
    if (body.type !== MessageType.Vote) return;
    const vote = `${header.senderId} in epoch ${header.currentEpoch}`;
    if (votes.has(vote)) throw new Error(`A second vote by ${vote}`);
    votes.add(vote);
    if (world.random.below(8) > 0) return;
    world.timeline.after(1, () => {
      const voter = world.machineOf({ id: header.senderId });
      voter?.crash();
      voter?.start();
    });
  };
  return votes;
}

/** Throws if a rule is broken. `trace` is an array that collects what happens. */
export function runChaos(seed, trace = undefined) {
  const world = Object.assign(new World(seed, { 'cluster-node-timeout': TIMEOUT_MS }), { trace });
  const { timeline, random, wires } = world;
  const masterCount = 3 + random.below(3);
  wires.usesBytes = seed % 10 === 0;
  world.boot(masterCount, masterCount + random.below(masterCount + 1));
  const votes = watchVotes(world);
  for (let step = 0; step < STEP_COUNT; step++) {
    const name = world.pick([...Object.keys(FAULTS), 'heal', 'slot move']);
    trace?.push(`${timeline.nowMs % 1e7} ${name.toUpperCase()}`);
    FAULTS[name](world);
    timeline.run(random.below(world.pick([10, TIMEOUT_MS, 3 * TIMEOUT_MS])));
  }
  FAULTS.heal(world);
  wires.maxDelayMs = 0;
  const healMs = world.converge();
  timeline.run(3 * TIMEOUT_MS);
  world.converge();
  return { healMs, voteCount: votes.size };
}
