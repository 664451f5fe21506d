import { packetBytesOf } from '../bus/encoder.ts';
import { type Body, type Header, type Message, type MessageType, NodeFlag } from '../bus/message.ts';
import type { Connection, ConnectionListener } from '../bus/network.ts';
import type { Environment } from './environment.ts';
import type { ClusterNode, Link } from './node.ts';

/** An inbound link carries only answers. A peer that lets so many pile up is not reading them. */
const MAX_INBOUND_BACKLOG_BYTES = 16 * 1024 ** 2;

const ALL_TYPES = -2;

export interface LinkOwner {
  /** What a message sent now says of this node. */
  header(): Header;
  opened(node: ClusterNode): void;
  received(link: Link, message: Message): void;
}

/** The links to other nodes. Messages wait here until `flush`, so that what they tell of can be saved first. */
export class Links {
  readonly sentCounts = new Map<MessageType, number>();
  readonly receivedCounts = new Map<MessageType, number>();
  /** How many links were closed for their backlog. */
  overflowCount = 0;
  /** For DEBUG: messages of this type, or of ALL_TYPES, are lost on arrival, and may take their link with them. */
  droppedType = -1;
  closesOnDrop = false;
  private readonly all = new Set<Link>();
  /** Those that may have a backlog. In a large cluster, most links are idle. */
  private readonly used = new Set<Link>();
  private readonly outbox = new Map<Link, Message[]>();

  constructor(
    private readonly environment: Pick<Environment, 'clock' | 'config' | 'log' | 'network'>,
    private readonly owner: LinkOwner,
  ) {}

  get count(): number {
    return this.all.size;
  }

  /** What is waiting to leave, or to be completed. */
  get sizeBytes(): number {
    let sizeBytes = 0;
    for (const { body } of new Set([...this.outbox.values()].flat())) sizeBytes += packetBytesOf(body);
    for (const { connection } of this.all) sizeBytes += connection.backlogBytes + connection.partialBytes;
    return sizeBytes;
  }

  dial(node: ClusterNode): void {
    const { ip, busPort } = node.address;
    node.outbound = this.create(node, (listener) => this.environment.network.connect(ip, busPort, listener));
  }

  /** Takes on a connection that another node has opened. */
  accept(adopt: (listener: ConnectionListener) => Connection): void {
    this.create(undefined, adopt);
  }

  /** Notes whose an inbound link is. It replaces that node's earlier one, which may be dead without a sign. */
  bind(link: Link, node: ClusterNode): void {
    this.close(node.inbound);
    node.inbound = link;
    link.node = node;
  }

  close(link: Link | undefined): void {
    if (!link || !this.all.delete(link)) return;
    this.used.delete(link);
    this.outbox.delete(link);
    link.connection.close();
    if (link.node) link.node[link.isInbound ? 'inbound' : 'outbound'] = undefined;
  }

  send(link: Link | undefined, body: Body): void {
    if (link && this.all.has(link)) this.enqueue(body, [link]);
  }

  /** Those of the nodes that have no link miss it. */
  broadcast(nodes: readonly ClusterNode[], body: Body): void {
    const links = nodes.flatMap((node) => (node.outbound && !node.has(NodeFlag.Handshake) ? node.outbound : []));
    if (links.length > 0) this.enqueue(body, links);
  }

  flush(): void {
    if (this.outbox.size === 0) return;
    for (const [link, messages] of this.outbox) {
      link.connection.send(messages);
      this.used.add(link);
    }
    this.outbox.clear();
  }

  closeOverflowing(): void {
    const { config, log } = this.environment;
    const limitBytes = config.get('cluster-link-sendbuf-limit') || Number.POSITIVE_INFINITY;
    for (const link of this.used) {
      const { backlogBytes } = link.connection;
      if (backlogBytes === 0) this.used.delete(link);
      if (backlogBytes <= (link.isInbound ? Math.min(limitBytes, MAX_INBOUND_BACKLOG_BYTES) : limitBytes)) continue;
      const peer = `${link.isInbound ? 'from' : 'to'} ${link.node ?? 'an unknown node'}`;
      log.warning(`Closing the cluster link ${peer}: ${backlogBytes} bytes are waiting to be sent on it.`);
      this.close(link);
      this.overflowCount++;
    }
  }

  private enqueue(body: Body, links: readonly Link[]): void {
    const message = { header: this.owner.header(), body };
    for (const link of links) {
      const waiting = this.outbox.get(link);
      if (waiting) waiting.push(message);
      else this.outbox.set(link, [message]);
    }
    this.sentCounts.set(body.type, (this.sentCounts.get(body.type) ?? 0) + links.length);
  }

  private receive(link: Link, message: Message): void {
    const { type } = message.body;
    this.receivedCounts.set(type, (this.receivedCounts.get(type) ?? 0) + 1);
    if (type !== this.droppedType && this.droppedType !== ALL_TYPES) this.owner.received(link, message);
    else if (this.closesOnDrop) this.close(link);
  }

  private create(node: ClusterNode | undefined, connect: (listener: ConnectionListener) => Connection): Link {
    const connection = connect({
      opened: () => {
        link.isOpen = true;
        if (node) this.owner.opened(node);
      },
      received: (message) => this.receive(link, message),
      closed: () => this.close(link),
    });
    const link: Link = { connection, node, isInbound: !node, isOpen: !node, createdMs: this.environment.clock.nowMs };
    this.all.add(link);
    return link;
  }
}
