import { aclCommands } from '../../admin/acl/acl-commands.ts';
import { authCommands } from '../../admin/acl/auth-command.ts';
import { Authenticator } from '../../admin/acl/authenticator.ts';
import { DenialLog } from '../../admin/acl/denial-log.ts';
import { Permissions } from '../../admin/acl/permissions.ts';
import { userCommands } from '../../admin/acl/user-commands.ts';
import { loadUsers } from '../../admin/acl/user-files.ts';
import { Users } from '../../admin/acl/users.ts';
import type { Core } from '../../core/core.ts';

/** Comes after every other feature, since the rules of the configured users name their commands. */
export function attachSecurity(core: Core): void {
  const { clients, commands, config, log } = core;
  const users = new Users(config, commands);
  const denials = new DenialLog(core);
  new Permissions(core, users, denials);
  clients.authority = new Authenticator(core, users, denials);
  commands.add(
    authCommands(clients.authority, users),
    aclCommands(commands, users, denials),
    userCommands(core, users),
  );
  loadUsers(users, config);
  const password = config.get('requirepass').text;
  if (password !== '' && clients.authority.isOpenToAll) {
    log.warning("WARNING: 'requirepass' has no effect, because the ACL gives the default user 'nopass'.");
  }
}
