import { lowerCaseAscii } from '../bytes/slice.ts';
import type { LogLevel } from '../log/log-line.ts';
import type { Address } from './addresses.ts';
import type { Context } from './context.ts';
import { DataServer } from './data-server.ts';
import { Elector } from './election.ts';
import { Failover } from './failover.ts';
import { credentialsOf, type Manners } from './link.ts';
import type { Member } from './member.ts';
import { createGroupOptions, type GroupOptions } from './options.ts';
import { Peer } from './peer.ts';
import { correctStray } from './repointing.ts';

/** Of replicas, and again of Sentinels. Any client of a master can make some up. */
const MAX_DISCOVERED = 1024;

export interface GroupListener {
  /** Something was published on the hello channel of one of the group's servers. */
  onHello(text: string): void;
}

/** A named master, with its replicas and the other Sentinels that watch it. */
export class Group implements Manners {
  master: DataServer;
  replicas: DataServer[] = [];
  /** By id. */
  readonly peers = new Map<string, Peer>();
  /** The epoch of the failover that made the master what it is. */
  configEpoch = 0;
  /** Since when a quorum has agreed that the master is down, while it does. */
  objectivelyDownMs: number | undefined = undefined;
  failover: Failover | undefined = undefined;
  readonly elector: Elector;
  readonly options: GroupOptions;
  /** What the servers call some commands, by the usual name in lower case. */
  readonly renamedCommands = new Map<string, string>();

  constructor(
    readonly context: Context,
    readonly listener: GroupListener,
    readonly name: string,
    address: Address,
    public quorum: number,
  ) {
    this.options = createGroupOptions(context.timings);
    this.elector = new Elector(this);
    this.master = new DataServer(this, address, 'master');
  }

  get servers(): DataServer[] {
    return [this.master, ...this.replicas];
  }

  get members(): Member[] {
    return [...this.servers, ...this.peers.values()];
  }

  get downAfterMs(): number {
    return this.options['down-after-milliseconds'].value;
  }

  get isObjectivelyDown(): boolean {
    return this.objectivelyDownMs !== undefined;
  }

  /** Where clients should write. That changes at the promotion, before the failover ends. */
  get currentAddress(): Address {
    const { phase } = this.failover ?? {};
    return (phase?.name === 'reconf_slaves' ? phase.successor : this.master).address;
  }

  credentials(): string[] {
    return credentialsOf(this.options['auth-user'].value, this.options['auth-pass'].value);
  }

  spell(command: string): string {
    return this.renamedCommands.get(lowerCaseAscii(command)) ?? command;
  }

  /** An event about this group. Warnings also go to its notification script. */
  emit(level: LogLevel, type: string, message: string): void {
    this.context.emit(level, type, message);
    if (level === 'warning') this.context.scripts.add(this.options['notification-script'].value, [type, message]);
  }

  reconfigureClients(role: 'leader' | 'observer', from: Address, to: Address): void {
    const { scripts, addresses } = this.context;
    const args = [this.name, role, 'start', ...addresses.announce(from), ...addresses.announce(to)];
    scripts.add(this.options['client-reconfig-script'].value, args);
  }

  advanceEpoch(epoch: number): void {
    if (epoch <= this.context.epoch) return;
    this.context.epoch = epoch;
    this.context.storage.saveSoon();
    this.emit('warning', '+new-epoch', String(epoch));
  }

  tick(): void {
    const { members } = this;
    for (const member of members) member.tick();
    if (this.context.isTilted) return;
    for (const member of members) member.judge();
    this.seekAgreement();
    if (this.isObjectivelyDown && !this.failover && this.elector.mayStand()) this.failover = new Failover(this, false);
    this.failover?.tick();
    if (this.master.isDown) for (const peer of this.peers.values()) peer.consult(this.failover?.epoch);
  }

  onReport(server: DataServer): void {
    if (!this.failover) this.dropAliasesOfMaster();
    if (server === this.master) this.discoverReplicas(server);
    else if (this.context.isTilted) return;
    else if (this.failover) this.failover.onReport(server);
    else if (!server.isSameAs(this.master)) correctStray(server);
  }

  /** Returns nothing if the address is known already, or there are too many. */
  addReplica(address: Address): DataServer | undefined {
    const isKnown = this.servers.some((server) => this.context.addresses.areSame(server.address, address));
    if (isKnown || this.replicas.length === MAX_DISCOVERED) return undefined;
    const replica = new DataServer(this, address, 'slave');
    this.replicas.push(replica);
    return replica;
  }

  /** Takes the place of any peer with this id. Returns nothing if there are too many. */
  addPeer(id: string, address: Address): Peer | undefined {
    this.removePeer(id);
    if (this.peers.size === MAX_DISCOVERED) return undefined;
    const peer = new Peer(this, address, id);
    this.peers.set(id, peer);
    return peer;
  }

  removePeer(id: string): void {
    this.peers.get(id)?.release();
    this.peers.delete(id);
  }

  /** Starts afresh with another master. The old one is from now on a replica, to be made one when it is back. */
  switchTo(address: Address): void {
    const { addresses, storage } = this.context;
    const others = [...this.replicas, this.master].map((server) => server.address);
    const change = [this.name, ...addresses.announce(this.master.address), ...addresses.announce(address)];
    this.restart(address);
    const replicas = others.map((other) => this.addReplica(other));
    storage.saveNow();
    this.emit('warning', '+switch-master', change.join(' '));
    for (const replica of replicas) replica?.emit('notice', '+slave');
  }

  /** Forgets the replicas, the peers and any failover. The master and the epochs stay. */
  reset(): void {
    for (const id of this.peers.keys()) this.removePeer(id);
    this.restart(this.currentAddress);
    this.master.emit('warning', '+reset-master');
  }

  release(): void {
    for (const member of this.members) member.release();
  }

  private restart(address: Address): void {
    for (const server of this.servers) server.release();
    for (const peer of this.peers.values()) peer.forgetOpinion();
    this.master = new DataServer(this, address, 'master');
    this.replicas = [];
    this.failover = this.objectivelyDownMs = undefined;
    this.elector.rest(0);
  }

  private seekAgreement(): void {
    const { master, quorum } = this;
    const count = master.isDown ? 1 + [...this.peers.values()].filter((peer) => peer.saysMasterIsDown).length : 0;
    const isAgreed = count >= quorum;
    if (isAgreed === this.isObjectivelyDown) return;
    this.objectivelyDownMs = isAgreed ? this.context.clock.nowMs : undefined;
    if (isAgreed) master.emit('warning', '+odown', `#quorum ${count}/${quorum}`);
    else master.emit('warning', '-odown');
  }

  private dropAliasesOfMaster(): void {
    const { environment, storage } = this.context;
    for (const alias of this.replicas.filter((replica) => replica.isSameAs(this.master))) {
      alias.release();
      this.replicas.splice(this.replicas.indexOf(alias), 1);
      storage.saveSoon();
      environment.log('notice', `Forgetting ${alias.label}, which is the master at another address`);
    }
  }

  private discoverReplicas(master: DataServer): void {
    const { addresses, storage } = this.context;
    for (const address of master.report.replicas.slice(0, MAX_DISCOVERED)) {
      addresses.whenKnown([address.host], () => {
        const replica = master === this.master && addresses.heeds(address.host) && this.addReplica(address);
        if (!replica) return;
        replica.emit('notice', '+slave');
        storage.saveSoon();
      });
    }
  }
}
