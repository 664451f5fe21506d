/**
 * Client-side caching: telling clients when a key that they may have cached has changed.
 *
 * By default the server remembers who has read each key, tells them of its first change, and forgets it. In broadcast
 * mode it remembers only prefixes, and at the end of each batch tells their followers of every key that changed.
 * What is too long or too much to remember is covered by telling everyone that all keys have changed.
 */

import { MAX_TEXT_BYTES, type Slice } from '../bytes/slice.ts';
import type { Setting } from '../config/config.ts';
import { type Client, ClientFlag } from '../core/clients/client.ts';
import type { Args } from '../core/command/args.ts';
import { type Command, Flag } from '../core/command/command.ts';
import type { ReplyValue } from '../core/command/reply.ts';
import { SteadyMap } from '../core/common/steady-map.ts';
import type { Core } from '../core/core.ts';
import type { Database } from '../core/keyspace/database.ts';
import { OutOfMemory } from '../core/memory/ref.ts';
import { NameTable } from '../core/structures/name-table.ts';

const REDIRECT_CHANNEL = '__redis__:invalidate';
const PREFIX_OVERHEAD_BYTES = 480;
/** How many changed keys a prefix gathers in one batch. It is well within what a Map can hold. */
const MAX_BROADCAST_KEYS = 8_000_000;

export type TrackingMode = 'default' | 'bcast' | 'optin' | 'optout';

export interface TrackingOptions {
  readonly mode: TrackingMode;
  /** The client that is told instead, or 0. */
  readonly redirectId: number;
  /** It is not told of its own changes. */
  readonly skipsOwn: boolean;
}

export interface Tracker extends TrackingOptions {
  readonly prefixes: Set<string>;
  /** CLIENT CACHING has made an exception for the next command. */
  hasException: boolean;
  isRedirectBroken: boolean;
}

interface Broadcast {
  readonly prefix: string;
  readonly followers: Set<Client>;
  /** The keys that have changed in this batch, and who changed each last. */
  readonly changes: Map<string, Client | undefined>;
}

type TrackingParts = Pick<Core, 'clients' | 'config' | 'executor' | 'keyspace' | 'loop' | 'pushes' | 'store'>;

export class Tracking {
  readonly trackers = new SteadyMap<Client, Tracker>();
  readonly broadcasts = new SteadyMap<string, Broadcast>();
  /** The ids of the clients that may have cached each key. It knows nothing of databases, and neither do the caches. */
  table: NameTable;
  /** The broadcasts that have changes to tell of. */
  private readonly due: Broadcast[] = [];
  private readonly maxKeys: Setting<number>;
  /** The next change is an expiry or an eviction, and so is no client's own. */
  private isDropping = false;

  constructor(private readonly parts: TrackingParts) {
    this.table = new NameTable(parts.store);
    parts.keyspace.context.sideTables.push(() => [{ compact: (cursor, move) => this.table.compact(cursor, move) }]);
    this.maxKeys = parts.config.setting('tracking-table-max-keys');
    for (const hook of [parts.clients.closed, parts.clients.reset]) hook.add((client) => this.disable(client));
  }

  /** The client keeps the prefixes that it already has. */
  enable(client: Client, options: TrackingOptions, added: readonly string[]): void {
    if (client.isClosed) return;
    const { prefixes = new Set<string>(), hasException = false } = this.trackers.get(client) ?? {};
    this.trackers.set(client, { ...options, prefixes, hasException, isRedirectBroken: false });
    client.flags |= ClientFlag.Tracking;
    for (const prefix of added.filter((candidate) => !prefixes.has(candidate))) {
      const broadcast = this.broadcasts.get(prefix) ?? { prefix, followers: new Set(), changes: new Map() };
      broadcast.followers.add(client);
      this.broadcasts.set(prefix, broadcast);
      prefixes.add(prefix);
      client.stateBytes += PREFIX_OVERHEAD_BYTES + prefix.length;
    }
    this.listen(true);
  }

  disable(client: Client): void {
    const tracker = this.trackers.get(client);
    if (!tracker) return;
    for (const prefix of tracker.prefixes) {
      const followers = this.broadcasts.get(prefix)?.followers;
      followers?.delete(client);
      if (followers?.size === 0) this.broadcasts.delete(prefix);
      client.stateBytes -= PREFIX_OVERHEAD_BYTES + prefix.length;
    }
    this.trackers.delete(client);
    client.flags &= ~ClientFlag.Tracking;
    if (this.trackers.size === 0) this.listen(false);
  }

  private listen(isOn: boolean): void {
    const { executor, keyspace, loop } = this.parts;
    const { hooks } = keyspace.context;
    executor.afterCommand.toggle(this.remember, isOn);
    executor.afterUnit.toggle(this.trim, isOn);
    hooks.dropped.toggle(this.noteDrop, isOn);
    hooks.changed.toggle(this.invalidate, isOn);
    hooks.flushed.toggle(this.invalidateAll, isOn);
    loop.beforePublish.toggle(this.sendBroadcasts, isOn);
    if (isOn) return;
    this.forgetReads();
    this.due.length = 0;
    this.isDropping = false;
  }

  private readonly remember = (client: Client, command: Command, args: Args): void => {
    const reader = client.flags & ClientFlag.Script ? this.parts.executor.currentClient : client;
    const tracker = reader && this.trackers.get(reader);
    if (!reader || !tracker || tracker.mode === 'bcast') return;
    const isCached = tracker.hasException === (tracker.mode === 'optin') || tracker.mode === 'default';
    // Of a script, only the keys that its commands read count, and not those that it declares.
    if (isCached && command.flags & Flag.Readonly && command.group !== 'scripting') {
      for (const { index } of command.findKeys(args) ?? []) this.noteRead(args.bytes(index), reader);
    }
    if (client === reader && !client.transaction && command.container?.name !== 'client') tracker.hasException = false;
  };

  private noteRead(key: Slice, reader: Client): void {
    try {
      if (key.length <= MAX_TEXT_BYTES) this.table.add(key, reader.id);
    } catch (error) {
      if (!(error instanceof OutOfMemory)) throw error;
      this.invalidateAll();
    }
  }

  private forgetReads(): void {
    const { keyspace, store } = this.parts;
    keyspace.context.reclaimer.add(this.table);
    this.table = new NameTable(store);
  }

  /** A key that the table has no room for is treated as changed. */
  private readonly trim = (): void => {
    const maxKeys = this.maxKeys.value;
    while (maxKeys > 0 && this.table.size > maxKeys) this.tellReaders(this.table.randomName(), undefined);
  };

  private readonly noteDrop = (): void => {
    this.isDropping = true;
  };

  private readonly invalidate = (_: Database, key: Slice): void => {
    const author = this.isDropping ? undefined : this.parts.executor.currentClient;
    this.isDropping = false;
    if (key.length > MAX_TEXT_BYTES) {
      this.invalidateAll();
      return;
    }
    if (this.table.has(key)) this.tellReaders(key, author);
    if (this.broadcasts.size > 0) this.noteChange(key.toString(), author);
  };

  private noteChange(name: string, author: Client | undefined): void {
    for (const broadcast of this.broadcasts.values()) {
      const { prefix, changes } = broadcast;
      if (!name.startsWith(prefix)) continue;
      if (changes.size === 0) this.due.push(broadcast);
      if (changes.set(name, author).size < MAX_BROADCAST_KEYS) continue;
      changes.clear();
      this.invalidateAll();
    }
  }

  private readonly invalidateAll = (): void => {
    this.forgetReads();
    for (const [client, tracker] of this.trackers) this.tell(client, tracker, null);
  };

  private readonly sendBroadcasts = (): void => {
    if (this.due.length === 0) return;
    for (const { followers, changes } of this.due.splice(0)) {
      const names = [...changes.keys()].sort();
      for (const client of followers) {
        const tracker = this.trackers.get(client) as Tracker;
        const told = tracker.skipsOwn ? names.filter((name) => changes.get(name) !== client) : names;
        if (told.length > 0) this.tell(client, tracker, told);
      }
      changes.clear();
    }
  };

  private tellReaders(key: Slice, author: Client | undefined): void {
    const ids = this.table.idsOf(key);
    this.table.delete(key);
    for (const id of ids) {
      const client = this.parts.clients.byId.get(id);
      const tracker = client && this.trackers.get(client);
      if (!client || !tracker || tracker.mode === 'bcast' || (tracker.skipsOwn && client === author)) continue;
      this.tell(client, tracker, [key]);
    }
  }

  /** Null stands for all keys. RESP2 has no pushes, so there only a subscriber can be told. */
  private tell(client: Client, tracker: Tracker, names: readonly (Slice | string)[] | null): void {
    const { redirectId } = tracker;
    const target = redirectId === 0 ? client : this.parts.clients.byId.get(redirectId);
    if (target === undefined) {
      tracker.isRedirectBroken = true;
      if (client.protocol === 3) this.push(client, ['tracking-redir-broken', redirectId]);
    } else if (target.protocol === 3) {
      this.push(target, ['invalidate', names]);
    } else if (redirectId !== 0 && target.flags & ClientFlag.Subscriber) {
      this.push(target, ['message', REDIRECT_CHANNEL, names]);
    }
  }

  private push(client: Client, elements: readonly ReplyValue[]): void {
    this.parts.pushes.send(client, (reply) => {
      reply.push(elements.length);
      for (const element of elements) reply.value(element);
    });
  }
}
