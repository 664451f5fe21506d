/** Turns the tls-* directives into options for Node. They are plain data, and can be sent to another thread. */

import { constants, createPrivateKey, randomBytes, X509Certificate } from 'node:crypto';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { createSecureContext, type SecureContextOptions } from 'node:tls';
import { decodeUtf8, encodeUtf8 } from '../bytes/text.ts';
import type { Config } from './config.ts';
import { ConfigError } from './directive.ts';
import { readTlsVersions, tlsContextDirectives } from './directives/tls.ts';
import { joinCiphers } from './tls-ciphers.ts';

export interface TlsServerSettings {
  readonly context: SecureContextOptions;
  readonly clientCertificates: 'no' | 'yes' | 'optional';
  /** In hexadecimal. Every thread has the same, so a session can be resumed on any. */
  readonly ticketKeys: string;
}

export interface TlsSettings {
  readonly server: TlsServerSettings;
  /** For links to other servers. */
  readonly client: SecureContextOptions;
}

export const TLS_DIRECTIVES = Object.keys(tlsContextDirectives) as (keyof typeof tlsContextDirectives)[];

type FileDirective = Extract<(typeof TLS_DIRECTIVES)[number], `${string}-${'file' | 'dir'}`>;

const TICKET_KEY_BYTES = 48;
const PEM_CERTIFICATE = /-----BEGIN (?:TRUSTED )?CERTIFICATE-----[^-]+-----END (?:TRUSTED )?CERTIFICATE-----/g;
/** The only files in a folder of authorities that OpenSSL trusts. */
const HASHED_NAME = /^[0-9a-f]{8}\.\d+$/;

/** Names the directives at fault in whatever `step` throws. */
function blaming<T>(culprit: string, step: () => T): T {
  try {
    return step();
  } catch (error) {
    throw new ConfigError(`Unable to update TLS configuration: ${culprit}: ${encodeUtf8((error as Error).message)}`);
  }
}

function readText(path: string): string {
  return new TextDecoder().decode(readFileSync(path));
}

/** Undefined if the directive is not set. */
function readPath<T>(config: Config, name: FileDirective, read: (path: string) => T): T | undefined {
  const { text } = config.get(name);
  return text === '' ? undefined : blaming(name, () => read(config.resolvePath(text)));
}

/** Node passes over an authority that it cannot read, so each is checked here. */
function readCertificates(paths: readonly string[]): string[] {
  const found = paths.flatMap((path) => readText(path).match(PEM_CERTIFICATE) ?? []);
  if (found.length === 0) throw new Error('no PEM certificate was found');
  for (const certificate of found) new X509Certificate(certificate);
  return found;
}

/** Always a list, because with none Node would trust every public authority. */
function readAuthorities(config: Config): string[] {
  const inFile = readPath(config, 'tls-ca-cert-file', (path) => readCertificates([path]));
  const inFolder = readPath(config, 'tls-ca-cert-dir', (folder) => {
    const names = readdirSync(folder).filter((name) => HASHED_NAME.test(name));
    return names.length === 0 && inFile ? [] : readCertificates(names.map((name) => join(folder, name)));
  });
  const authorities = [...(inFile ?? []), ...(inFolder ?? [])];
  if (authorities.length === 0 && (config.get('tls-auth-clients') !== 'no' || linksUseTls(config))) {
    throw new ConfigError(
      'Unable to update TLS configuration: tls-auth-clients, tls-replication and tls-cluster need tls-ca-cert-file or tls-ca-cert-dir',
    );
  }
  return authorities;
}

function readIdentity(config: Config, prefix: 'tls' | 'tls-client'): SecureContextOptions {
  const cert = readPath(config, `${prefix}-cert-file`, readText);
  const key = readPath(config, `${prefix}-key-file`, readText);
  const identity = { cert, key, passphrase: decodeUtf8(config.get(`${prefix}-key-file-pass`).text) };
  blaming(`${prefix}-cert-file and ${prefix}-key-file`, () => {
    if (!cert || !key) throw new Error('both must be set, to files that are not empty');
    createSecureContext(identity);
    // Deno would find this out only at each handshake.
    const isPair = new X509Certificate(cert).checkPrivateKey(
      createPrivateKey({ key, passphrase: identity.passphrase }),
    );
    if (!isPair) throw new Error('key values mismatch');
  });
  return identity;
}

function readCiphers(config: Config): string {
  return blaming('tls-ciphers and tls-ciphersuites', () =>
    joinCiphers(config.get('tls-ciphers'), config.get('tls-ciphersuites')),
  );
}

function linksUseTls(config: Config): boolean {
  return config.get('tls-replication') || config.get('tls-cluster');
}

function readSettings(config: Config): TlsSettings {
  const identity = readIdentity(config, 'tls');
  const hasClientIdentity = config.get('tls-client-cert-file').text + config.get('tls-client-key-file').text !== '';
  const versions = readTlsVersions(config.get('tls-protocols'));
  const shared = {
    ca: readAuthorities(config),
    ciphers: readCiphers(config),
    minVersion: versions[0],
    maxVersion: versions.at(-1),
  };
  const context = {
    ...shared,
    ...identity,
    dhparam: readPath(config, 'tls-dh-params-file', readDhParameters),
    honorCipherOrder: config.get('tls-prefer-server-ciphers'),
    sessionTimeout: config.get('tls-session-cache-timeout'),
    secureOptions:
      constants.SSL_OP_NO_RENEGOTIATION | (config.get('tls-session-caching') ? 0 : constants.SSL_OP_NO_TICKET),
  };
  blaming('tls-*', () => createSecureContext(context));
  // New keys, so that no session outlives the trust on which it was made.
  const ticketKeys = randomBytes(TICKET_KEY_BYTES).toString('hex');
  return {
    server: { context, clientCertificates: config.get('tls-auth-clients'), ticketKeys },
    client: { ...shared, ...(hasClientIdentity ? readIdentity(config, 'tls-client') : identity) },
  };
}

/** Node ignores parameters that it cannot read. */
function readDhParameters(path: string): string {
  const dhparam = readText(path);
  if (!dhparam.includes('-----BEGIN DH PARAMETERS-----')) throw new Error('no PEM parameters were found');
  createSecureContext({ dhparam });
  return dhparam;
}

const loaded = new WeakMap<Config, TlsSettings | undefined>();

/** Reads the files anew. Throws ConfigError, and then keeps what was read before. */
export function reloadTls(config: Config): void {
  loaded.set(config, config.get('tls-port') !== 0 || linksUseTls(config) ? readSettings(config) : undefined);
}

/** The settings as they were last read, or undefined while nothing uses TLS. */
export function currentTls(config: Config): TlsSettings | undefined {
  if (!loaded.get(config)) reloadTls(config);
  return loaded.get(config);
}
