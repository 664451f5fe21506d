import type { Client } from '../../core/clients/client.ts';
import type { Args } from '../../core/command/args.ts';
import type { Core } from '../../core/core.ts';
import type { Persistence } from '../../persistence/persistence.ts';
import type { ReplicationControl } from '../../replication/control.ts';
import type { Endpoints } from '../endpoints.ts';
import type { Member } from '../member/member.ts';
import type { Outcome, Task } from './task.ts';

/** What both sides of a migration work with. */
export interface MigrationParts extends Core {
  readonly member: Member;
  readonly endpoints: Endpoints;
  readonly persistence: Persistence;
  readonly replication: ReplicationControl;
}

/** One try at a task, on either side. */
export interface Attempt {
  readonly task: Task;
  /** What it holds of the writes that were made during the snapshot. */
  readonly bufferedBytes: number;
  /** Takes a CLUSTER SYNCSLOTS from the other side, and returns whether this client is one of its connections. */
  hear(client: Client, args: Args): boolean;
  /** To be called when the view has changed, and on each tick. */
  review(): void;
  /** Ends it as soon as that is safe. */
  abandon(outcome: 'failed' | 'canceled', reason: string): void;
}

/** Called once, when the attempt has let go of everything. */
export type OnEnd = (outcome: Outcome) => void;

/** How much of the stream either side holds for the other: as much as a master would for a replica. */
export function streamLimitBytes({ config }: Pick<Core, 'config'>): number {
  return config.get('client-output-buffer-limit').slave.hardBytes || Number.POSITIVE_INFINITY;
}
