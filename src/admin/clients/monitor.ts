import { ClientFlag } from '../../core/clients/client.ts';
import { type Family, Flag, family } from '../../core/command/command.ts';
import { CommandError } from '../../core/command/errors.ts';
import type { Monitors } from './monitors.ts';

export function monitorCommands(monitors: Monitors): Family {
  return family({ group: 'server', categories: [] }, [
    {
      name: 'monitor',
      arity: 1,
      flags: Flag.Admin | Flag.NoScript | Flag.Loading | Flag.Stale,
      since: '1.0.0',
      syntax: '',
      summary: 'Shows this connection every command that the server runs.',
      run({ client, reply, isNested }) {
        if (isNested) throw new CommandError("ERR MONITOR isn't allowed for DENY BLOCKING client");
        if (client.flags & (ClientFlag.Monitor | ClientFlag.Replica)) return;
        monitors.add(client);
        reply.ok();
      },
    },
  ]);
}
