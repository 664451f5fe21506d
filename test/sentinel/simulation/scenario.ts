// One seeded run: a time of faults, then a healed network, then the loss of each master. A seed decides everything.
import { Deployment } from './deployment.ts';

const TURMOIL_MS = 90_000;
const RECOVERY_LIMIT_MS = 600_000;
/** Longer than anything that could still be under way takes to show. */
const CALM_MS = 25_000;

export class Violation extends Error {
  constructor(seed, reason, trace) {
    super(`Seed ${seed}: ${reason}. To replay it: npm run simulate:sentinel -- --seed ${seed}`);
    this.trace = trace;
  }
}

/** Each does some harm, and describes it. */
function faultsOf({ world, sentinels, servers }) {
  const { random } = world;
  const machines = [...sentinels, ...servers];
  const masters = () => servers.filter(({ master }) => !master);
  const crash = (machine = world.pick(machines)) => {
    machine.crash(random.below(2) === 0);
    world.after(random.below(20_000), () => machine.life || machine.start());
    return `crash of ${machine.ip}`;
  };
  const change = (items, name, value) => {
    const item = world.pick(items);
    item[name] = value;
    return `${name} ${value} at ${item.ip}`;
  };
  const partition = (side) => {
    world.cuts.clear();
    world.isolate(side);
    return `partition of ${side.map(({ ip }) => ip)}`;
  };
  return [
    () => crash(),
    () => crash(world.pick(masters())),
    () => crash(world.pick(masters())),
    () => partition(machines.filter(() => random.below(2) === 0)),
    () => partition([...masters(), world.pick(sentinels)]),
    () => partition([]),
    () => {
      const cuts = machines.map(() => `${world.pick(machines).ip} ${world.pick(machines).ip}`);
      for (const cut of cuts) world.cuts.add(cut);
      return `one-way cuts ${cuts}`;
    },
    () => {
      world.maxDelayMs = world.pick([2, 20, 200, 1500]);
      return `delays of up to ${world.maxDelayMs} ms`;
    },
    () => change(machines, 'stalledUntilMs', world.nowMs + random.below(6000)),
    () => change(sentinels, 'clockOffsetMs', world.pick(sentinels).clockOffsetMs + world.pick([-4e6, -50, 1500, 4e6])),
    () => change(sentinels, 'diskFault', world.pick(['full', 'crash-before', 'crash-after', undefined])),
    () => {
      for (const host of sentinels) if (!host.life) host.start();
      return 'restart of the Sentinels that are down';
    },
  ];
}

/** Holds the Sentinels to the rules of elections. Returns the leaders, by master's name and epoch. */
function watchElections({ world, sentinels }, fail) {
  const leaders = new Map();
  const ballots = new Map();
  for (const host of sentinels) {
    host.onEvent = (type, message) => {
      if (type === '+elected-leader') {
        const [, name] = message.split(' ');
        const election = `${name} in epoch ${host.sentinel.groups.get(name).failover.epoch}`;
        if (leaders.has(election)) fail(`two leaders for ${election}`);
        leaders.set(election, host);
      }
      if (type === '+vote-for-leader') {
        for (const { name, elector } of host.sentinel.groups.values()) {
          const { leader, epoch } = elector.vote;
          const ballot = `${host.ip} for ${name} in epoch ${epoch}`;
          if (leader === '*') continue;
          if ((ballots.get(ballot) ?? leader) !== leader) fail(`two votes by ${ballot}`);
          ballots.set(ballot, leader);
          const saved = host.disk.find(([statement, master]) => statement === 'leader-epoch' && master === name);
          if (Number(saved[2]) < epoch) fail(`the vote by ${ballot} is not on disk`);
        }
      }
      // The worst moments for a crash are too brief to be hit by chance.
      if (host.isFragile && /vote-for|elected|wait-promotion|promoted/.test(type) && world.random.below(8) === 0) {
        world.after(world.random.below(10), () => {
          world.note(`FAULT quick restart of ${host.ip}`);
          host.crash();
          host.start();
        });
      }
    };
  }
  return leaders;
}

function causeTurmoil(deployment) {
  const { world, sentinels } = deployment;
  const faults = faultsOf(deployment);
  for (const host of sentinels) host.isFragile = true;
  for (const endMs = world.nowMs + TURMOIL_MS; world.nowMs < endMs; world.run(world.random.below(6000))) {
    world.note(`FAULT ${world.pick(faults)()}`);
  }
  world.note('HEALED');
  world.cuts.clear();
  world.maxDelayMs = 5;
  for (const host of sentinels) Object.assign(host, { isFragile: false, diskFault: undefined });
  for (const machine of world.machines.values()) if (!machine.life) machine.start();
}

/** Returns the trace and the number of elections that were won, or throws a Violation. */
export function simulate(seed) {
  const sentinelCount = 3 + (seed % 3);
  const names = seed % 2 === 0 ? ['main'] : ['main', 'other'];
  const deployment = new Deployment({ seed, sentinelCount, names, quorum: 1 + (Math.floor(seed / 6) % 3) });
  const { world } = deployment;
  const fail = (reason) => {
    throw new Violation(seed, reason, world.trace);
  };
  const isSettled = () => names.every((name) => deployment.agreedMaster(name));
  const settle = (occasion) => {
    const endMs = world.nowMs + RECOVERY_LIMIT_MS;
    do {
      if (!world.runUntil(isSettled, endMs - world.nowMs)) fail(`no single master after ${occasion}`);
    } while (world.runUntil(() => !isSettled(), CALM_MS));
  };

  const leaders = watchElections(deployment, fail);
  causeTurmoil(deployment);
  settle('the network healed');
  world.note('FAULT loss of every master');
  for (const name of names) deployment.agreedMaster(name).crash();
  settle('the masters were lost');
  return { trace: world.trace, electionCount: leaders.size };
}
