import { type Client, ClientFlag, Hold } from '../clients/client.ts';
import type { Clients } from '../clients/clients.ts';
import { Flag } from '../command/command.ts';
import type { KeyspaceContext } from '../keyspace/context.ts';
import { ExpiryFactor } from '../keyspace/context.ts';
import type { Executor } from './executor.ts';
import { type Gate, Stage, Verdict } from './gates.ts';

export type PauseReason = 'client_command' | 'failover' | 'shutdown' | 'slot_handoff';
/** A pause of writes also stops whatever else would reach replicas. */
export type PauseScope = 'write' | 'all';

interface PauseEntry {
  readonly scope: PauseScope;
  readonly deadlineMs: number;
  cancelTimer(): void;
}

/**
 * Puts clients' commands off, so that the data and the replication offset stand still. While it is on, keys whose time
 * is up are hidden rather than deleted, and nothing may be evicted. Each reason has a pause of its own.
 */
export class Pause {
  /** The clients whose next command is waiting for the end. */
  readonly postponed = new Set<Client>();
  private readonly entries = new Map<PauseReason, PauseEntry>();
  private stopsAll = false;

  constructor(
    private readonly clients: Clients,
    private readonly executor: Executor,
    private readonly context: KeyspaceContext,
  ) {
    clients.closed.add((client) => this.postponed.delete(client));
  }

  get isOn(): boolean {
    return this.entries.size > 0;
  }

  /** A second pause for the same reason keeps the wider scope and the later deadline. */
  begin(reason: PauseReason, scope: PauseScope, untilMs = Number.POSITIVE_INFINITY): void {
    const earlier = this.entries.get(reason);
    earlier?.cancelTimer();
    const deadlineMs = Math.max(untilMs, earlier?.deadlineMs ?? 0);
    const cancelTimer = this.context.clock.at(deadlineMs, () => this.end(reason));
    this.entries.set(reason, { scope: earlier?.scope === 'all' ? 'all' : scope, deadlineMs, cancelTimer });
    this.apply();
  }

  end(reason: PauseReason): void {
    this.entries.get(reason)?.cancelTimer();
    if (!this.entries.delete(reason)) return;
    this.apply();
    // Those that another pause still covers are put off again.
    const waiting = [...this.postponed];
    this.postponed.clear();
    for (const client of waiting) {
      client.lastActiveMs = this.context.clock.nowMs;
      this.clients.release(client, Hold.Postponed);
    }
  }

  private apply(): void {
    const { context, isOn } = this;
    this.stopsAll = [...this.entries.values()].some(({ scope }) => scope === 'all');
    this.executor.gates.set(Stage.Pause, isOn ? this.gate : undefined);
    context.setExpiryFactor(ExpiryFactor.Paused, isOn);
  }

  private readonly gate: Gate = (client, command, args) => {
    if (client.flags & (ClientFlag.Replica | ClientFlag.Loader)) return undefined;
    if (!this.stopsAll && !(client.flagsOf(command, args) & (Flag.Write | Flag.MayReplicate))) return undefined;
    this.postponed.add(client);
    this.clients.hold(client, Hold.Postponed);
    return Verdict.Postponed;
  };
}
