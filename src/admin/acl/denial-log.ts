import { type Client, ClientFlag } from '../../core/clients/client.ts';
import type { Args } from '../../core/command/args.ts';
import type { ReplyValue } from '../../core/command/reply.ts';
import type { Core } from '../../core/core.ts';

/** Each reason, and its counter in INFO. */
const COUNTERS = {
  auth: 'acl_access_denied_auth',
  command: 'acl_access_denied_cmd',
  key: 'acl_access_denied_key',
  channel: 'acl_access_denied_channel',
  'tls-cert': 'acl_access_denied_tls_cert',
};

/** A denial is counted into an entry like it, if that is among the latest few and not too old. */
const MERGE_DEPTH = 10;
const MERGE_WINDOW_MS = 60_000;
/** How much of a key, channel or user name an entry keeps. */
export const MAX_LOGGED_BYTES = 4096;

export interface Incident {
  readonly reason: keyof typeof COUNTERS;
  readonly object: string;
  readonly username: string;
}

interface Entry extends Incident {
  readonly id: number;
  readonly context: string;
  readonly createdMs: number;
  readonly updatedMs: number;
  readonly count: number;
  readonly clientInfo: string;
}

function contextOf(client: Client): string {
  if (client.flags & ClientFlag.Script) return 'lua';
  return client.transaction ? 'multi' : 'toplevel';
}

/** What ACL LOG shows, and INFO counts. */
export class DenialLog {
  /** The latest is last. */
  private entries: Entry[] = [];
  private readonly counts = new Map<string, number>();
  private nextId = 0;

  constructor(private readonly parts: Pick<Core, 'clients' | 'clock' | 'config' | 'executor' | 'info'>) {
    const { config, info } = parts;
    for (const [reason, field] of Object.entries(COUNTERS)) {
      info.addField('stats', field, () => this.counts.get(reason) ?? 0);
    }
    info.reset.add(() => this.counts.clear());
    config.onChange(['acllog-max-len'], () => this.trim());
  }

  add(client: Client, { reason, object, username }: Incident, args?: Args): void {
    const { clients, clock, executor } = this.parts;
    this.counts.set(reason, (this.counts.get(reason) ?? 0) + 1);
    const caller = client.flags & ClientFlag.Script ? (executor.currentClient ?? client) : client;
    const latest = {
      reason,
      object,
      // A copy, since a slice of a string keeps all of it alive.
      username: Buffer.from(username.slice(0, MAX_LOGGED_BYTES), 'latin1').toString('latin1'),
      context: contextOf(client),
      updatedMs: clock.nowMs,
      clientInfo: clients.description.ask(caller, args),
    };
    const { id, createdMs, count } = this.takeLike(latest) ?? { id: this.nextId++, createdMs: clock.nowMs, count: 0 };
    this.entries.push({ ...latest, id, createdMs, count: count + 1 });
    this.trim();
  }

  clear(): void {
    this.entries = [];
  }

  /** The latest entries, newest first. */
  describe(count: number): ReplyValue {
    const { nowMs } = this.parts.clock;
    const latest = this.entries.slice(Math.max(this.entries.length - count, 0)).reverse();
    return latest.map((entry) => ({
      count: entry.count,
      reason: entry.reason,
      context: entry.context,
      object: entry.object,
      username: entry.username,
      'age-seconds': (reply) => reply.double((nowMs - entry.updatedMs) / 1000),
      'client-info': entry.clientInfo,
      'entry-id': entry.id,
      'timestamp-created': entry.createdMs,
      'timestamp-last-updated': entry.updatedMs,
    }));
  }

  private takeLike(latest: Omit<Entry, 'id' | 'createdMs' | 'count'>): Entry | undefined {
    const isLike = (entry: Entry): boolean =>
      latest.updatedMs - entry.updatedMs <= MERGE_WINDOW_MS &&
      (['reason', 'context', 'object', 'username'] as const).every((field) => entry[field] === latest[field]);
    const like = this.entries.slice(-MERGE_DEPTH).findLast(isLike);
    if (like) this.entries.splice(this.entries.lastIndexOf(like), 1);
    return like;
  }

  private trim(): void {
    this.entries.splice(0, this.entries.length - this.parts.config.get('acllog-max-len'));
  }
}
