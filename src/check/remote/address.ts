import { unescape as decodePercents } from 'node:querystring';
import type { ConnectionOptions } from 'node:tls';
import { CheckFailure } from '../failure.ts';

const DEFAULT_PORT = 6379;
const USES_TLS = new Map([
  ['redis:', false],
  ['rediss:', true],
  ['valkey:', false],
  ['valkeys:', true],
]);

/** How to reach a server and log in to it. */
export interface Address {
  /** For messages, and so without the password. */
  readonly label: string;
  readonly socket: { readonly host: string; readonly port: number } | { readonly path: string };
  readonly tls?: ConnectionOptions;
  readonly user: string;
  readonly password: string;
}

/** What applies to a URL that does not say otherwise. */
export interface AddressDefaults {
  readonly user: string;
  readonly password: string;
  readonly tls: ConnectionOptions;
  readonly forcesTls: boolean;
}

/** Takes a URL, `host:port`, or the path of a Unix socket. */
export function parseAddress(text: string, { user, password, tls, forcesTls }: AddressDefaults): Address {
  if (/^(?:unix:|\.{0,2}\/)/.test(text)) {
    const path = text.replace(/^unix:(?:\/\/)?/, '');
    return { label: path, socket: { path }, user, password };
  }
  const whole = text.includes('://') ? text : `redis://${text}`;
  const url = URL.canParse(whole) ? new URL(whole) : undefined;
  // The text is not repeated, as it may hold a password. One with a bare / or # ends up after the host.
  if (!url?.hostname || !USES_TLS.has(url.protocol) || !/^(?:\/\d*)?$/.test(url.pathname + url.search + url.hash)) {
    throw new CheckFailure(
      'A URL must look like redis://user:password@host:port, or rediss:// for TLS. In a password, write / ? # and % as %2F %3F %23 and %25.',
    );
  }
  const port = Number(url.port || DEFAULT_PORT);
  // As for redis-cli, a lone word before the @ is a password.
  const isLone = url.password === '' && password === '' && !whole.includes(':@');
  return {
    label: `${url.hostname}:${port}`,
    socket: { host: url.hostname.replace(/^\[|\]$/g, ''), port },
    tls: forcesTls || USES_TLS.get(url.protocol) ? tls : undefined,
    user: (isLone ? '' : decodePercents(url.username)) || user,
    password: decodePercents(isLone ? url.username : url.password) || password,
  };
}
