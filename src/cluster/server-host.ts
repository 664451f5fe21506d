import { Slice } from '../bytes/slice.ts';
import { Hook } from '../core/common/hook.ts';
import type { Core } from '../core/core.ts';
import type { Loading } from '../persistence/loading.ts';
import type { ReplicationControl } from '../replication/control.ts';
import { type Address, MessageType, type Publication } from './bus/message.ts';
import type { Endpoints } from './endpoints.ts';
import type { Host } from './member/environment.ts';
import { SlotIndex } from './slot-index.ts';

/** What a member of the cluster sees and does of the real server. */
export class ServerHost implements Host {
  readonly changed = new Hook();
  /** These slots have gone to another master, and their keys are to be deleted. */
  readonly lost = new Hook<readonly number[]>();

  constructor(
    private readonly parts: Pick<Core, 'config' | 'keyspace' | 'pause' | 'pubsub'>,
    private readonly replication: ReplicationControl,
    private readonly loading: Pick<Loading, 'isOn' | 'isAside'>,
    private readonly endpoints: Endpoints,
  ) {}

  /** Valid until the next flush or load. */
  get keysBySlot(): SlotIndex {
    return this.parts.keyspace.databases[0].data.index(SlotIndex);
  }

  get address(): Address {
    return this.endpoints.announced;
  }

  get isBusSecure(): boolean {
    return this.parts.config.get('tls-cluster');
  }

  /**
   * 0 keeps clients away from a replica that cannot serve them. Until it has been in sync with its master, its offset
   * may be that of another shard.
   */
  get offset(): number {
    const { master, linkDownMs, offset } = this.replication;
    const hasNoData = linkDownMs === Number.POSITIVE_INFINITY || (this.loading.isOn && !this.loading.isAside);
    return master && hasNoData ? 0 : offset;
  }

  get isLoading(): boolean {
    return this.loading.isOn;
  }

  get isInSync(): boolean {
    return this.replication.linkState === 'connected';
  }

  get dataAgeMs(): number {
    const { linkDownMs, masterSilenceMs } = this.replication;
    return (this.isInSync ? masterSilenceMs : linkDownMs) - this.parts.config.get('repl-ping-replica-period') * 1000;
  }

  isFollowing(master: Address): boolean {
    const followed = this.replication.master;
    return followed?.host === master.ip && followed.port === this.replicationPortOf(master);
  }

  follow(master: Address): void {
    this.replication.follow({ host: master.ip, port: this.replicationPortOf(master) });
  }

  promote(): void {
    this.replication.promote();
  }

  dropKeys(slots: readonly number[]): void {
    // A client that is blocked on one of these keys must be redirected, not told that the key is gone.
    this.viewChanged();
    this.lost.emit(slots);
  }

  pauseWrites(untilMs: number): void {
    this.parts.pause.begin('failover', 'write', untilMs);
  }

  resumeWrites(): void {
    this.parts.pause.end('failover');
  }

  deliver({ type, channel, payload }: Publication): void {
    const { pubsub } = this.parts;
    if (pubsub.subscriberCount === 0) return;
    pubsub.publish(Slice.over(channel), Slice.over(payload), type === MessageType.ShardPublish);
  }

  viewChanged(): void {
    this.changed.emit();
  }

  private replicationPortOf(master: Address): number {
    return this.endpoints.portOf(master, this.parts.config.get('tls-replication'));
  }
}
