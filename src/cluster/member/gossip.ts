import { type Heartbeat, MessageType, NodeFlag, type Rumor } from '../bus/message.ts';
import type { Environment } from './environment.ts';
import type { FailureDetector } from './failure-detector.ts';
import type { Links } from './links.ts';
import type { Membership } from './membership.ts';
import type { ClusterNode, Link } from './node.ts';
import type { ClusterView } from './view.ts';

/** Each heartbeat tells of this share of the nodes. Redis's nodes rely on that to hear of each node in time. */
const RUMOR_SHARE = 0.1;
const MIN_RUMORS = 3;
const EXTRA_PING_MS = 1000;
/** The extra ping goes to whichever of so many nodes answered longest ago. */
const EXTRA_PING_CHOICES = 5;

function rumorOf({ id, address, flags, pingSentMs, pongMs }: ClusterNode): Rumor {
  return { id, address, flags, pingSentSeconds: Math.floor(pingSentMs / 1000), pongSeconds: Math.floor(pongMs / 1000) };
}

function canBePinged(node: ClusterNode): boolean {
  return node.pingSentMs === 0 && node.isConnected;
}

/** Heartbeats: whom to ping when, what to tell in them of third nodes, and what to make of what others tell. */
export class Gossip {
  /** What nodes prove to each other that they are of this cluster with. Each adopts the least that it hears of. */
  secret: string;
  private extraPingDueMs = 0;
  private isAnnouncementDue = false;

  constructor(
    private readonly environment: Pick<Environment, 'clock' | 'config' | 'newId' | 'random'>,
    private readonly view: ClusterView,
    private readonly links: Links,
    private readonly membership: Membership,
    private readonly detector: FailureDetector,
  ) {
    this.secret = environment.newId();
  }

  tick(): void {
    const { clock, config, random } = this.environment;
    const { nodes } = this.view;
    if (this.isAnnouncementDue) this.announce();
    this.isAnnouncementDue = false;
    const intervalMs = config.get('cluster-ping-interval') || config.get('cluster-node-timeout') / 2;
    for (const node of nodes) if (clock.nowMs - node.pongMs > intervalMs && canBePinged(node)) this.ping(node);
    if (clock.nowMs < this.extraPingDueMs) return;
    this.extraPingDueMs = clock.nowMs + EXTRA_PING_MS;
    const choices = Array.from({ length: EXTRA_PING_CHOICES }, () => nodes[random.below(nodes.length)]);
    const [stalest] = choices.filter(canBePinged).sort((a, b) => a.pongMs - b.pongMs);
    if (stalest) this.ping(stalest);
  }

  ping(node: ClusterNode): void {
    node.pingSentMs ||= this.environment.clock.nowMs;
    this.send(node.outbound, node.has(NodeFlag.Meet) ? MessageType.Meet : MessageType.Ping);
  }

  send(link: Link | undefined, type: Heartbeat['type']): void {
    this.links.send(link, this.compose(type, link?.node));
  }

  /** Tells these nodes of this one's state without waiting for their pings. */
  announce(nodes: readonly ClusterNode[] = this.view.nodes): void {
    this.links.broadcast(nodes, this.compose(MessageType.Pong, undefined));
  }

  /** The same, at the next tick. */
  announceSoon(): void {
    this.isAnnouncementDue = true;
  }

  hear(sender: ClusterNode, { rumors, bans, secret }: Heartbeat): void {
    const { view, membership } = this;
    sender.secret = secret || (sender.secret ?? secret);
    if (secret && secret < this.secret) this.secret = secret;
    for (const rumor of rumors) {
      const node = view.find(rumor.id);
      if (!node) {
        membership.hearOfStranger(rumor);
      } else if (node !== view.myself) {
        this.detector.hearRumor(sender, node, rumor);
        membership.hearOfAddress(node, rumor);
      }
    }
    for (const ban of bans) membership.hearOfBan(ban);
  }

  private compose(type: Heartbeat['type'], receiver: ClusterNode | undefined): Heartbeat {
    const { myself } = this.view;
    const { shardId, hostname, humanName } = myself;
    return {
      type,
      slots: myself.leader.slots,
      rumors: this.chooseSubjects(receiver).map(rumorOf),
      profile: { shardId, hostname, humanName },
      bans: this.membership.bans,
      secret: receiver?.secret === undefined ? '' : this.secret,
    };
  }

  /** Some nodes from a random place in the list, and every suspect, so that a majority against it forms quickly. */
  private chooseSubjects(receiver: ClusterNode | undefined): ClusterNode[] {
    const { view } = this;
    const { nodes } = view;
    const wanted = Math.max(MIN_RUMORS, Math.floor(nodes.length * RUMOR_SHARE));
    const start = this.environment.random.below(nodes.length);
    const subjects: ClusterNode[] = [];
    for (let step = 0; step < nodes.length && subjects.length < wanted; step++) {
      const node = nodes[(start + step) % nodes.length];
      const isLeftOut = node.has(NodeFlag.Myself | NodeFlag.Handshake | NodeFlag.NoAddress | NodeFlag.Suspected);
      if (!isLeftOut && node !== receiver && (node.isConnected || node.slotCount > 0)) subjects.push(node);
    }
    const isStillSuspect = (node: ClusterNode): boolean => node.has(NodeFlag.Suspected) && view.find(node.id) === node;
    return subjects.concat(this.detector.suspects.filter(isStillSuspect));
  }
}
