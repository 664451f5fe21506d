// A simulated cluster. All that happens in it follows from its seed.
import { SLOT_COUNT } from '../../../src/bytes/hash-slot.ts';
import { Config } from '../../../src/config/config.ts';
import { Random } from '../../../src/numbers/random.ts';
import { Machine } from './machine.ts';
import { Timeline } from './timeline.ts';
import { Wires } from './wires.ts';

function describeSlots({ view }) {
  const owned = view.voters.map((node) => `${node.id} ${node.configEpoch} ${node.slots.text}`);
  return owned.sort().join('\n');
}

function describeRoles({ view }) {
  return view.nodes
    .map((node) => `${node.id} ${node.master?.id} ${node.shardId}`)
    .sort()
    .join('\n');
}

export class World {
  timeline = new Timeline();
  machines = [];
  /** Set it to an array to collect the nodes' logs. */
  trace = undefined;

  /** `settings` are directives, by name. */
  constructor(seed, settings = {}) {
    this.random = new Random(seed);
    this.wires = new Wires(this.timeline, this.random);
    this.config = new Config(Object.entries(settings).map((pair) => ({ words: pair.map(String), origin: 'test' })));
  }

  get running() {
    return this.machines.filter((machine) => machine.member);
  }

  newId = () => Array.from({ length: 5 }, () => (this.random.int32() >>> 0).toString(16).padStart(8, '0')).join('');

  pick(choices) {
    return choices[this.random.below(choices.length)];
  }

  addMachine() {
    const number = this.machines.length + 1;
    const machine = new Machine(this, `machine-${number}`);
    this.machines.push(machine);
    this.wires.machines.set(machine.ip, machine);
    return machine;
  }

  machineOf(node) {
    return this.running.find((machine) => machine.myself.id === node.id);
  }

  /** Starts a cluster from ready-made files. The masters come first, and the replicas are dealt out among them. */
  boot(masterCount, replicaCount) {
    const machines = Array.from({ length: masterCount + replicaCount }, () => this.addMachine());
    const ids = machines.map(this.newId);
    const bound = (index) => Math.round((index * SLOT_COUNT) / masterCount);
    const lineOf = ({ ip }, index, isMyself) => {
      const shard = index % masterCount;
      const [role, slots] =
        index === shard ? ['master -', `${bound(shard)}-${bound(shard + 1) - 1}`] : [`slave ${ids[shard]}`, ''];
      const address = `${ip}:6379@16379,,shard-id=${ids[shard]}`;
      return `${ids[index]} ${address} ${isMyself ? 'myself,' : ''}${role} 0 0 ${shard + 1} connected ${slots}`;
    };
    for (const machine of machines) {
      machine.disk = machines.map((other, index) => lineOf(other, index, other === machine)).join('\n');
      machine.start();
    }
    // Long enough for a restarted master to serve, and for every replica to have data.
    this.timeline.run(2500);
    return machines;
  }

  /** Why the running nodes are not a working cluster that agrees on everything, if they are not. */
  findDisagreement() {
    const [first, ...others] = this.running;
    const down = this.running.find(({ member }) => !member.health.isUp);
    if (down) return `${down.ip} holds the cluster to be down`;
    const idle = first.member.view.voters.find((node) => !this.machineOf(node));
    if (idle) return `${idle.address.ip} has slots but is not running`;
    for (const describe of [describeSlots, describeRoles]) {
      const view = describe(first.member);
      const other = others.find(({ member }) => describe(member) !== view);
      if (other) return `${first.ip} sees\n${view}\nbut ${other.ip} sees\n${describe(other.member)}`;
    }
    const epochs = first.member.view.voters.map((node) => node.configEpoch);
    return new Set(epochs).size < epochs.length ? 'two masters have the same epoch' : undefined;
  }

  /** Runs until there is no disagreement, and returns how long that took. */
  converge(limitMs = 120_000) {
    const tookMs = this.timeline.runUntil(() => this.findDisagreement() === undefined, limitMs);
    if (tookMs === undefined) throw new Error(`No agreement: ${this.findDisagreement()}`);
    return tookMs;
  }
}
