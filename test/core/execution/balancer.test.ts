import { expect, test } from 'vitest';
import { Balancer } from '../../../src/core/execution/balancer.ts';

/**
 * A server whose clients each want `demand` commands a second. A command takes `runUs` on the core, and `ioUs` on the
 * thread of its connection; `workerFactor` times that on a worker. All slow down together when a thread is overloaded.
 */
function simulate({ threadCount = 4, clientCount = 40, firstThread = 0, ...given }) {
  const world = { demand: 1e6, runUs: 0.3, ioUs: 1, workerFactor: 1.2, cpus: 8, othersCpus: 0, ...given };
  const clients = Array.from({ length: clientCount }, () => ({ thread: firstThread }));
  const state = { world, clients, moveCount: 0, rate: 0 };
  const balancer = new Balancer((client, thread) => {
    state.moveCount += Number(client.thread !== thread);
    client.thread = thread;
  });
  state.countOn = (thread) => clients.filter((client) => client.thread === thread).length;
  state.run = (periodCount) => {
    for (let period = 0; period < periodCount; period++) {
      const { demand, runUs, ioUs, workerFactor, cpus, othersCpus } = world;
      const wanted = Array.from({ length: threadCount }, (_, thread) => {
        const microseconds = state.countOn(thread) * ioUs * (thread === 0 ? 1 : workerFactor);
        return ((microseconds + (thread === 0 ? clientCount * runUs : 0)) * demand) / 1e6;
      });
      const totalWanted = wanted.reduce((sum, share) => sum + share);
      const pace = Math.min(1, 1 / Math.max(...wanted), (cpus - othersCpus) / totalWanted);
      state.rate = clientCount * demand * pace;
      balancer.review({
        busyShares: wanted.map((share) => share * pace),
        coreRunningShare: wanted[0] * pace,
        commandsPerSecond: state.rate,
        freeCpus: cpus - othersCpus - totalWanted * pace,
        flows: clients.map((connection) => ({ connection, thread: connection.thread, cost: demand * pace * ioUs })),
      });
    }
    return state;
  };
  return state;
}

test('a load that the core can carry stays there', () => {
  expect(simulate({ demand: 15_000 }).run(100).moveCount).toBe(0);
});

test('a light client comes back from a worker at once', () => {
  expect(simulate({ clientCount: 1, demand: 20_000, firstThread: 2 }).run(1).countOn(0)).toBe(1);
});

test('a saturated core shares its connections out evenly, and they then stay', () => {
  const server = simulate({}).run(10);
  const counts = [1, 2, 3].map(server.countOn);
  expect(Math.max(...counts) - Math.min(...counts)).toBeLessThanOrEqual(1);
  expect(server.rate).toBeGreaterThan(2.3e6);
  const { moveCount } = server;
  expect(server.run(1000).moveCount).toBe(moveCount);
});

test('they return when the load falls', () => {
  const server = simulate({}).run(10);
  server.world.demand = 1000;
  expect(server.run(1).countOn(0)).toBe(40);
});

test('where the sockets are nearly all the work, the core and one worker share them', () => {
  const server = simulate({ threadCount: 2, cpus: 2, ioUs: 10 }).run(10);
  expect(server.countOn(0)).toBeGreaterThan(15);
  expect(server.countOn(1)).toBeGreaterThan(15);
});

test('bursts stay on the core, unless a spread has gained before', () => {
  const server = simulate({});
  const burst = (periodCount) => {
    server.world.demand = 1000;
    server.run(1).world.demand = 1e6;
    return server.run(periodCount).countOn(0);
  };
  for (let done = 0; done < 20; done++) expect(burst(5)).toBe(40);
  expect(burst(20)).toBeLessThan(40);
  expect(burst(2)).toBeLessThan(40);
  // That one ended before its trial did.
  expect(burst(5)).toBe(40);
});

test('nothing moves while no CPU is free', () => {
  expect(simulate({ cpus: 2, othersCpus: 0.9 }).run(100).moveCount).toBe(0);
});

test('a spread that gains nothing is undone, and tried ever more seldom', () => {
  const server = simulate({ threadCount: 2, cpus: 2, othersCpus: 0.2, workerFactor: 20 });
  let spreadPeriods = 0;
  for (let period = 0; period < 1000; period++) spreadPeriods += Number(server.run(1).countOn(0) < 40);
  expect(spreadPeriods).toBeGreaterThan(0);
  expect(spreadPeriods).toBeLessThan(20);
});

test('another kind of work is tried without that wait', () => {
  const server = simulate({ ioUs: 0.1, workerFactor: 100 }).run(300);
  Object.assign(server.world, { ioUs: 1, workerFactor: 1.2 });
  expect(server.run(8).countOn(0)).toBeLessThan(40);
});

test('a spread is given up when others take the CPU that it needs', () => {
  const server = simulate({ threadCount: 2, cpus: 2, ioUs: 0.2 }).run(8);
  expect(server.countOn(0)).toBe(0);
  server.world.othersCpus = 1;
  expect(server.run(50).countOn(0)).toBe(40);
});

test('an overloaded worker hands connections to an idle one', () => {
  const server = simulate({ firstThread: 1 }).run(20);
  expect(server.rate).toBeGreaterThan(2e6);
});
