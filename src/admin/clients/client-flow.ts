/** The subcommands of CLIENT that hold back commands or replies. */

import { type Family, family } from '../../core/command/command.ts';
import { CommandError, subcommandSyntaxError } from '../../core/command/errors.ts';
import { NO_DEADLINE } from '../../core/execution/blocking.ts';
import type { Pause } from '../../core/execution/pause.ts';
import { deadlineFromMilliseconds } from '../../core/execution/timeouts.ts';
import { CLIENT_ADMIN_FLAGS, CLIENT_FLAGS, CLIENT_TRAITS, readSwitch } from './client.ts';
import type { Muting } from './muting.ts';

export function clientFlowCommands(pause: Pause, muting: Muting): Family {
  return family(CLIENT_TRAITS, [
    {
      name: 'client|pause',
      arity: -3,
      flags: CLIENT_ADMIN_FLAGS,
      since: '3.0.0',
      syntax: 'timeout [WRITE | ALL]',
      summary: "Puts off all clients' commands, or their writes, for so many milliseconds.",
      run(call) {
        const { args, reply, nowMs } = call;
        if (args.count > 4) throw subcommandSyntaxError(args);
        const scope = args.count === 4 ? args.word(3) : 'all';
        if (scope !== 'write' && scope !== 'all') throw new CommandError('ERR CLIENT PAUSE mode must be WRITE or ALL');
        const deadlineMs = deadlineFromMilliseconds(call, 2);
        pause.begin('client_command', scope, deadlineMs === NO_DEADLINE ? nowMs : deadlineMs);
        reply.ok();
      },
    },
    {
      name: 'client|unpause',
      arity: 2,
      flags: CLIENT_ADMIN_FLAGS,
      since: '6.2.0',
      syntax: '',
      summary: 'Ends the pause that CLIENT PAUSE began.',
      run({ reply }) {
        pause.end('client_command');
        reply.ok();
      },
    },
    {
      name: 'client|reply',
      arity: 3,
      flags: CLIENT_FLAGS,
      since: '3.2.0',
      syntax: '<ON | OFF | SKIP>',
      summary: 'Turns the replies to this connection on or off, or skips the next.',
      run({ client, args }) {
        if (args.is(2, 'skip')) muting.skipNext(client);
        else if (readSwitch(args, 2)) muting.unmute(client);
        else muting.mute(client);
        client.reply.ok();
      },
    },
  ]);
}
