/** Node takes both kinds of cipher in one list, and counts every name that starts with TLS_ as a suite of TLS 1.3. */
import { createSecureContext, DEFAULT_CIPHERS } from 'node:tls';

const isSuite = (name: string): boolean => /^!?TLS_/.test(name);

/** From the name in the standards, such as TLS_ECDHE_RSA_WITH_AES_128_GCM_SHA256. */
function toOpenSslName(standardName: string): string {
  // Among the older ciphers, a suite of TLS 1.3 counts for as little as any unknown word.
  if (!standardName.includes('_WITH_')) return 'UNKNOWN';
  return standardName
    .replace(/^TLS_(?:RSA_WITH_)?/, '')
    .replace('WITH_', '')
    .replace(/(AES|ARIA|CAMELLIA)_(\d+)(?:_CBC)?/, '$1$2')
    .replace('CCM_8', 'CCM8')
    .replace('POLY1305_SHA256', 'POLY1305')
    .replaceAll('_', '-');
}

/** Takes `tls-ciphers` and `tls-ciphersuites`. Throws if either leaves its versions of TLS with no cipher. */
export function joinCiphers(givenCiphers: string, givenSuites: string): string {
  const defaults = DEFAULT_CIPHERS.split(':');
  const older =
    givenCiphers.replace(/\bTLS_\w+/g, toOpenSslName) || defaults.filter((name) => !isSuite(name)).join(':');
  const suites = givenSuites || defaults.filter(isSuite).join(':');
  if (!suites.split(':').every(isSuite)) throw new Error('the name of a TLS 1.3 suite starts with TLS_');
  const ciphers = `${suites}:${older}`;
  createSecureContext({ ciphers });
  return ciphers;
}
