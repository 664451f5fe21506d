import { timingSafeEqual } from 'node:crypto';
import { type Authority, type Request, WRONG_PASSWORD } from '../../core/clients/authority.ts';
import type { Client } from '../../core/clients/client.ts';
import { ClientFlag } from '../../core/clients/client.ts';
import type { Args } from '../../core/command/args.ts';
import { type Command, Flag } from '../../core/command/command.ts';
import { CommandError } from '../../core/command/errors.ts';
import type { Core } from '../../core/core.ts';
import { type Gate, Stage } from '../../core/execution/gates.ts';
import type { DenialLog } from './denial-log.ts';
import { isAboveRules } from './permissions.ts';
import type { User } from './user.ts';
import type { Users } from './users.ts';

/** No user can have this name, since it holds a space. */
const NODE_USER = 'internal connection';
const NO_AUTH = new CommandError('NOAUTH Authentication required.');

/** Decides which user each client is. */
export class Authenticator implements Authority {
  /** The clients that came while the default user was closed, and have not said who they are. */
  private readonly strangers = new Set<Client>();
  /** Stands in for an unknown user, so that a refusal takes as long whether or not the name exists. */
  private readonly nobody: User;

  constructor(
    private readonly parts: Pick<Core, 'clients' | 'config' | 'executor'>,
    private readonly users: Users,
    private readonly denials: DenialLog,
  ) {
    const { clients } = parts;
    this.nobody = users.create(['off', '>']);
    clients.opened.add((client) => {
      this.markStranger(client, !this.isOpenToAll);
      this.trustCertificate(client);
    });
    clients.reset.add((client) => {
      this.markStranger(client, !this.isOpenToAll);
      client.restrictInput(this.needsAuthentication(client));
    });
    clients.closed.add((client) => this.markStranger(client, false));
  }

  get isOpenToAll(): boolean {
    const { isEnabled, needsPassword } = this.users.default;
    return isEnabled && !needsPassword;
  }

  hasUser(name: string): boolean {
    return this.users.get(name) !== undefined;
  }

  needsAuthentication(client: Client): boolean {
    return this.strangers.has(client) && !this.isOpenToAll;
  }

  authenticate(client: Client, userName: string, password: string, args: Args): void {
    if (userName === NODE_USER && this.isClusterSecret(password)) {
      client.flags |= ClientFlag.Node;
      this.markStranger(client, false);
      client.restrictInput(false);
      return;
    }
    if (!(this.users.get(userName) ?? this.nobody).accepts(password)) {
      this.denials.add(client, { reason: 'auth', object: args.text(0), username: userName }, args);
      throw WRONG_PASSWORD;
    }
    this.admit(client, userName);
    client.restrictInput(false);
  }

  permits(client: Client, command: Command, args: Args): boolean {
    return (this.users.get(client.userName) ?? this.nobody).check(command, args) === undefined;
  }

  permitsPrefixes({ client, command, args }: Request, prefixes: readonly string[], writes: boolean): boolean {
    const { selectors, isRestricted } = this.users.get(client.userName) ?? this.nobody;
    if (!isRestricted || isAboveRules(client)) return true;
    return selectors.some(
      (selector) => !selector.check(command, args) && prefixes.every((prefix) => selector.allowsPrefix(prefix, writes)),
    );
  }

  private isClusterSecret(password: string): boolean {
    const secret = this.parts.clients.clusterSecret.ask();
    if (secret?.length !== password.length) return false;
    return timingSafeEqual(Buffer.from(secret, 'latin1'), Buffer.from(password, 'latin1'));
  }

  private trustCertificate(client: Client): void {
    const name = client.peer?.commonName;
    if (name === undefined || this.parts.config.get('tls-auth-clients-user') === 'off') return;
    if (this.users.get(name)?.isEnabled) this.admit(client, name);
    else this.denials.add(client, { reason: 'tls-cert', object: name, username: name });
  }

  private admit(client: Client, userName: string): void {
    client.userName = userName;
    this.markStranger(client, false);
  }

  private markStranger(client: Client, isStranger: boolean): void {
    if (isStranger) this.strangers.add(client);
    else this.strangers.delete(client);
    this.parts.executor.gates.set(Stage.Authentication, this.strangers.size > 0 ? this.gate : undefined);
  }

  private readonly gate: Gate = (client, command) =>
    this.needsAuthentication(client) && !(command.flags & Flag.NoAuth) ? NO_AUTH : undefined;
}
