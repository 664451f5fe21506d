/**
 * How all nodes come to agree on who serves each slot.
 *
 * A master claims its slots in every heartbeat, under its config epoch, and each node gives a slot to the highest claim
 * that it has heard. That rule does not depend on the order of messages, so views agree once every claim has reached
 * every node, provided that no two masters have the same epoch. An election gives an epoch that is unique. An operator
 * can make a node take one without asking, and if two then collide, the node with the lower id takes a new one.
 *
 * A claim also has to reach the node that it displaces, even if the claimant is gone. So whoever hears a claim that is
 * out of date answers it with the one that holds.
 */
import { type Header, MessageType, NodeFlag, type Update } from '../bus/message.ts';
import { SlotSet } from '../bus/slot-set.ts';
import type { Environment } from './environment.ts';
import type { Links } from './links.ts';
import type { ClusterNode } from './node.ts';
import type { Role } from './role.ts';
import type { ClusterView } from './view.ts';

export class Ownership {
  constructor(
    private readonly environment: Pick<Environment, 'config' | 'host' | 'log'>,
    private readonly view: ClusterView,
    private readonly links: Links,
    private readonly role: Role,
  ) {}

  /** Whether a heartbeat was sent before something that this node already knows. It can come late on the other link. */
  isOutdated(sender: ClusterNode, { currentEpoch, configEpoch, masterId }: Header): boolean {
    if (currentEpoch < sender.configEpoch) return true;
    const namesFormerMaster = sender.isVoter && this.view.find(masterId)?.shardId === sender.shardId;
    return namesFormerMaster && configEpoch < sender.configEpoch;
  }

  /** Takes in the role and the slots that a heartbeat states. */
  hear(sender: ClusterNode, header: Header, claims: SlotSet): void {
    const { view } = this;
    if (sender.has(NodeFlag.NoFailover) !== Boolean(header.flags & NodeFlag.NoFailover)) {
      sender.flags ^= NodeFlag.NoFailover;
      view.touch();
    }
    sender.statedSlots = header.masterId === view.myself.id ? SlotSet.EMPTY : claims;
    if (header.masterId === undefined) this.hearMaster(sender, header.configEpoch, claims);
    else if (header.masterId !== sender.id) this.hearReplica(sender, view.find(header.masterId), header.configEpoch);
    if (!claims.equals(sender.leader.slots)) this.correct(sender, header.configEpoch, claims);
  }

  hearUpdate({ nodeId, configEpoch, slots }: Update): void {
    const owner = this.view.find(nodeId);
    if (owner && this.isNews(owner, configEpoch)) this.acceptClaim(owner, configEpoch, slots);
  }

  /** A node whose claim to one of these slots outranks `configEpoch`, if there is one. */
  rivalOf(configEpoch: number, claims: SlotSet): ClusterNode | undefined {
    for (const slot of claims.list()) {
      const claimant = this.view.slots.claimantOf(slot);
      if (claimant && claimant.configEpoch > configEpoch) return claimant;
    }
    return undefined;
  }

  /** Makes this node's claims outrank all that it knows of, without an election. Returns false if they did already. */
  bumpEpoch(): boolean {
    const { myself, currentEpoch } = this.view;
    if (myself.configEpoch === currentEpoch && currentEpoch > 0) return false;
    this.view.raiseConfigEpoch(myself, currentEpoch + 1);
    this.environment.log.notice(`New configEpoch set to ${myself.configEpoch}`);
    return true;
  }

  /** Others are believed about a third node only if they know of a later epoch, and never about this node. */
  private isNews(node: ClusterNode, configEpoch: number): boolean {
    return configEpoch > node.configEpoch && !node.has(NodeFlag.Myself | NodeFlag.Handshake);
  }

  private hearMaster(sender: ClusterNode, configEpoch: number, claims: SlotSet): void {
    const { view } = this;
    const { myself, slots } = view;
    view.makeMaster(sender);
    view.raiseConfigEpoch(sender, configEpoch);
    if (!claims.equals(sender.slots)) {
      for (const slot of sender.slots.list(claims)) slots.disclaimed.add(slot);
      this.acceptClaim(sender, configEpoch, claims);
    } else {
      for (const slot of slots.disclaimed) if (slots.ownerOf(slot) === sender) slots.disclaimed.delete(slot);
    }
    if (myself.isMaster && myself.configEpoch === configEpoch && myself.id < sender.id) {
      view.raiseConfigEpoch(myself, view.currentEpoch + 1);
      this.environment.log.verbose(`configEpoch collision with node ${sender}, now ${myself.configEpoch}`);
    }
  }

  /** A master that has become a replica in its own shard was failed over, and its slots went to its new master. */
  private hearReplica(sender: ClusterNode, master: ClusterNode | undefined, configEpoch: number): void {
    const { view } = this;
    if (sender.isVoter && master?.shardId === sender.shardId && this.isNews(master, configEpoch)) {
      this.acceptClaim(master, configEpoch, view.slots.claimsOf(sender));
    }
    view.makeReplica(sender, master);
  }

  private acceptClaim(claimant: ClusterNode, configEpoch: number, claims: SlotSet): void {
    const { config, host } = this.environment;
    const { view } = this;
    const { myself, slots } = view;
    view.makeMaster(claimant);
    view.raiseConfigEpoch(claimant, configEpoch);
    for (const slot of slots.disclaimed) {
      if (claims.has(slot) && slots.ownerOf(slot) === claimant) slots.disclaimed.delete(slot);
    }
    // A slot that is being imported changes hands when the operator says so.
    const won = claims
      .list(claimant.slots)
      .filter((slot) => (slots.claimantOf(slot)?.configEpoch ?? -1) < configEpoch && !slots.importing.has(slot));
    const lost = won.filter((slot) => slots.ownerOf(slot) === myself.leader);
    view.assign(won, claimant);
    if (lost.length === 0) return;
    const isFailover = (): boolean => claimant.shardId === myself.shardId || lost.length === claims.list().length;
    if (myself.leader.slotCount === 0 && (isFailover() || config.get('cluster-allow-replica-migration'))) {
      this.role.follow(claimant, 'it has taken the last slots of my shard');
    } else if (myself.isMaster) {
      host.dropKeys(lost);
    }
  }

  private correct(sender: ClusterNode, configEpoch: number, claims: SlotSet): void {
    const rival = this.rivalOf(configEpoch, claims);
    if (!rival || rival === sender) return;
    this.links.send(sender.outbound, {
      type: MessageType.Update,
      nodeId: rival.id,
      configEpoch: rival.configEpoch,
      slots: this.view.slots.claimsOf(rival),
    });
  }
}
