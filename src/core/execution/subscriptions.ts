import { Slice } from '../../bytes/slice.ts';
import type { Client } from '../clients/client.ts';
import { SteadyMap } from '../common/steady-map.ts';
import type { KeyspaceContext } from '../keyspace/context.ts';
import { NameTable, nameCostOf } from '../structures/name-table.ts';

/** What a subscriber takes on the heap, with a table of its own. */
const SUBSCRIBER_BYTES = 640;
const MAX_FIRST_NAME_BYTES = 128;

interface Subscriber {
  readonly client: Client;
  /** In latin1. Most clients have one subscription at a time, and then need no table. */
  firstName: string | undefined;
  otherNames: NameTable | undefined;
}

/** Who is subscribed to what, for one kind of subscription. */
export class Subscriptions {
  /** The ids of each name's subscribers. Only this class changes it. */
  readonly names: NameTable;
  private readonly byId = new SteadyMap<number, Subscriber>();

  constructor(private readonly context: KeyspaceContext) {
    this.names = new NameTable(context.store);
    context.sideTables.push(() => [
      this.names,
      ...Array.from(this.byId.values(), ({ otherNames }) => otherNames ?? []).flat(),
    ]);
  }

  countOf(client: Client): number {
    const subscriber = this.byId.get(client.id);
    if (subscriber === undefined) return 0;
    return Number(subscriber.firstName !== undefined) + (subscriber.otherNames?.size ?? 0);
  }

  /** Copies of the names that a client is subscribed to, or of those among them that pass a test. */
  namesOf(client: Client, test: (name: Slice) => boolean = () => true): Slice[] {
    const { firstName, otherNames } = this.byId.get(client.id) ?? {};
    const first = firstName === undefined ? [] : [Slice.of(firstName)];
    return first.filter(test).concat(otherNames?.select(test) ?? []);
  }

  subscribersOf(name: Slice): Client[] {
    return this.names.idsOf(name).map((id) => (this.byId.get(id) as Subscriber).client);
  }

  add(client: Client, name: Slice): void {
    const { id } = client;
    const known = this.byId.get(id);
    if (known !== undefined && this.names.holds(name, id)) return;
    const subscriber = known ?? this.admit(client);
    if (subscriber.firstName === undefined && name.length <= MAX_FIRST_NAME_BYTES) {
      subscriber.firstName = name.toString();
    } else {
      subscriber.otherNames ??= new NameTable(this.context.store);
      subscriber.otherNames.add(name, id);
    }
    client.nameBytes += nameCostOf(name);
    this.names.add(name, id);
  }

  remove(client: Client, name: Slice): void {
    const subscriber = this.byId.get(client.id);
    if (subscriber === undefined || !this.names.remove(name, client.id)) return;
    client.nameBytes -= nameCostOf(name);
    if (!subscriber.otherNames?.delete(name)) subscriber.firstName = undefined;
    if (subscriber.firstName === undefined && !subscriber.otherNames?.size) this.removeAll(client);
  }

  removeAll(client: Client): void {
    const subscriber = this.byId.get(client.id);
    if (subscriber === undefined) return;
    const { firstName, otherNames } = subscriber;
    if (firstName !== undefined) this.unlist(client, Slice.of(firstName));
    otherNames?.forEach((name) => {
      this.unlist(client, name);
    });
    otherNames?.release(Number.POSITIVE_INFINITY);
    this.byId.delete(client.id);
    client.stateBytes -= SUBSCRIBER_BYTES;
  }

  private admit(client: Client): Subscriber {
    const subscriber = { client, firstName: undefined, otherNames: undefined };
    this.byId.set(client.id, subscriber);
    client.stateBytes += SUBSCRIBER_BYTES;
    return subscriber;
  }

  private unlist(client: Client, name: Slice): void {
    this.names.remove(name, client.id);
    client.nameBytes -= nameCostOf(name);
  }
}
