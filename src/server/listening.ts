import type { Config } from '../config/config.ts';
import { ConfigError } from '../config/directive.ts';
import { LifecycleError } from '../core/execution/lifecycle.ts';
import { MAX_SOCKET_PATH_BYTES } from '../system/socket-path.ts';
import type { Endpoints } from './listeners.ts';

const PORT_DIRECTIVES = ['port', 'tls-port'] as const;
type PortDirective = (typeof PORT_DIRECTIVES)[number];

/** Gives undefined, or the reason for a failure. */
export type Listen = (endpoints: Endpoints) => string | undefined;

/** Listens where the configuration says, and keeps that true as it changes. */
export function startListening(config: Config, listen: Listen): void {
  const backlog = config.get('tcp-backlog');
  const endpointsOf = (name: PortDirective): Endpoints => {
    return {
      transport: name === 'port' ? 'tcp' : 'tls',
      backlog,
      addresses: config.get('bind'),
      port: config.get(name),
    };
  };
  const all = PORT_DIRECTIVES.filter((name) => config.get(name) !== 0 && config.get('bind').length > 0).map(
    endpointsOf,
  );
  if (config.get('unixsocket') !== '') {
    const { length } = config.get('unixsocket');
    if (length > MAX_SOCKET_PATH_BYTES) {
      const reason = `unix socket path too long (${length}), must be under ${MAX_SOCKET_PATH_BYTES + 1}`;
      throw new LifecycleError(`Failed opening Unix socket: ${reason}`);
    }
    const path = config.resolvePath(config.get('unixsocket'));
    all.push({ transport: 'unix', backlog, path, mode: config.get('unixsocketperm') });
  }
  if (all.length === 0) throw new LifecycleError('Configured to not listen anywhere, exiting.');
  for (const endpoints of all) {
    const failure = listen(endpoints);
    if (failure !== undefined) throw new LifecycleError(failure);
  }

  const rebind = (names: readonly PortDirective[], refusal: string) => (): void => {
    if (names.some((name) => listen(endpointsOf(name)) !== undefined)) throw new ConfigError(refusal);
  };
  for (const name of PORT_DIRECTIVES) {
    config.onChange([name], rebind([name], 'Unable to listen on this port. Check server logs.'));
  }
  config.onChange(['bind'], rebind(PORT_DIRECTIVES, 'Failed to bind to specified addresses.'));
}
