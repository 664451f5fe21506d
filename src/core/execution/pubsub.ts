import { matchesGlob } from '../../bytes/glob.ts';
import type { Slice } from '../../bytes/slice.ts';
import { type Client, ClientFlag } from '../clients/client.ts';
import type { Clients } from '../clients/clients.ts';
import { CommandError } from '../command/errors.ts';
import { Hook } from '../common/hook.ts';
import type { KeyspaceContext } from '../keyspace/context.ts';
import { type Gate, type Gates, Stage } from './gates.ts';
import type { Push, Pushes } from './pushes.ts';
import { Subscriptions } from './subscriptions.ts';

export type SubscriptionKind = 'channel' | 'pattern' | 'shard';
export const SUBSCRIPTION_KINDS: readonly SubscriptionKind[] = ['channel', 'pattern', 'shard'];

/** What the names of a kind's commands and confirmations start with. */
export const KIND_LETTERS = { channel: '', pattern: 'p', shard: 's' };

const CONFIRMATIONS = {
  subscribe: { channel: 'subscribe', pattern: 'psubscribe', shard: 'ssubscribe' },
  unsubscribe: { channel: 'unsubscribe', pattern: 'punsubscribe', shard: 'sunsubscribe' },
};

const ALLOWED_WHILE_SUBSCRIBED = new Set([
  ...Object.values(CONFIRMATIONS).flatMap(Object.values),
  'ping',
  'quit',
  'reset',
]);

/** In RESP2, a reply could not be told from a message. */
const restrictSubscribers: Gate = (client, { name }) => {
  if (!(client.flags & ClientFlag.Subscriber) || client.protocol === 3) return undefined;
  if (ALLOWED_WHILE_SUBSCRIBED.has(name)) return undefined;
  return new CommandError(
    `ERR Can't execute '${name}': only (P|S)SUBSCRIBE / (P|S)UNSUBSCRIBE / PING / QUIT / RESET are allowed in this context`,
  );
};

/** The subscriptions of this server's clients, and the delivery of messages to them. */
export class PubSub {
  readonly subscriptions: Readonly<Record<SubscriptionKind, Subscriptions>>;
  /** A client has published, to a shard channel or not. A listener takes that to other servers, in place of replication. */
  readonly published = new Hook<Slice, Slice, boolean>();
  subscriberCount = 0;

  constructor(
    clients: Clients,
    private readonly pushes: Pushes,
    private readonly gates: Gates,
    context: KeyspaceContext,
  ) {
    const create = () => new Subscriptions(context);
    this.subscriptions = { channel: create(), pattern: create(), shard: create() };
    for (const hook of [clients.closed, clients.reset]) hook.add((client) => this.forget(client));
  }

  /** Delivers to this server's subscribers alone, and counts them. */
  publish(channel: Slice, message: Slice, isShard = false): number {
    if (this.subscriberCount === 0) return 0;
    const { channel: channels, pattern: patterns, shard } = this.subscriptions;
    if (isShard) return this.deliver(shard.subscribersOf(channel), 'smessage', [channel, message]);
    let count = this.deliver(channels.subscribersOf(channel), 'message', [channel, message]);
    if (patterns.names.size === 0) return count;
    // Delivering can close a client, and so change the table.
    for (const pattern of patterns.names.select((name) => matchesGlob(name, channel))) {
      count += this.deliver(patterns.subscribersOf(pattern), 'pmessage', [pattern, channel, message]);
    }
    return count;
  }

  subscribe(client: Client, kind: SubscriptionKind, name: Slice): void {
    if (client.isClosed) return;
    this.subscriptions[kind].add(client, name);
    this.mark(client);
    this.confirmation(client, kind, 'subscribe', name)(client.output);
  }

  /** A null name only confirms that there was nothing to end. */
  unsubscribe(client: Client, kind: SubscriptionKind, name: Slice | null): void {
    if (name !== null) this.remove(client, kind, name);
    this.confirmation(client, kind, 'unsubscribe', name)(client.output);
  }

  /** Ends every subscription to a shard channel, as when its slot has moved away, and tells the subscribers. */
  closeShardChannel(name: Slice): void {
    for (const client of this.subscriptions.shard.subscribersOf(name)) {
      this.remove(client, 'shard', name);
      this.pushes.send(client, this.confirmation(client, 'shard', 'unsubscribe', name));
    }
  }

  private deliver(subscribers: readonly Client[], type: string, parts: readonly Slice[]): number {
    if (subscribers.length === 0) return 0;
    this.pushes.broadcast(subscribers, (reply) => {
      reply.push(1 + parts.length);
      reply.text(type);
      for (const part of parts) reply.bulk(part);
    });
    return subscribers.length;
  }

  private confirmation(
    client: Client,
    kind: SubscriptionKind,
    verb: keyof typeof CONFIRMATIONS,
    name: Slice | null,
  ): Push {
    const count = (of: SubscriptionKind): number => this.subscriptions[of].countOf(client);
    return (reply) => {
      reply.push(3);
      reply.text(CONFIRMATIONS[verb][kind]);
      reply.bulkOrNull(name ?? undefined);
      reply.integer(kind === 'shard' ? count('shard') : count('channel') + count('pattern'));
    };
  }

  private remove(client: Client, kind: SubscriptionKind, name: Slice): void {
    this.subscriptions[kind].remove(client, name);
    this.mark(client);
  }

  private forget(client: Client): void {
    for (const kind of SUBSCRIPTION_KINDS) this.subscriptions[kind].removeAll(client);
    this.mark(client);
  }

  private mark(client: Client): void {
    const isSubscriber = SUBSCRIPTION_KINDS.some((kind) => this.subscriptions[kind].countOf(client) > 0);
    if (isSubscriber === Boolean(client.flags & ClientFlag.Subscriber)) return;
    client.flags ^= ClientFlag.Subscriber;
    this.subscriberCount += isSubscriber ? 1 : -1;
    this.gates.set(Stage.Subscriber, this.subscriberCount > 0 ? restrictSubscribers : undefined);
  }
}
