import { NodeFlag, type Profile } from '../bus/message.ts';
import type { Environment } from './environment.ts';
import { ClusterNode } from './node.ts';
import { SlotMap } from './slot-map.ts';

/** One node's picture of the cluster: what nodes.conf holds. Its methods keep the picture consistent, and decide nothing. */
export class ClusterView {
  readonly myself: ClusterNode;
  /** With `myself`. The array is replaced when a node leaves, so a loop over it may remove nodes. */
  nodes: ClusterNode[] = [];
  readonly slots = new SlotMap();
  /** The highest epoch that this node has heard of. */
  currentEpoch = 0;
  lastVoteEpoch = 0;
  /** Something has changed that must be saved before anyone hears of it. */
  isDirty = true;
  /** It includes more than the steps of slots that are moving, and so must outlast a loss of power too. */
  needsSync = true;
  savedMs = 0;
  private readonly byId = new Map<string, ClusterNode>();

  constructor(private readonly environment: Pick<Environment, 'clock' | 'newId'>) {
    this.myself = this.add(environment.newId(), NodeFlag.Myself | NodeFlag.Master);
  }

  get voters(): ClusterNode[] {
    return this.nodes.filter((node) => node.isVoter);
  }

  /** A majority of the voters. */
  get quorum(): number {
    return Math.floor(this.voters.length / 2) + 1;
  }

  touch(): void {
    this.isDirty = this.needsSync = true;
  }

  /** For a step in the move of a slot. A reshard has thousands, and cannot wait for the disk at each. */
  touchMove(): void {
    this.isDirty = true;
  }

  find(id: string | undefined): ClusterNode | undefined {
    return id === undefined ? undefined : this.byId.get(id);
  }

  /** It is a shard of its own until it says otherwise. */
  add(id: string, flags: NodeFlag): ClusterNode {
    const node = new ClusterNode(id, this.environment.newId(), flags, this.environment.clock.nowMs);
    this.nodes.push(node);
    this.byId.set(id, node);
    if (!node.has(NodeFlag.Handshake)) this.touch();
    return node;
  }

  rename(node: ClusterNode, id: string): void {
    this.byId.delete(node.id);
    this.byId.set(id, node);
    node.id = id;
    this.touch();
  }

  remove(node: ClusterNode): void {
    for (const moves of [this.slots.migrating, this.slots.importing]) {
      for (const [slot, other] of moves) if (other === node) moves.delete(slot);
    }
    this.assign(node.slots.list(), undefined);
    for (const replica of node.replicas) replica.master = undefined;
    this.detach(node);
    this.nodes = this.nodes.filter((other) => other !== node);
    this.byId.delete(node.id);
    if (!node.has(NodeFlag.Handshake)) this.touch();
  }

  assign(slots: readonly number[], owner: ClusterNode | undefined): void {
    if (slots.length === 0) return;
    // In a cluster that has replicas, a new master is taken to want one too.
    if (owner?.slotCount === 0 && this.nodes.some((node) => node.isMaster && node.replicas.length > 0)) {
      owner.flags |= NodeFlag.WantsReplica;
    }
    const isMove = slots.length === 1 && owner !== undefined && this.slots.ownerOf(slots[0]) !== undefined;
    this.slots.assign(slots, owner);
    if (isMove) this.touchMove();
    else this.touch();
  }

  makeMaster(node: ClusterNode): void {
    if (node.isMaster) return;
    if (node.master) node.flags |= NodeFlag.WantsReplica;
    this.detach(node);
    node.flags = (node.flags & ~NodeFlag.Replica) | NodeFlag.Master;
    this.touch();
  }

  /** It loses any slots that it has. `master` is undefined if this node does not know it yet. */
  makeReplica(node: ClusterNode, master: ClusterNode | undefined): void {
    if (node.isReplica && node.master === master) return;
    if (node.slotCount > 0) this.assign(node.slots.list(), undefined);
    this.detach(node);
    node.flags = (node.flags & ~(NodeFlag.Master | NodeFlag.WantsReplica)) | NodeFlag.Replica;
    this.touch();
    if (!master) return;
    node.master = master;
    master.replicas = [...master.replicas, node];
    master.flags |= NodeFlag.WantsReplica;
    this.setShard(node, master.shardId);
  }

  setProfile(node: ClusterNode, { shardId, hostname, humanName }: Profile): void {
    this.setShard(node, node.master?.shardId ?? shardId);
    if (node.hostname === hostname && node.humanName === humanName) return;
    node.hostname = hostname;
    node.humanName = humanName;
    this.touch();
  }

  /** Replicas are always of their master's shard. */
  setShard(node: ClusterNode, shardId: string): void {
    if (node.shardId === shardId) return;
    node.shardId = shardId;
    for (const replica of node.replicas) this.setShard(replica, shardId);
    this.touch();
  }

  noteEpoch(epoch: number): void {
    if (epoch <= this.currentEpoch) return;
    this.currentEpoch = epoch;
    this.touch();
  }

  /** Does nothing if the node has a higher one. */
  raiseConfigEpoch(node: ClusterNode, epoch: number): void {
    if (epoch <= node.configEpoch) return;
    node.configEpoch = epoch;
    this.noteEpoch(epoch);
    this.touch();
  }

  private detach(node: ClusterNode): void {
    const { master } = node;
    if (!master) return;
    master.replicas = master.replicas.filter((replica) => replica !== node);
    if (master.replicas.length === 0) master.flags &= ~NodeFlag.WantsReplica;
    node.master = undefined;
  }
}
