import { Hook } from '../../core/common/hook.ts';
import type { Environment } from './environment.ts';
import type { Gossip } from './gossip.ts';
import type { ClusterNode } from './node.ts';
import type { ClusterView } from './view.ts';

/** Changes this node's own role, in the view and in the server together. */
export class Role {
  readonly changed = new Hook();

  constructor(
    private readonly environment: Pick<Environment, 'host' | 'log'>,
    private readonly view: ClusterView,
    private readonly gossip: Gossip,
  ) {}

  /** Keeps replicating the right node, when that has moved or has become a replica itself. */
  review(): void {
    const { host } = this.environment;
    const { master } = this.view.myself;
    if (master?.master?.isMaster) this.follow(master.master, 'my master has become its replica');
    else if (master && master.address.ip !== '' && !host.isFollowing(master.address)) host.follow(master.address);
  }

  follow(master: ClusterNode, reason: string): void {
    const { host, log } = this.environment;
    const { view } = this;
    log.notice(`Reconfiguring myself as a replica of ${master}: ${reason}.`);
    view.slots.stopMoves();
    view.makeReplica(view.myself, master);
    // Blocked clients are redirected first, since following a new master would only cut them off.
    host.viewChanged();
    if (master.address.ip !== '') host.follow(master.address);
    this.changed.emit();
    this.gossip.announce();
  }

  /** Takes the place and the slots of this node's master, under an epoch that outranks it. */
  succeedMaster(configEpoch: number): void {
    const { view } = this;
    const slots = view.myself.leader.slots.list();
    view.raiseConfigEpoch(view.myself, configEpoch);
    this.promote();
    view.assign(slots, view.myself);
    this.gossip.announce();
  }

  promote(): void {
    this.view.makeMaster(this.view.myself);
    this.environment.host.promote();
    this.changed.emit();
  }
}
