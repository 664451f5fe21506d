import { acceptsCount, Flag, family } from '../../core/command/command.ts';
import { replyWithHelp } from '../../core/command/command-table.ts';
import { CommandError, subcommandSyntaxError } from '../../core/command/errors.ts';
import type { Core } from '../../core/core.ts';
import { sleep } from '../../system/sleep.ts';
import { allows } from '../protection.ts';

const NOT_ALLOWED = new CommandError(
  'ERR DEBUG command not allowed. If the enable-debug-command option is set to "local", you can run it from a local ' +
    'connection, otherwise you need to set this option in the configuration file, and then restart the server.',
);

export function attachDebug({ commands, debug, config, cron }: Core): void {
  commands.add(
    family({ group: 'server', categories: [] }, [
      {
        name: 'debug',
        arity: -2,
        flags: Flag.Admin | Flag.NoScript | Flag.Loading | Flag.Stale,
        since: '1.0.0',
        syntax: 'subcommand [argument ...]',
        summary: 'Tools for testing the server. Off unless `enable-debug-command` allows it.',
        run(call) {
          const subcommand = debug.byName.get(call.args.word(1));
          if (!subcommand || !acceptsCount(subcommand.arity, call.args.count)) throw subcommandSyntaxError(call.args);
          subcommand.run(call);
        },
      },
    ]),
  );
  const protection = config.get('enable-debug-command');
  const debugCommand = commands.named('debug');
  if (debugCommand) debugCommand.guard = (client) => (allows(protection, client) ? undefined : NOT_ALLOWED);

  debug.add(
    {
      name: 'help',
      arity: 2,
      syntax: '',
      summary: 'Lists the subcommands.',
      run: ({ reply }) => replyWithHelp(reply, 'debug', [...debug.byName.values()]),
    },
    {
      name: 'pause-cron',
      arity: 3,
      syntax: '<0 | 1>',
      summary: 'Stops or resumes the background jobs.',
      run({ args, reply }) {
        cron.isPaused = args.integer(2) !== 0;
        reply.ok();
      },
    },
    {
      name: 'replybuffer',
      arity: 4,
      syntax: '<RESIZING | PEAK-RESET-TIME> value',
      summary: 'Has no effect, since a connection has no reply buffer of its own.',
      run: ({ reply }) => reply.ok(),
    },
    {
      name: 'sleep',
      arity: 3,
      syntax: 'seconds',
      summary: 'Stops the core thread for so long.',
      run({ args, reply }) {
        sleep(args.double(2) * 1000);
        reply.ok();
      },
    },
  );
}
