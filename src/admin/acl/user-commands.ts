/** The ACL subcommands that define users. */
import { MAX_SPLIT_BYTES } from '../../bytes/quoting.ts';
import { ConfigError } from '../../config/directive.ts';
import { type Family, family } from '../../core/command/command.ts';
import { CommandError } from '../../core/command/errors.ts';
import type { ReplyValue } from '../../core/command/reply.ts';
import type { Core } from '../../core/core.ts';
import { ADMIN } from '../config.ts';
import { secretsFrom } from './auth-command.ts';
import { Complaint, isOneWord, RuleError } from './rule-error.ts';
import type { User } from './user.ts';
import { formatUsers, loadAclFile, saveAclFile } from './user-files.ts';
import { DEFAULT_USER, type Users } from './users.ts';

const EVERY_NODE = ['request_policy:all_nodes', 'response_policy:all_succeeded'];
const NO_ACL_FILE = new CommandError(
  'ERR This Redis instance is not configured to use an ACL file. You may want to specify users via the ACL SETUSER ' +
    'command and then issue a CONFIG REWRITE (assuming you have a Redis configuration file set) in order to store ' +
    'users in the Redis configuration.',
);
const SAVE_FAILED = new CommandError(
  'ERR There was an error trying to save the ACLs. Please check the server logs for more information',
);

function setUser(users: Users, [name, ...rules]: readonly string[]): void {
  if (!isOneWord(name)) throw new CommandError("ERR Usernames can't contain spaces or null characters");
  // An ACL file has no way to write this name, and would take the user's first rule for it.
  if (name === '') throw new CommandError("ERR Usernames can't be empty");
  if (rules.reduce((sum, rule) => sum + rule.length + 1, 0) > MAX_SPLIT_BYTES) {
    throw new CommandError(`ERR The rules of one ACL SETUSER cannot be longer than ${MAX_SPLIT_BYTES} bytes`);
  }
  try {
    users.set(name, rules);
  } catch (error) {
    if (!(error instanceof RuleError)) throw error;
    throw new CommandError(
      error.complaint === Complaint.Unmatched
        ? `ERR Unmatched parenthesis in acl selector starting at '${error.rule}'.`
        : `ERR Error in ACL SETUSER modifier '${error.rule}': ${error.complaint}`,
    );
  }
}

function describeUser({ flags, passwordHashes, selectors }: User): ReplyValue {
  const [root, ...others] = selectors.map((selector) => selector.describe());
  return { flags: new Set(flags), passwords: [...passwordHashes], ...root, selectors: others };
}

export function userCommands({ config, log }: Pick<Core, 'config' | 'log'>, users: Users): Family {
  return family({ group: 'server', categories: [] }, [
    {
      name: 'acl|setuser',
      arity: -3,
      flags: ADMIN,
      since: '6.0.0',
      tips: EVERY_NODE,
      syntax: 'username [rule [rule ...]]',
      summary: 'Creates a user or changes one, by all of the rules or none.',
      findSecrets: secretsFrom(2),
      run({ args, reply }) {
        setUser(users, args.texts(2));
        reply.ok();
      },
    },
    {
      name: 'acl|getuser',
      arity: 3,
      flags: ADMIN,
      since: '6.0.0',
      syntax: 'username',
      summary: "Gives a user's flags, password hashes and permissions.",
      findSecrets: secretsFrom(2),
      run({ args, reply }) {
        const user = users.get(args.text(2));
        reply.value(user ? describeUser(user) : null);
      },
    },
    {
      name: 'acl|deluser',
      arity: -3,
      flags: ADMIN,
      since: '6.0.0',
      tips: EVERY_NODE,
      syntax: 'username [username ...]',
      summary: 'Deletes users, and closes their connections.',
      findSecrets: secretsFrom(2),
      run({ args, reply }) {
        const names = args.texts(2);
        if (names.includes(DEFAULT_USER)) throw new CommandError("ERR The 'default' user cannot be removed");
        reply.integer(users.delete(names));
      },
    },
    {
      name: 'acl|users',
      arity: 2,
      flags: ADMIN,
      since: '6.0.0',
      syntax: '',
      summary: 'Gives the names of the users.',
      run({ reply }) {
        reply.value(users.names);
      },
    },
    {
      name: 'acl|list',
      arity: 2,
      flags: ADMIN,
      since: '6.0.0',
      syntax: '',
      summary: 'Gives each user as a line of an ACL file.',
      run({ reply }) {
        reply.value(formatUsers(users));
      },
    },
    {
      name: 'acl|load',
      arity: 2,
      flags: ADMIN,
      since: '6.0.0',
      syntax: '',
      summary: 'Replaces the users with those of the ACL file, unless it has a fault.',
      run({ reply }) {
        if (config.get('aclfile') === '') throw NO_ACL_FILE;
        try {
          loadAclFile(users, config);
        } catch (error) {
          throw error instanceof ConfigError ? new CommandError(`ERR ${error.message}`) : error;
        }
        reply.ok();
      },
    },
    {
      name: 'acl|save',
      arity: 2,
      flags: ADMIN,
      since: '6.0.0',
      tips: EVERY_NODE,
      syntax: '',
      summary: 'Writes the users to the ACL file.',
      run({ reply }) {
        if (config.get('aclfile') === '') throw NO_ACL_FILE;
        try {
          saveAclFile(users, config);
        } catch (error) {
          log.warning(`ACL SAVE failed: ${(error as Error).message}`);
          throw SAVE_FAILED;
        }
        reply.ok();
      },
    },
  ]);
}
