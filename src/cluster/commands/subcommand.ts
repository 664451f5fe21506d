import { ClientFlag } from '../../core/clients/client.ts';
import type { Args } from '../../core/command/args.ts';
import type { Call } from '../../core/command/call.ts';
import { type Declaration, Flag } from '../../core/command/command.ts';
import { CommandError, echoed } from '../../core/command/errors.ts';
import type { Endpoints } from '../endpoints.ts';
import type { Member } from '../member/member.ts';
import type { ClusterNode } from '../member/node.ts';
import type { Migrations } from '../migration/migrations.ts';
import type { ServerHost } from '../server-host.ts';
import type { SlotStats } from '../stats/slot-stats.ts';

export const CHANGES_CLUSTER = Flag.Admin | Flag.Stale | Flag.NoAsyncLoading;
export const IN_ANY_STATE = Flag.Loading | Flag.Stale;
export const VARYING = ['nondeterministic_output'];

const DISABLED = new CommandError('ERR This instance has cluster support disabled');

export interface Cluster {
  readonly member: Member;
  readonly host: ServerHost;
  readonly endpoints: Endpoints;
  readonly migrations: Migrations;
  readonly stats: SlotStats;
}

/** A command that exists in every mode, and works in cluster mode alone. */
export interface ClusterDeclaration extends Omit<Declaration, 'run'> {
  run?(call: Call, cluster: Cluster): void;
  /** In place of `run`, for one that also serves a client of CLIENT CAPA REDIRECT outside a cluster. */
  route?(call: Call): void;
}

export function bind({ run, route, ...declaration }: ClusterDeclaration, cluster: Cluster | undefined): Declaration {
  if (!run && !route) return declaration;
  return {
    ...declaration,
    run(call) {
      if (route && (cluster || call.client.flags & ClientFlag.Redirectable)) return route(call);
      if (!cluster) throw DISABLED;
      run?.(call, cluster);
    },
  };
}

export function nodeAt(args: Args, index: number, { view }: Member, complaint = 'Unknown node'): ClusterNode {
  const node = view.find(args.text(index));
  if (!node) throw new CommandError(`ERR ${complaint} ${echoed(args.bytes(index))}`);
  return node;
}
