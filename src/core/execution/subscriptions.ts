import { Slice } from '../../bytes/slice.ts';
import type { Client } from '../clients/client.ts';

const SUBSCRIPTION_OVERHEAD_BYTES = 320;
const NONE: ReadonlySet<string> = new Set();

/** Who is subscribed to what, for one kind of subscription. Names are latin1. */
export class Subscriptions {
  readonly byName = new Map<string, Set<Client>>();
  private readonly byClient = new Map<Client, Set<string>>();

  /** In the order of subscribing. */
  namesOf(client: Client): ReadonlySet<string> {
    return this.byClient.get(client) ?? NONE;
  }

  add(client: Client, name: string): void {
    if (this.namesOf(client).has(name)) return;
    this.byClient.set(client, (this.byClient.get(client) ?? new Set<string>()).add(name));
    this.byName.set(name, (this.byName.get(name) ?? new Set<Client>()).add(client));
    client.stateBytes += SUBSCRIPTION_OVERHEAD_BYTES + name.length;
  }

  remove(client: Client, name: string): void {
    if (!removeFrom(this.byClient, client, name)) return;
    removeFrom(this.byName, name, client);
    client.stateBytes -= SUBSCRIPTION_OVERHEAD_BYTES + name.length;
  }
}

/** Also keeps each name as bytes, since every message is matched against every pattern. */
export class PatternSubscriptions extends Subscriptions {
  readonly patterns = new Map<string, Slice>();

  override add(client: Client, name: string): void {
    super.add(client, name);
    if (!this.patterns.has(name)) this.patterns.set(name, Slice.of(name));
  }

  override remove(client: Client, name: string): void {
    super.remove(client, name);
    if (!this.byName.has(name)) this.patterns.delete(name);
  }
}

/** Drops a set that this leaves empty. Returns whether the member was there. */
function removeFrom<Key, Member>(sets: Map<Key, Set<Member>>, key: Key, member: Member): boolean {
  const set = sets.get(key);
  if (!set?.delete(member)) return false;
  if (set.size === 0) sets.delete(key);
  return true;
}
