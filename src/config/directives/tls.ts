import { isIP } from 'node:net';
import { INT64_MAX } from '../../numbers/int64.ts';
import { boolean, ConfigError, choice, type Directive, INT32_MAX, integer, text } from '../directive.ts';
import { volatileText } from '../volatile-text.ts';

export const TLS_VERSIONS = ['TLSv1', 'TLSv1.1', 'TLSv1.2', 'TLSv1.3'] as const;
export type TlsVersion = (typeof TLS_VERSIONS)[number];

/** The versions that `tls-protocols` names, oldest first. */
export function readTlsVersions(list: string): TlsVersion[] {
  const words = (list || 'TLSv1.2 TLSv1.3').toLowerCase().split(' ').filter(Boolean);
  const versions = TLS_VERSIONS.filter((version) => words.includes(version.toLowerCase()));
  if (versions.length === 0 || versions.length !== new Set(words).size) {
    throw new ConfigError(`the protocols must be among ${TLS_VERSIONS.join(', ')}`);
  }
  if (!TLS_VERSIONS.join(' ').includes(versions.join(' '))) {
    throw new ConfigError('the protocols must not leave out a version between two others');
  }
  return versions;
}

const sessionCacheSize: Directive<number> = {
  ...integer({
    default: 20480,
    min: 0,
    max: INT64_MAX,
    summary: 'Sessions are resumed from tickets, which the clients keep.',
  }),
  hasNoEffect: true,
};

/** Those that shape a TLS connection. */
export const tlsContextDirectives = {
  'tls-cert-file': volatileText({ summary: "The server's certificate, with any intermediate ones after it, as PEM." }),
  'tls-key-file': volatileText({ summary: 'Its private key, as PEM.' }),
  'tls-key-file-pass': volatileText({ sensitive: true, summary: 'The passphrase of that key.' }),
  'tls-client-cert-file': volatileText({ summary: 'The certificate for links to other servers, if it is another.' }),
  'tls-client-key-file': volatileText({ summary: 'Its private key.' }),
  'tls-client-key-file-pass': volatileText({ sensitive: true, summary: 'The passphrase of that key.' }),
  'tls-ca-cert-file': volatileText({ summary: 'The authorities whose certificates are trusted, as PEM.' }),
  'tls-ca-cert-dir': volatileText({ summary: 'A folder of such certificates, named by `openssl rehash`.' }),
  'tls-dh-params-file': volatileText({ summary: 'Diffie-Hellman parameters, for the DHE ciphers.' }),
  'tls-auth-clients': choice({
    default: 'yes',
    of: ['no', 'yes', 'optional'],
    summary: 'Whether a client must show a trusted certificate. With `optional`, one that is shown must be trusted.',
  }),
  'tls-protocols': text({
    default: '',
    check: readTlsVersions,
    summary: 'The versions allowed, such as "TLSv1.2 TLSv1.3", which is what empty means.',
  }),
  'tls-ciphers': text({
    default: '',
    summary: "The ciphers up to TLS 1.2, in OpenSSL's notation, by its names or the standard ones.",
  }),
  'tls-ciphersuites': text({ default: '', summary: 'The cipher suites of TLS 1.3, separated by colons.' }),
  'tls-prefer-server-ciphers': boolean({ default: false, summary: "Chooses the cipher by the server's order." }),
  'tls-session-caching': boolean({ default: true, summary: 'Lets a client resume an earlier TLS session.' }),
  'tls-session-cache-timeout': integer({
    default: 300,
    min: 0,
    max: INT32_MAX,
    summary: 'For how many seconds a session can be resumed.',
  }),
  'tls-port': integer({ default: 0, min: 0, max: 65535, summary: 'The TLS port. 0 turns it off.' }),
  'tls-replication': boolean({ default: false, summary: 'Uses TLS for the link to a master, and for Sentinel.' }),
  'tls-cluster': boolean({ default: false, summary: 'Uses TLS for the cluster bus and for MIGRATE.' }),
};

export const tlsDirectives = {
  ...tlsContextDirectives,
  'tls-session-cache-size': sessionCacheSize,
  'tls-auth-clients-user': choice({
    default: 'off',
    of: ['cn', 'off'],
    summary: "With `cn`, a client is logged in as the ACL user that its certificate's common name names.",
  }),
  'bind-source-addr': text({
    default: '',
    check(address) {
      if (address !== '' && isIP(address) === 0) throw new ConfigError('argument must be an IP address');
    },
    summary: 'The local address of links to other servers.',
  }),
};
