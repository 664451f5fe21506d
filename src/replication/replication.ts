import { formatAddress } from '../core/clients/client.ts';
import { Hook } from '../core/common/hook.ts';
import type { Core } from '../core/core.ts';
import { ExpiryFactor } from '../core/keyspace/context.ts';
import type { Persistence } from '../persistence/persistence.ts';
import type { Address, LinkState, ReplicationControl } from './control.ts';
import { Refusal } from './handshake.ts';
import { History } from './history.ts';
import { CannotFollow, Disconnection, type LinkError } from './link-socket.ts';
import { type LinkEvents, MasterLink } from './master-link.ts';
import { Replicas } from './replicas.ts';
import { Traffic } from './wire.ts';

/** The least time between two attempts: in general, and if the first of them worked until it was cut. */
const RETRY_MS = 1000;
const QUICK_RETRY_MS = 100;
const UNBLOCKED = 'UNBLOCKED force unblock from blocking operation, instance state changed (master -> replica?)';

/** The server's role, and the changes from one to the other. */
export class Replication implements ReplicationControl {
  master: Address | undefined = undefined;
  link: MasterLink | undefined = undefined;
  /** Why the replica has stopped following. Only a new REPLICAOF starts it again. */
  stopReason: string | undefined = undefined;
  /** While this has a listener, the master is asked to become one. It is told whether the master has agreed. */
  readonly failoverAnswered = new Hook<boolean>();
  ignoredFailureCount = 0;
  readonly roleChanged = new Hook();
  /** The link has come into sync, or fallen out of it. */
  readonly linkChanged = new Hook();
  readonly snapshotLoaded = new Hook<ReadonlyMap<string, string>>();
  readonly traffic = new Traffic();
  readonly history: History;
  readonly replicas: Replicas;
  private hasStarted = false;
  private nextAttemptMs = 0;
  private outOfSyncSinceMs = Number.NEGATIVE_INFINITY;

  constructor(
    private readonly core: Core,
    private readonly persistence: Persistence,
  ) {
    this.history = new History(core.feed);
    this.replicas = new Replicas(core, this.history, persistence, this.traffic);
  }

  get offset(): number {
    return this.history.offset;
  }

  get linkState(): LinkState {
    return this.link?.state ?? (this.master ? 'connect' : 'none');
  }

  get isInSync(): boolean {
    return this.link?.state === 'connected';
  }

  get linkDownMs(): number {
    return this.isInSync ? 0 : this.core.clock.elapsedMs - this.outOfSyncSinceMs;
  }

  get masterSilenceMs(): number {
    return this.link?.silenceMs ?? Number.POSITIVE_INFINITY;
  }

  get replicaCount(): number {
    return this.replicas.all.size;
  }

  /** No master is contacted until the server's own data has been loaded. */
  start(): void {
    this.hasStarted = true;
    this.connectIfDue();
  }

  isFollowing({ host, port }: Address): boolean {
    const { master } = this;
    return this.stopReason === undefined && master?.port === port && master.host.toLowerCase() === host.toLowerCase();
  }

  follow(master: Address): void {
    if (this.isFollowing(master)) return;
    this.history.stopRecording();
    this.changeRole(master);
    this.releaseBlockedClients();
    this.connectIfDue();
  }

  promote(): void {
    if (!this.master) return;
    this.history.lead();
    this.replicas.dropAll();
    this.changeRole(undefined);
  }

  haveReplicasReached(offset: number): boolean {
    return this.replicas.online.every(({ acknowledges, appliedOffset }) => !acknowledges || appliedOffset >= offset);
  }

  askForAcknowledgements(): void {
    this.replicas.askForAcknowledgements();
  }

  pingReplicas(): void {
    this.replicas.ping();
  }

  connectIfDue(): void {
    const { core, history, master, persistence, replicas, traffic } = this;
    if (!master || this.link || !this.hasStarted || this.stopReason !== undefined) return;
    // A load can outlast the link that began it, and until it ends the data is at no offset.
    if (core.clock.elapsedMs < this.nextAttemptMs || persistence.loading.isOn) return;
    this.nextAttemptMs = core.clock.elapsedMs + RETRY_MS;
    core.log.notice(`Connecting to MASTER ${formatAddress(master.host, master.port)}`);
    try {
      this.link = new MasterLink({ ...core, history, persistence, replicas, traffic }, master, this.linkEvents);
    } catch (error) {
      core.log.warning(`Unable to connect to MASTER: ${(error as Error).message}`);
    }
  }

  private changeRole(master: Address | undefined): void {
    const { config, identity, keyspace, log } = this.core;
    this.link?.close();
    this.link = this.stopReason = undefined;
    this.nextAttemptMs = 0;
    this.outOfSyncSinceMs = Number.NEGATIVE_INFINITY;
    this.master = config.setting('replicaof').value = master;
    identity.role = master ? 'replica' : 'master';
    log.role = master ? 'S' : 'M';
    keyspace.context.setExpiryFactor(ExpiryFactor.Replica, master !== undefined);
    this.roleChanged.emit();
  }

  /** What they wait for would now come from a master, and they must not take it. */
  private releaseBlockedClients(): void {
    const { blocking, clients } = this.core;
    for (const client of [...blocking.waiters.keys()]) {
      blocking.finish(client, (reply) => reply.error(UNBLOCKED));
      clients.close(client);
    }
  }

  private loseLink(error: LinkError): void {
    const { clock, log } = this.core;
    const wasInSync = this.isInSync;
    const hasWorked = wasInSync || this.linkState === 'sync';
    this.link = undefined;
    if (wasInSync) this.outOfSyncSinceMs = clock.elapsedMs;
    if (hasWorked && error instanceof Disconnection) this.nextAttemptMs -= RETRY_MS - QUICK_RETRY_MS;
    if (error instanceof CannotFollow) this.stop(error.message);
    else if (wasInSync) log.notice(`Connection with master lost: ${error.message}`);
    else log.warning(`Error condition on socket for SYNC: ${error.message}`);
    this.linkChanged.emit();
    if (error instanceof Refusal) this.failoverAnswered.emit(false);
    this.connectIfDue();
  }

  private stop(reason: string): void {
    const { identity, log } = this.core;
    const remedy = identity.mode === 'cluster' ? 'CLUSTER REPLICATE' : 'REPLICAOF';
    log.warning(`== CRITICAL == Replication has stopped until the next ${remedy}, because ${reason}`);
    this.stopReason = reason;
    this.outOfSyncSinceMs = Number.NEGATIVE_INFINITY;
    // Half a transaction may have taken effect, and then the data is at no offset of the master's.
    this.replicas.dropAll();
    this.history.deactivate();
  }

  private readonly linkEvents: LinkEvents = {
    isFailover: () => !this.failoverAnswered.isEmpty,
    accepted: () => this.failoverAnswered.emit(true),
    loaded: (aux) => this.snapshotLoaded.emit(aux),
    inSync: () => this.linkChanged.emit(),
    ignoredFailure: () => this.ignoredFailureCount++,
    failed: (error) => this.loseLink(error),
  };
}
