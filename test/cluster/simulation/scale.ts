// Measures a simulated cluster with the default settings, in which each master has one replica.
import { World } from './world.ts';

const WARM_UP_MS = 15_000;
const IDLE_MS = 15_000;
const LIMIT_MS = 120_000;

/** Milliseconds from the master's end until every node serves its slots through its former replica. */
function timeFailover(world, master, fault) {
  const heir = master.myself.replicas[0].id;
  const [slot] = master.myself.slots.list();
  master.crash(fault);
  const hasHeard = ({ member }) => member.health.isUp && member.view.slots.ownerOf(slot).id === heir;
  return world.timeline.runUntil(() => world.running.every(hasHeard), LIMIT_MS);
}

export function measure(nodeCount, seed) {
  const world = new World(seed);
  const { timeline, wires } = world;
  const [first, second] = world.boot(nodeCount / 2, nodeCount / 2);
  timeline.run(WARM_UP_MS);
  wires.messageCount = wires.sentBytes = 0;
  timeline.run(IDLE_MS);
  const perNodeSecond = (total) => total / nodeCount / (IDLE_MS / 1000);
  return {
    messageRate: perNodeSecond(wires.messageCount),
    byteRate: perNodeSecond(wires.sentBytes),
    afterCrashMs: timeFailover(world, first, { hasPower: true }),
    afterPowerLossMs: timeFailover(world, second, { hasPower: false }),
  };
}
