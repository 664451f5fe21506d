import {
  type Address,
  type Ban,
  type Header,
  type Message,
  MessageType,
  NodeFlag,
  type Rumor,
} from '../bus/message.ts';
import type { Environment } from './environment.ts';
import type { Links } from './links.ts';
import { type ClusterNode, isSameAddress, type Link, NO_ADDRESS } from './node.ts';
import type { ClusterView } from './view.ts';

const MIN_HANDSHAKE_MS = 1000;
const ROLE_FLAGS = NodeFlag.Master | NodeFlag.Replica;
const RUMORED_FLAGS = ROLE_FLAGS | NodeFlag.Failed | NodeFlag.WantsReplica | NodeFlag.NoFailover;

function addressOfSender(link: Link, { address }: Header): Address {
  return address.ip === '' ? { ...address, ip: link.connection.remoteIp } : address;
}

/**
 * Which nodes belong to the cluster, and where they are. A node joins only by a MEET, which an operator causes, or by
 * the word of one that has joined. So two clusters never merge by accident when addresses are reused.
 */
export class Membership {
  /** Until when gossip may not bring back each node that was forgotten. */
  private readonly bannedUntilMs = new Map<string, number>();

  constructor(
    private readonly environment: Environment,
    private readonly view: ClusterView,
    private readonly links: Links,
  ) {}

  /** Heartbeats carry these, so that forgetting a node on one node is enough. */
  get bans(): Ban[] {
    const { nowMs } = this.environment.clock;
    return [...this.bannedUntilMs].map(([id, untilMs]) => ({
      id,
      leftSeconds: Math.max(Math.floor((untilMs - nowMs) / 1000), 0),
    }));
  }

  isBanned(id: string): boolean {
    return this.bannedUntilMs.has(id);
  }

  /** Keeps a link open to every node, and gives up handshakes that get no answer. */
  tick(): void {
    const { clock, config } = this.environment;
    const handshakeMs = Math.max(config.get('cluster-node-timeout'), MIN_HANDSHAKE_MS);
    for (const [id, untilMs] of this.bannedUntilMs) if (untilMs < clock.nowMs) this.bannedUntilMs.delete(id);
    for (const node of this.view.nodes) {
      if (node.has(NodeFlag.Handshake) && clock.nowMs - node.createdMs > handshakeMs) this.remove(node);
      else if (!node.outbound) this.dial(node);
    }
  }

  meet(address: Address): void {
    this.beginHandshake(address, NodeFlag.Meet);
  }

  forget(node: ClusterNode, banSeconds: number): void {
    this.bannedUntilMs.set(node.id, this.environment.clock.nowMs + banSeconds * 1000);
    this.remove(node);
  }

  forgetAll(): void {
    for (const node of this.view.nodes) if (node !== this.view.myself) this.remove(node);
    this.bannedUntilMs.clear();
  }

  /** The sender of a message, if it is a member other than this node. */
  identify(link: Link, { header, body }: Message): ClusterNode | undefined {
    const { view } = this;
    const { node } = link;
    if (node?.has(NodeFlag.Handshake)) {
      return body.type === MessageType.Pong ? this.endHandshake(node, link, header) : undefined;
    }
    if (node && node.id !== header.senderId) {
      this.links.close(link);
      if (!link.isInbound) this.loseAddress(node);
      return undefined;
    }
    const sender = node ?? view.find(header.senderId);
    if (!sender || sender.has(NodeFlag.Myself | NodeFlag.Handshake)) return undefined;
    if (!node) this.links.bind(link, sender);
    return sender;
  }

  /** Learns from a PING or a MEET where both ends are. */
  hearGreeting(link: Link, { header, body }: Message, sender: ClusterNode | undefined): void {
    const { myself } = this.view;
    if (!link.isInbound) return;
    const isMeet = body.type === MessageType.Meet;
    if (this.environment.host.address.ip === '' && (isMeet || myself.address.ip === '')) {
      this.move(myself, { ...myself.address, ip: link.connection.localIp });
    }
    if (sender) this.move(sender, addressOfSender(link, header));
    else if (isMeet && header.senderId !== myself.id) this.beginHandshake(addressOfSender(link, header), NodeFlag.None);
  }

  hearOfStranger({ id, flags, address }: Rumor): void {
    if (flags & NodeFlag.NoAddress || this.isBanned(id)) return;
    const node = this.view.add(id, flags & RUMORED_FLAGS);
    node.address = address;
    if (node.isFailed) node.failedMs = node.createdMs;
  }

  /** A node that this one cannot reach may have moved to where another node reaches it. */
  hearOfAddress(node: ClusterNode, { flags, address }: Rumor): void {
    const isReached = (flags & (NodeFlag.NoAddress | NodeFlag.Suspected | NodeFlag.Failed)) === 0;
    if (isReached && (!node.isReachable || node.has(NodeFlag.NoAddress))) this.move(node, address);
  }

  hearOfBan({ id, leftSeconds }: Ban): void {
    const { myself } = this.view;
    const node = this.view.find(id);
    if (node && node !== myself && node !== myself.master) this.forget(node, leftSeconds);
  }

  move(node: ClusterNode, address: Address): void {
    if (isSameAddress(node.address, address)) return;
    if (node.address.ip !== '') {
      this.environment.log.notice(`Address updated for node ${node}, now ${address.ip}:${address.port}`);
    }
    node.address = address;
    node.flags &= ~NodeFlag.NoAddress;
    this.links.close(node.outbound);
    this.view.touch();
  }

  /** Trying to connect counts as a ping, so a node that refuses is suspected like one that is silent. */
  private dial(node: ClusterNode): void {
    if (node.has(NodeFlag.Myself)) return;
    node.pingSentMs ||= this.environment.clock.nowMs;
    if (node.address.ip !== '') this.links.dial(node);
  }

  private beginHandshake(address: Address, flags: NodeFlag): void {
    const isThere = ({ ip, busPort }: Address): boolean => ip === address.ip && busPort === address.busPort;
    const begun = this.view.nodes.find((node) => node.has(NodeFlag.Handshake) && isThere(node.address));
    const node = begun ?? this.view.add(this.environment.newId(), NodeFlag.Handshake);
    node.flags |= flags;
    node.address = address;
    if (!node.outbound) this.dial(node);
  }

  private endHandshake(node: ClusterNode, link: Link, header: Header): ClusterNode | undefined {
    const known = this.view.find(header.senderId);
    if (known) {
      if (known !== this.view.myself) this.move(known, addressOfSender(link, header));
      this.remove(node);
      return undefined;
    }
    this.view.rename(node, header.senderId);
    this.bannedUntilMs.delete(node.id);
    node.flags = NodeFlag.None;
    return node;
  }

  /** Another node now answers at its address. */
  private loseAddress(node: ClusterNode): void {
    node.flags |= NodeFlag.NoAddress;
    node.address = NO_ADDRESS;
    this.view.touch();
  }

  private remove(node: ClusterNode): void {
    this.links.close(node.outbound);
    this.links.close(node.inbound);
    this.view.remove(node);
  }
}
