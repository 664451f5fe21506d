import { type Client, ClientFlag } from '../../core/clients/client.ts';
import type { Call } from '../../core/command/call.ts';
import type { Command } from '../../core/command/command.ts';
import { CommandError } from '../../core/command/errors.ts';
import type { Core } from '../../core/core.ts';
import { type Gate, Stage } from '../../core/execution/gates.ts';
import { disconnect } from '../clients/disconnect.ts';
import { type DenialLog, MAX_LOGGED_BYTES } from './denial-log.ts';
import type { Denial } from './selector.ts';
import type { User } from './user.ts';
import type { Users } from './users.ts';

const CHANGED_SINCE_QUEUED =
  'ACLs rules changed between the moment the transaction was accumulated and the EXEC call. This command is no ' +
  'longer allowed for the following reason: no permission to';
const LOST_RIGHTS = {
  command: 'execute the command or subcommand',
  key: 'touch the specified keys',
  channel: 'access one of the channels used as arguments',
};

/** `object` is the name of the command, key or channel. */
export function explainDenial(userName: string, { reason }: Denial, object: string): string {
  return `User ${userName} has no permissions to ${reason === 'command' ? 'run' : 'access'} the '${object}' ${reason}`;
}

function wordRefusal(client: Client, denial: Denial, command: Command): string {
  if (client.transaction?.isRunning) return `${CHANGED_SINCE_QUEUED} ${LOST_RIGHTS[denial.reason]}`;
  if (denial.reason === 'command') return explainDenial(client.userName, denial, command.shownName);
  return `No permissions to access a ${denial.reason}`;
}

/** What a master or the AOF says has happened already. Another node is held to one command by the cluster. */
export function isAboveRules(client: Client): boolean {
  return (client.flags & (ClientFlag.Master | ClientFlag.Loader | ClientFlag.Node)) !== 0;
}

/** Holds each client to what its user may do. */
export class Permissions {
  /** Stands in for a user that was deleted by the transaction that is still running as it. */
  private readonly nobody: User;

  constructor(
    private readonly parts: Pick<Core, 'clients' | 'executor' | 'pubsub' | 'sortPatterns'>,
    private readonly users: Users,
    private readonly denials: DenialLog,
  ) {
    this.nobody = users.create(['resetchannels']);
    users.changed.add((names) => this.review(names));
    parts.sortPatterns.add((call, option) => this.checkSortPattern(call, option));
  }

  private userOf(client: Client): User {
    return this.users.get(client.userName) ?? this.nobody;
  }

  private review(changedNames: ReadonlySet<string>): void {
    const { clients, executor } = this.parts;
    const { currentClient } = executor;
    const isNeeded = this.users.areAnyRestricted || (currentClient && this.userOf(currentClient).isRestricted);
    executor.gates.set(Stage.Permissions, isNeeded ? this.gate : undefined);
    for (const client of [...clients.byId.values()]) {
      if (!changedNames.has(client.userName) || isAboveRules(client)) continue;
      const user = this.users.get(client.userName);
      if (!user || !this.allowsSubscriptions(user, client)) disconnect(this.parts, client);
    }
  }

  private allowsSubscriptions(user: User, client: Client): boolean {
    return Object.entries(this.parts.pubsub.subscriptions).every(
      ([kind, subscriptions]) =>
        subscriptions.namesOf(client, (name) => !user.allowsChannel(name, kind === 'pattern')).length === 0,
    );
  }

  /** A pattern can lead to any key. */
  private checkSortPattern({ client, command, args }: Call, option: string): void {
    const { selectors } = this.userOf(client);
    if (isAboveRules(client) || selectors.some((one) => one.readsAllKeys && !one.check(command, args))) return;
    throw new CommandError(`ERR ${option} option of SORT denied due to insufficient ACL permissions.`);
  }

  private readonly gate: Gate = (client, command, args) => {
    const denial = isAboveRules(client) ? undefined : this.userOf(client).check(command, args);
    if (!denial) return undefined;
    const { reason } = denial;
    const object = reason === 'command' ? command.name : args.bytes(denial.index).head(MAX_LOGGED_BYTES).toString();
    this.denials.add(client, { reason, object, username: client.userName }, args);
    return new CommandError(`NOPERM ${wordRefusal(client, denial, command)}`);
  };
}
