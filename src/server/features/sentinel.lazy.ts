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
const NOT_SHARED = ['client|no-touch', 'client|capa'];
/** Counts of what a Sentinel never does. Redis's shows them, so monitoring scripts expect them. */
const IDLE_STATS = `
  total_net_repl_input_bytes total_net_repl_output_bytes instantaneous_input_repl_kbps instantaneous_output_repl_kbps
  sync_full sync_partial_ok sync_partial_err unexpected_error_replies slave_expires_tracked_keys
  expired_subkeys expired_stale_perc expired_time_cap_reached_count expire_cycle_cpu_milliseconds
  evicted_scripts total_eviction_exceeded_time current_eviction_exceeded_time
  latest_fork_usec total_forks migrate_cached_sockets dump_payload_sanitizations
  active_defrag_hits active_defrag_misses active_defrag_key_hits active_defrag_key_misses
  total_active_defrag_time current_active_defrag_time
`
  .trim()
  .split(/\s+/);

/** Makes the server a Sentinel. It has no data, so no persistence, replication or cluster either. */
export function attachSentinel(core: Core): void {
  const { config, identity, commands, info, clock, lifecycle } = core;
  identity.mode = 'sentinel';
  info.limitTo(['server', 'clients', 'stats', 'cpu', 'sentinel']);
  commands.admitting(
    (name) => SHARED_COMMANDS.test(name) && !NOT_SHARED.includes(name),
    () => {
      attachOperations(core);
      attachClients(core);
    },
  );
  attachOomScore(core, () => undefined);

  const sentinel = new Sentinel(serverEnvironment(core));
  applyStatements(sentinel, config.get('sentinel'));
  commands.add(...sentinelCommands(sentinel, core));
  info.add('stats', () => Object.fromEntries(IDLE_STATS.map((name) => [name, 0])));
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
