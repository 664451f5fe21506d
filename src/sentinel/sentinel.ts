import type { Address } from './addresses.ts';
import { Context } from './context.ts';
import type { Environment } from './environment.ts';
import { absorbHello } from './gossip.ts';
import { Group, type GroupListener } from './group.ts';
import { parseHello } from './hello.ts';
import { NO_VOTE, NOBODY } from './peer.ts';
import { describeState } from './statements.ts';

/** Ticks come at uneven intervals, up to twice this, so that Sentinels started together do not stay in step. */
const MIN_TICK_MS = 50;
const ID_LENGTH = 40;
/** Spaces and commas part the fields of events and hello messages. */
const GROUP_NAME = /^[^\0- ,\x7f]+$/;

/** One Sentinel. It acts only when it is ticked or spoken to, and only through its environment. */
export class Sentinel implements GroupListener {
  readonly context: Context;
  /** By name. */
  readonly groups = new Map<string, Group>();
  tiltCount = 0;

  constructor(environment: Environment) {
    const context = new Context(environment, () => describeState(this));
    context.id = Array.from({ length: ID_LENGTH }, () => environment.random.below(16).toString(16)).join('');
    this.context = context;
  }

  /** Starts watching a master, or says why not. */
  monitor(name: string, address: Address, quorum: number): Group | string {
    if (!GROUP_NAME.test(name)) return 'A master name cannot be empty or hold spaces, commas or control characters.';
    if (this.groups.has(name)) return 'Duplicate master name.';
    const group = new Group(this.context, this, name, address, quorum);
    this.groups.set(name, group);
    return group;
  }

  remove(group: Group): void {
    group.master.emit('warning', '-monitor');
    group.release();
    this.groups.delete(group.name);
  }

  /** Called once the statements of the config file have been applied. Returns false if it cannot keep its state. */
  start(): boolean {
    const { storage, environment, id } = this.context;
    if (!storage.saveNow()) return false;
    environment.log('notice', `Sentinel ID is ${id}`);
    for (const { master, quorum } of this.groups.values()) master.emit('warning', '+monitor', `quorum ${quorum}`);
    return true;
  }

  /** Returns the time to wait before the next tick. */
  tick(): number {
    const { scripts, storage, environment } = this.context;
    this.reviewTilt();
    for (const group of this.groups.values()) group.tick();
    scripts.tick();
    storage.tick();
    return MIN_TICK_MS + environment.random.below(MIN_TICK_MS);
  }

  onHello(text: string): void {
    const { addresses, id } = this.context;
    const hello = parseHello(text);
    if (!hello || hello.senderId === id || !this.groups.has(hello.masterName)) return;
    const hosts = [hello.sender.host, hello.master.host];
    addresses.whenKnown(hosts, () => {
      const group = this.groups.get(hello.masterName);
      if (group && hosts.every((host) => addresses.heeds(host))) absorbHello(group, hello, this.groups.values());
    });
  }

  /** The answer to a peer that asks whether a master is down and, unless `candidate` is NOBODY, for a vote. */
  answerPeer(address: Address, epoch: number, candidate: string): [isDown: number, leader: string, epoch: number] {
    const { addresses, isTilted } = this.context;
    const group = [...this.groups.values()].find(({ master }) => addresses.areSame(master.address, address));
    const vote = group && candidate !== NOBODY ? group.elector.consider(candidate, epoch) : NO_VOTE;
    return [group?.master.isDown && !isTilted ? 1 : 0, vote.leader, vote.epoch];
  }

  /** After a stall or a jump of the clock, every timeout has run out for no fault of the servers. */
  private reviewTilt(): void {
    const { context } = this;
    const { clock, timings, tiltedSinceMs } = context;
    if (clock.hasJumped(timings['tilt-trigger'].value)) {
      context.tiltedSinceMs = clock.nowMs;
      this.tiltCount++;
      context.emit('warning', '+tilt', '#tilt mode entered');
    } else if (tiltedSinceMs !== undefined && clock.since(tiltedSinceMs) >= timings['tilt-period'].value) {
      context.tiltedSinceMs = undefined;
      context.emit('warning', '-tilt', '#tilt mode exited');
    }
  }
}
