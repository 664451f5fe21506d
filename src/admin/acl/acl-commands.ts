/** ACL itself, and those of its subcommands that change no user. */

import { randomBytes } from 'node:crypto';
import { Args } from '../../core/command/args.ts';
import type { Call } from '../../core/command/call.ts';
import { allCategories, type Family, Flag, family } from '../../core/command/command.ts';
import { type CommandTable, helpFor } from '../../core/command/command-table.ts';
import { CommandError, echoed, subcommandSyntaxError, wrongArgumentCount } from '../../core/command/errors.ts';
import { ADMIN } from '../config.ts';
import { secretsFrom } from './auth-command.ts';
import type { DenialLog } from './denial-log.ts';
import { explainDenial } from './permissions.ts';
import type { Users } from './users.ts';

const FOR_ANYONE = Flag.NoScript | Flag.Loading | Flag.Stale;
const DEFAULT_PASSWORD_BITS = 256;
const MAX_PASSWORD_BITS = 4096;
const BITS_PER_DIGIT = 4;
const DEFAULT_LOG_COUNT = 10;

/** For a subcommand that takes one argument or none. */
function hasArgument(args: Args): boolean {
  if (args.count > 3) throw subcommandSyntaxError(args);
  return args.count === 3;
}

function listCategory(commands: CommandTable, args: Args): string[] {
  const category = allCategories(commands.all).find((name) => args.is(2, name));
  if (!category) throw new CommandError(`ERR Unknown category '${echoed(args.bytes(2))}'`);
  return commands.all.filter(({ categories }) => categories.includes(category)).map(({ shownName }) => shownName);
}

function generatePassword(bits: number): string {
  if (bits <= 0 || bits > MAX_PASSWORD_BITS) {
    throw new CommandError(
      `ERR ACL GENPASS argument must be the number of bits for the output password, a positive number up to ${MAX_PASSWORD_BITS}`,
    );
  }
  const digitCount = Math.ceil(bits / BITS_PER_DIGIT);
  return randomBytes(digitCount).toString('hex').slice(0, digitCount);
}

function dryRun(commands: CommandTable, users: Users, { args, reply }: Call): void {
  const user = users.get(args.text(2));
  if (!user) throw new CommandError(`ERR User '${echoed(args.bytes(2))}' not found`);
  const tried = Args.of(args.range(3));
  const command = commands.find(tried);
  if (!command) throw new CommandError(`ERR Command '${echoed(tried.bytes(0))}' not found`);
  if (!command.accepts(tried.count)) throw wrongArgumentCount(command.name);
  const denial = user.check(command, tried);
  if (!denial) reply.ok();
  else reply.text(explainDenial(args.text(2), denial, denial.index === 0 ? command.name : tried.text(denial.index)));
}

/** Hides the arguments of the command that DRYRUN tries, if it is one that can have secrets. */
function findTriedSecrets(commands: CommandTable, args: Args): number[] {
  return commands.find(Args.of(args.range(3)))?.declaration.findSecrets ? secretsFrom(4)(args) : [];
}

export function aclCommands(commands: CommandTable, users: Users, denials: DenialLog): Family {
  return family({ group: 'server', categories: [] }, [
    {
      name: 'acl',
      arity: -2,
      flags: Flag.None,
      since: '6.0.0',
      syntax: '',
      summary: 'Manages users and what they may do.',
    },
    {
      name: 'acl|whoami',
      arity: 2,
      flags: FOR_ANYONE,
      since: '6.0.0',
      syntax: '',
      summary: "Gives the name of the connection's user.",
      run({ client, reply }) {
        reply.text(client.userName);
      },
    },
    {
      name: 'acl|cat',
      arity: -2,
      flags: FOR_ANYONE,
      since: '6.0.0',
      syntax: '[category]',
      summary: 'Lists the categories, or the commands in one.',
      run({ args, reply }) {
        reply.value(hasArgument(args) ? listCategory(commands, args) : allCategories(commands.all));
      },
    },
    {
      name: 'acl|genpass',
      arity: -2,
      flags: FOR_ANYONE,
      since: '6.0.0',
      syntax: '[bits]',
      summary: 'Gives a random password in hexadecimal, by default of 256 bits.',
      run({ args, reply }) {
        reply.text(generatePassword(hasArgument(args) ? args.integer(2) : DEFAULT_PASSWORD_BITS));
      },
    },
    {
      name: 'acl|log',
      arity: -2,
      flags: ADMIN,
      since: '6.0.0',
      syntax: '[count | RESET]',
      summary: 'Gives the latest denied commands and failed logins, or forgets them.',
      run({ args, reply }) {
        if (hasArgument(args) && args.is(2, 'reset')) {
          denials.clear();
          reply.ok();
        } else {
          reply.value(denials.describe(hasArgument(args) ? args.integer(2) : DEFAULT_LOG_COUNT));
        }
      },
    },
    {
      name: 'acl|dryrun',
      arity: -4,
      flags: ADMIN,
      since: '7.0.0',
      syntax: 'username command [arg [arg ...]]',
      summary: 'Says whether a user may run a command, without running it.',
      findSecrets: (args) => findTriedSecrets(commands, args),
      run(call) {
        dryRun(commands, users, call);
      },
    },
    helpFor('acl', '6.0.0'),
  ]);
}
