import { decodeUtf8 } from '../../../bytes/text.ts';
import type { Config } from '../../../config/config.ts';
import type { ServerNode } from '../api.d.ts';
import { LOOPBACK } from './options.ts';

export type Whereabouts = Pick<ServerNode, 'host' | 'port' | 'tlsPort' | 'path' | 'url' | 'dir'>;

const HOSTS_OF_WILDCARDS = new Map([
  ['*', LOOPBACK],
  ['0.0.0.0', LOOPBACK],
  ['::*', '::1'],
  ['::', '::1'],
]);

export const passwordOf = (config: Config): string => decodeUtf8(config.setting('requirepass').text);

/** Clients disagree on escapes, so a path that would need any is given bare, which ioredis takes. */
export function socketUrl(path: string, password: string): string {
  const scheme = /^\/[\w./@+~-]*$/.test(path) ? 'unix://' : '';
  return `${scheme}${path}${password && `?password=${encodeURIComponent(password)}`}`;
}

export function locate(config: Config): Whereabouts {
  const address = (config.get('bind')[0] ?? LOOPBACK).replace(/^-/, '');
  const host = HOSTS_OF_WILDCARDS.get(address) ?? address;
  const port = config.get('port');
  const tlsPort = config.get('tls-port');
  const path = config.get('unixsocket') && config.resolvePath(config.get('unixsocket'));
  const password = passwordOf(config);
  const origin = `${password && `:${encodeURIComponent(password)}@`}${host.includes(':') ? `[${host}]` : host}`;
  let url = socketUrl(path, password);
  if (port || tlsPort) url = port ? `redis://${origin}:${port}` : `rediss://${origin}:${tlsPort}`;
  return { host, port, tlsPort, path, url, dir: config.resolvePath('') };
}
