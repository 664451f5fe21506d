import type { Args } from '../command/args.ts';
import type { Call } from '../command/call.ts';
import type { Command } from '../command/command.ts';
import { CommandError } from '../command/errors.ts';
import type { Client } from './client.ts';

export type Request = Pick<Call, 'client' | 'command' | 'args'>;

/** What connection handling needs to know of users and passwords. */
export interface Authority {
  /** Whether anyone may act as the default user, which is when protected mode applies. */
  readonly isOpenToAll: boolean;
  hasUser(name: string): boolean;
  needsAuthentication(client: Client): boolean;
  /** Makes the client act as that user, or throws a CommandError. `args` are the command's, for ACL LOG. */
  authenticate(client: Client, userName: string, password: string, args: Args): void;
  /** Whether the client's user may run the command. Unlike the gate, this logs and counts nothing. */
  permits(client: Client, command: Command, args: Args): boolean;
  /** Whether the user may also read every key that begins with one of these prefixes or, if `writes`, change it. */
  permitsPrefixes(request: Request, prefixes: readonly string[], writes: boolean): boolean;
}

export const WRONG_PASSWORD = new CommandError('WRONGPASS invalid username-password pair or user is disabled.');

/** A server whose only user is the default one, with no password. */
export const OPEN_AUTHORITY: Authority = {
  isOpenToAll: true,
  hasUser: (name) => name === 'default',
  needsAuthentication: () => false,
  permits: () => true,
  permitsPrefixes: () => true,
  authenticate(_client, userName) {
    if (userName !== 'default') throw WRONG_PASSWORD;
  },
};
