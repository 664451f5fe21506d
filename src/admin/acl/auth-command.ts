import type { Authority } from '../../core/clients/authority.ts';
import type { Args } from '../../core/command/args.ts';
import { type Family, family } from '../../core/command/command.ts';
import { CommandError, SYNTAX_ERROR } from '../../core/command/errors.ts';
import { ALWAYS_ALLOWED } from '../clients/connection.ts';
import { DEFAULT_USER, type Users } from './users.ts';

const NO_PASSWORD_SET = new CommandError(
  'ERR AUTH <password> called without any password configured for the default user. Are you sure your configuration is correct?',
);

/** A `findSecrets` that hides every argument from this index on. */
export function secretsFrom(first: number): (args: Args) => number[] {
  return (args) => args.range(first).map((_, offset) => first + offset);
}

export function authCommands(authority: Authority, users: Users): Family {
  return family({ group: 'connection', categories: ['connection'] }, [
    {
      name: 'auth',
      arity: -2,
      flags: ALWAYS_ALLOWED,
      since: '1.0.0',
      syntax: '[username] password',
      summary: 'Makes the connection act as a user; with no name, as the default one.',
      findSecrets: secretsFrom(1),
      run({ client, args, reply }) {
        if (args.count > 3) throw SYNTAX_ERROR;
        const isNamed = args.count === 3;
        if (!isNamed && !users.default.needsPassword) throw NO_PASSWORD_SET;
        authority.authenticate(client, isNamed ? args.text(1) : DEFAULT_USER, args.text(args.count - 1), args);
        reply.ok();
      },
    },
  ]);
}
