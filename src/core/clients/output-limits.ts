/**
 * Keeps a client that does not read from taking the server's memory.
 *
 * Its commands stop being run while much of its output is waiting. Its input is still read, so a client that writes a
 * whole pipeline before it reads anything is not deadlocked; if it never reads, `client-query-buffer-limit` ends it.
 * Output that its own commands do not pace (messages, a replication stream, one endless reply) is bounded by
 * `client-output-buffer-limit`, and in any case by MAX_OUTPUT_BYTES.
 */

import type { Config, Setting } from '../../config/config.ts';
import type { OutputClass, OutputLimit } from '../../config/directives/clients.ts';
import { Gauge } from '../../connection/gauges.ts';
import type { Log } from '../../log/log.ts';
import type { Clock } from '../common/clock.ts';
import { Service } from '../common/service.ts';
import { type Client, ClientFlag, Hold } from './client.ts';
import type { Clients } from './clients.ts';

/** A client with this much output in the core waits for the end of the batch. */
const YIELD_BYTES = 1024 * 1024;
/** A client with this much unread output waits until it has read it. */
const PAUSE_BYTES = 64 * 1024 * 1024;
const MAX_OUTPUT_BYTES = 4 * 1024 ** 3;

export function outputClassOf({ flags }: Client): OutputClass {
  if (flags & ClientFlag.Replica) return 'slave';
  return flags & ClientFlag.Subscriber ? 'pubsub' : 'normal';
}

export class OutputLimits {
  disconnectionCount = 0;
  /** What counts against a client's limits. Replication changes this, since a replica's output waits in the backlog. */
  readonly weight = new Service((client: Client): number => client.outputBytes);
  private readonly limits: Setting<Readonly<Record<OutputClass, OutputLimit>>>;
  /** Below this, there is nothing to decide about any client. */
  private alarmBytes = 0;
  private readonly paced = new Set<Client>();
  private readonly overSoftLimitSinceMs = new Map<Client, number>();

  constructor(
    config: Config,
    private readonly clients: Clients,
    private readonly clock: Clock,
    private readonly log: Log,
  ) {
    this.limits = config.setting('client-output-buffer-limit');
    config.follow(['client-output-buffer-limit'], () => {
      const sizes = Object.values(this.limits.value).flatMap(({ hardBytes, softBytes }) => [hardBytes, softBytes]);
      this.alarmBytes = Math.min(YIELD_BYTES, ...sizes.filter((sizeBytes) => sizeBytes > 0));
    });
    clients.closed.add((client) => {
      this.paced.delete(client);
      this.overSoftLimitSinceMs.delete(client);
    });
  }

  /** After one of the client's own commands. */
  pace(client: Client): void {
    if (client.outputBytes < this.alarmBytes) return;
    this.enforce(client);
    if (client.isClosed || !mustWait(client)) return;
    this.clients.hold(client, Hold.Output);
    this.paced.add(client);
  }

  /** After anything else has been sent to the client. It may be closed by this. */
  enforce(client: Client, withheldBytes = 0): void {
    const outputBytes = this.weight.ask(client) + withheldBytes;
    if (outputBytes < this.alarmBytes || client.isClosed) return;
    const { hardBytes, softBytes, softSeconds } = this.limits.value[outputClassOf(client)];
    if (outputBytes >= (hardBytes || MAX_OUTPUT_BYTES)) {
      this.cutOff(client);
    } else if (softBytes > 0 && outputBytes >= softBytes) {
      const sinceMs = this.overSoftLimitSinceMs.get(client) ?? this.clock.nowMs;
      this.overSoftLimitSinceMs.set(client, sinceMs);
      if (Math.floor((this.clock.nowMs - sinceMs) / 1000) > softSeconds) this.cutOff(client);
    }
  }

  /** Lets clients go on whose output has shrunk. */
  releasePaced(): void {
    if (this.paced.size === 0) return;
    for (const client of this.paced) {
      if (mustWait(client)) continue;
      this.paced.delete(client);
      this.clients.release(client, Hold.Output);
    }
  }

  /** Run periodically: a backlog can pass a limit, or fall below one, when nothing is being sent. */
  review(): void {
    for (const client of this.overSoftLimitSinceMs.keys()) {
      const { softBytes } = this.limits.value[outputClassOf(client)];
      if (softBytes === 0 || this.weight.ask(client) < softBytes) this.overSoftLimitSinceMs.delete(client);
    }
    for (const client of this.clients.byId.values()) this.enforce(client);
    this.releasePaced();
  }

  private cutOff(client: Client): void {
    this.log.warning(
      `Client id=${client.id} addr=${client.address} omem=${this.weight.ask(client)} closed for overcoming of output buffer limits.`,
    );
    this.disconnectionCount++;
    this.clients.abort(client);
  }
}

function mustWait(client: Client): boolean {
  // A replica's acknowledgements must be read however far behind it is.
  if (client.flags & ClientFlag.Replica) return false;
  return client.unpublishedBytes >= YIELD_BYTES || client.gauge(Gauge.BacklogBytes) >= PAUSE_BYTES;
}
