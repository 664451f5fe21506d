import { type Client, ClientFlag } from '../clients/client.ts';
import type { Args } from '../command/args.ts';
import type { Command } from '../command/command.ts';
import type { CommandError } from '../command/errors.ts';

/** The checks that a command passes before it runs, in the order in which Redis makes them. */
export enum Stage {
  Authentication,
  NotInTransaction,
  Permissions,
  Cluster,
  ClientMemory,
  Memory,
  Disk,
  Replicas,
  ReadOnly,
  Subscriber,
  Stale,
  Loading,
  Busy,
  Monitor,
  Pause,
  Snapshot,
  /** Failures and delays that a test has asked an embedded server for. */
  Faults,
  /** Queues the command, if a transaction is open. */
  Transaction,
}

export enum Verdict {
  /** The gate has put a hold on the client, and the command is to be tried again when that is released. */
  Postponed,
  /** The gate has dealt with the command and replied. */
  Taken,
}

/** Returns undefined to let the command through. */
export type Gate = (client: Client, command: Command, args: Args) => CommandError | Verdict | undefined;

/** A client with none of these flags skips these stages. One with any goes through all, so each gate checks its own. */
const FLAG_BY_STAGE = new Map([
  [Stage.NotInTransaction, ClientFlag.Transaction],
  [Stage.Subscriber, ClientFlag.Subscriber],
  [Stage.Monitor, ClientFlag.Monitor],
  [Stage.Transaction, ClientFlag.Transaction],
]);
const GATED_FLAGS = [...FLAG_BY_STAGE.values()].reduce((all, flag) => all | flag);

/** A feature sets its gate only while it has something to refuse, so an unused one costs nothing. */
export class Gates {
  private readonly byStage: (Gate | undefined)[] = [];
  private active: Gate[] = [];
  private activeForAll: Gate[] = [];

  set(stage: Stage, gate: Gate | undefined): void {
    if (this.byStage[stage] === gate) return;
    this.byStage[stage] = gate;
    this.active = this.byStage.filter((other) => other !== undefined);
    const forAll = this.byStage.filter((_, otherStage) => !FLAG_BY_STAGE.has(otherStage));
    this.activeForAll = forAll.filter((other) => other !== undefined);
  }

  has(stage: Stage): boolean {
    return this.byStage[stage] !== undefined;
  }

  /** Whether the client's commands pass no gate at all. */
  areOpenTo(client: Client): boolean {
    return this.activeFor(client).length === 0;
  }

  /** The first objection of any gate. */
  check(client: Client, command: Command, args: Args): ReturnType<Gate> {
    const active = this.activeFor(client);
    for (let index = 0; index < active.length; index++) {
      const outcome = active[index](client, command, args);
      if (outcome !== undefined) return outcome;
    }
    return undefined;
  }

  /** The objection of one gate, for transactions and scripts, which repeat some checks for each inner command. */
  checkStage(stage: Stage, client: Client, command: Command, args: Args): ReturnType<Gate> {
    return this.byStage[stage]?.(client, command, args);
  }

  private activeFor(client: Client): Gate[] {
    return client.flags & GATED_FLAGS ? this.active : this.activeForAll;
  }
}
