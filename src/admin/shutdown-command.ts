import { type Family, Flag, family } from '../core/command/command.ts';
import { CommandError } from '../core/command/errors.ts';
import { flag, Options } from '../core/command/options.ts';
import type { Core } from '../core/core.ts';
import { Shutdown } from './shutdown.ts';

const SHUTDOWN_OPTIONS = new Options({
  nosave: flag({ groups: ['saving', 'nosave'] }),
  save: flag({ groups: ['saving', 'save'] }),
  now: flag({ groups: ['now'] }),
  force: flag({ groups: ['force'] }),
  abort: flag({ groups: ['nosave', 'save', 'now', 'force'] }),
});

export function shutdownCommands(core: Core): Family {
  const shutdown = new Shutdown(core);
  return family({ group: 'server', categories: [] }, [
    {
      name: 'shutdown',
      arity: -1,
      since: '1.0.0',
      flags: Flag.Admin | Flag.NoScript | Flag.Loading | Flag.Stale | Flag.NoMulti | Flag.AllowBusy,
      syntax: '[NOSAVE | SAVE] [NOW] [FORCE] [ABORT]',
      summary: 'Makes the data safe and stops the server.',
      run(call) {
        const { nosave, save, now, force, abort } = SHUTDOWN_OPTIONS.read(call.args, 1);
        if (!abort) shutdown.request({ save: nosave ? false : save, now, force }, call);
        else if (shutdown.abort()) call.reply.ok();
        else throw new CommandError('ERR No shutdown in progress.');
      },
    },
  ]);
}
