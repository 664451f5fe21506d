import type { Slice } from '../../bytes/slice.ts';
import type { Client } from '../clients/client.ts';
import { SteadyMap } from '../common/steady-map.ts';
import type { KeyspaceContext } from '../keyspace/context.ts';
import { NameTable, nameCostOf } from '../structures/name-table.ts';

/** What a client's own table takes on the heap. */
const SUBSCRIBER_BYTES = 640;

interface Subscriber {
  readonly client: Client;
  readonly names: NameTable;
}

/** Who is subscribed to what, for one kind of subscription. */
export class Subscriptions {
  /** The ids of each name's subscribers. Only this class changes it. */
  readonly names: NameTable;
  private readonly byId = new SteadyMap<number, Subscriber>();

  constructor(private readonly context: KeyspaceContext) {
    this.names = new NameTable(context.store);
    context.sideTables.push(() => [this.names, ...Array.from(this.byId.values(), ({ names }) => names)]);
  }

  countOf(client: Client): number {
    return this.byId.get(client.id)?.names.size ?? 0;
  }

  /** Copies of the names that a client is subscribed to, or of those among them that pass a test. */
  namesOf(client: Client, test: (name: Slice) => boolean = () => true): Slice[] {
    return this.byId.get(client.id)?.names.select(test) ?? [];
  }

  subscribersOf(name: Slice): Client[] {
    return this.names.idsOf(name).map((id) => (this.byId.get(id) as Subscriber).client);
  }

  add(client: Client, name: Slice): void {
    const { id } = client;
    const known = this.byId.get(id);
    const subscriber = known ?? { client, names: new NameTable(this.context.store) };
    if (!subscriber.names.add(name, id)) return;
    if (!known) {
      this.byId.set(id, subscriber);
      client.stateBytes += SUBSCRIBER_BYTES;
    }
    client.nameBytes += nameCostOf(name);
    this.names.add(name, id);
  }

  remove(client: Client, name: Slice): void {
    const subscriber = this.byId.get(client.id);
    if (!subscriber?.names.delete(name)) return;
    this.unlist(client, name);
    if (subscriber.names.size === 0) this.removeAll(client);
  }

  removeAll(client: Client): void {
    const subscriber = this.byId.get(client.id);
    if (!subscriber) return;
    subscriber.names.forEach((name) => {
      this.unlist(client, name);
    });
    subscriber.names.release(Number.POSITIVE_INFINITY);
    this.byId.delete(client.id);
    client.stateBytes -= SUBSCRIBER_BYTES;
  }

  private unlist(client: Client, name: Slice): void {
    this.names.remove(name, client.id);
    client.nameBytes -= nameCostOf(name);
  }
}
