/**
 * `maxmemory-clients`: when all connections together hold too much memory, the largest are closed.
 *
 * Their buffers grow on other threads, with no word to the core, so there is no running total. It is added up before
 * a command if enough time has passed to make that cheap, which for a few clients is nearly always, and at each tick.
 */

import { type Client, ClientFlag } from '../../core/clients/client.ts';
import { argumentBytesOf } from '../../core/clients/transaction.ts';
import type { Core } from '../../core/core.ts';
import { type Gate, Stage, Verdict } from '../../core/execution/gates.ts';

/** A smaller limit would lock out whoever came to raise it. */
const MIN_LIMIT_BYTES = 128 * 1024;
/** Each client adds this to the time between two sums, which keeps their cost to a few percent. */
const INTERVAL_PER_CLIENT_MS = 0.002;

export class ClientEviction {
  evictedCount = 0;
  private limitBytes = 0;
  private nextReviewMs = 0;

  constructor(private readonly parts: Pick<Core, 'clients' | 'clock' | 'config' | 'cron' | 'executor' | 'log'>) {
    const { config, cron, executor } = parts;
    config.follow(['maxmemory-clients', 'maxmemory'], () => {
      const { amount, isPercentage } = config.get('maxmemory-clients');
      const bytes = isPercentage ? Math.floor((config.get('maxmemory') * amount) / 100) : amount;
      this.limitBytes = bytes === 0 ? 0 : Math.max(bytes, MIN_LIMIT_BYTES);
      this.nextReviewMs = 0;
      executor.gates.set(Stage.ClientMemory, bytes === 0 ? undefined : this.gate);
    });
    cron.eachTick(() => {
      if (this.limitBytes > 0) this.review(undefined, 0);
    });
  }

  private readonly gate: Gate = (client, _, args) => {
    const argumentBytes = argumentBytesOf(args);
    const isDue = this.parts.clock.elapsedMs >= this.nextReviewMs;
    if (isDue || client.memoryBytes + argumentBytes > this.limitBytes) this.review(client, argumentBytes);
    return client.isClosed ? Verdict.Taken : undefined;
  };

  /** `sender` also holds the arguments of the command that it has just sent. */
  private review(sender: Client | undefined, argumentBytes: number): void {
    const { clients, clock, log } = this.parts;
    const sizeOf = (client: Client): number => client.memoryBytes + (client === sender ? argumentBytes : 0);
    this.nextReviewMs = clock.elapsedMs + clients.byId.size * INTERVAL_PER_CLIENT_MS;
    let excessBytes = -this.limitBytes;
    for (const client of clients.byId.values()) if (isCounted(client)) excessBytes += sizeOf(client);
    if (excessBytes <= 0) return;
    const candidates = [...clients.byId.values()]
      .filter((client) => isCounted(client) && !(client.flags & ClientFlag.NoEvict))
      .map((client) => ({ client, sizeBytes: sizeOf(client) }))
      .sort((first, second) => second.sizeBytes - first.sizeBytes);
    for (const { client, sizeBytes } of candidates) {
      if (excessBytes <= 0) break;
      log.notice(
        `Evicting client: id=${client.id} addr=${client.address} name=${log.userData(client.name)} tot-mem=${sizeBytes}`,
      );
      clients.abort(client);
      excessBytes -= sizeBytes;
      this.evictedCount++;
    }
  }
}

function isCounted({ flags }: Client): boolean {
  return (flags & (ClientFlag.Replica | ClientFlag.Master)) === 0;
}
