import { type Client, Hold } from '../../core/clients/client.ts';
import { Flag } from '../../core/command/command.ts';
import type { Core } from '../../core/core.ts';
import { type Gate, Stage, Verdict } from '../../core/execution/gates.ts';

export type HoldReason = 'slow writer' | 'first base';

/** Makes the clients that write wait for a snapshot. Each reason is set and lifted on its own. */
export class WriteHold {
  private readonly reasons = new Set<HoldReason>();
  private readonly held = new Set<Client>();

  constructor(private readonly parts: Pick<Core, 'clients' | 'executor'>) {
    parts.clients.closed.add((client) => this.held.delete(client));
  }

  set(reason: HoldReason, applies: boolean): void {
    const { executor, clients } = this.parts;
    if (applies) this.reasons.add(reason);
    else this.reasons.delete(reason);
    const isOn = this.reasons.size > 0;
    executor.gates.set(Stage.Snapshot, isOn ? this.gate : undefined);
    if (isOn) return;
    for (const client of this.held) clients.release(client, Hold.Snapshot);
    this.held.clear();
  }

  /** A script that declares no flags may write. A message is replicated too, but changes no data. */
  private readonly gate: Gate = (client, command, args) => {
    const mayWrite = client.flagsOf(command, args) & (Flag.Write | Flag.MayReplicate) && command.group !== 'pubsub';
    if (!client.socket || !mayWrite) return undefined;
    this.held.add(client);
    this.parts.clients.hold(client, Hold.Snapshot);
    return Verdict.Postponed;
  };
}
