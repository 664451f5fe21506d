/** Links to other servers: a master, a Sentinel's instances, the cluster bus, the target of MIGRATE. */
import { type EventEmitter, errorMonitor } from 'node:events';
import { connect, isIP, type OnReadOpts, type Socket } from 'node:net';
import { connect as connectTls, type SecureContextOptions } from 'node:tls';
import type { Config } from '../config/config.ts';
import { currentTls } from '../config/tls-options.ts';

/** Is shown each link that this thread opens. An embedded server uses that to cut its links for a test. */
export const linkWatch: { onOpened?: (socket: Socket, port: number) => void } = {};

/** Plain data, so that another thread can open the link. */
export interface LinkOptions {
  readonly localAddress: string | undefined;
  readonly tls: SecureContextOptions | undefined;
}

/** `tlsSwitch` is the directive that says whether this kind of link uses TLS. */
export function linkOptions(config: Config, tlsSwitch: 'tls-replication' | 'tls-cluster'): LinkOptions {
  return {
    localAddress: config.get('bind-source-addr') || undefined,
    tls: config.get(tlsSwitch) ? currentTls(config)?.client : undefined,
  };
}

/** When every address of a name has failed, Node's error holds the reasons and has no message of its own. */
function spellOut(error: Error): void {
  if (error instanceof AggregateError) error.message ||= error.errors.map(({ message }) => message).join(', ');
}

function prepare(socket: Socket, port: number): Socket {
  (socket as EventEmitter).on(errorMonitor, spellOut);
  linkWatch.onOpened?.(socket, port);
  return socket.setNoDelay(true);
}

/**
 * The socket may be written to at once. `onReady` is called once it is connected and, with TLS, verified.
 * With `onread`, what arrives goes there instead of into `data` events.
 */
export function openLink(
  host: string,
  port: number,
  { localAddress, tls }: LinkOptions,
  onReady?: () => void,
  onread?: OnReadOpts,
): Socket {
  const target = { host, port, localAddress, onread };
  if (!tls) return prepare(connect(target, onReady), port);
  // Servers find each other by addresses that change, so, as in Redis, the authority is checked but not the name.
  const trust = { rejectUnauthorized: true, checkServerIdentity: () => undefined };
  const servername = isIP(host) === 0 ? host : undefined;
  return prepare(connectTls({ ...target, ...tls, ...trust, servername }, onReady), port);
}
