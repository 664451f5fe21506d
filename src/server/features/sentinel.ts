import { ConfigError } from '../../config/directive.ts';
import type { Core } from '../../core/core.ts';
import { StartPhase } from '../../core/execution/lifecycle.ts';
import { sentinelInfo } from '../../sentinel/commands/describing.ts';
import { sentinelCommands } from '../../sentinel/commands/index.ts';
import { serverEnvironment } from '../../sentinel/host/environment.ts';
import { Sentinel } from '../../sentinel/sentinel.ts';
import { applyStatements } from '../../sentinel/statements.ts';
import { attachClients } from './clients.ts';
import { attachOomScore } from './oom-score.ts';
import { attachOperations } from './operations.ts';

/** The commands that a Sentinel shares with a data server, besides AUTH and ACL. */
const SHARED_COMMANDS = /^(?:client|command|hello|info|ping|shutdown|p?(?:un)?subscribe)(?:\||$)/;
const NOT_SHARED = 'client|no-touch';

/** Makes the server a Sentinel. It has no data, so no persistence, replication or cluster either. */
export function attachSentinel(core: Core): void {
  const { config, identity, commands, info, clock, lifecycle } = core;
  identity.mode = 'sentinel';
  info.limitTo(['server', 'clients', 'stats', 'cpu', 'sentinel']);
  commands.admitting(
    (name) => SHARED_COMMANDS.test(name) && name !== NOT_SHARED,
    () => {
      attachOperations(core);
      attachClients(core);
    },
  );
  attachOomScore(core, () => undefined);

  const sentinel = new Sentinel(serverEnvironment(core));
  applyStatements(sentinel, config.get('sentinel'));
  commands.add(...sentinelCommands(sentinel, core));
  info.add('sentinel', () => sentinelInfo(sentinel));

  const tick = (): void => {
    clock.sync();
    setTimeout(tick, sentinel.tick());
  };
  // Not before it listens: a second Sentinel that is started by mistake must leave the first one's file alone.
  lifecycle.during(StartPhase.Join, () => {
    if (config.path === '') throw new ConfigError('Sentinel needs config file on disk to save state. Exiting...');
    if (!sentinel.start()) throw new ConfigError(`Sentinel config file ${config.path} is not writable. Exiting...`);
    tick();
  });
}
