// The certificates of test/fixtures/tls, and servers and clients that use them.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { connect } from 'node:tls';
import { Client } from './client.ts';

export function tlsFile(name) {
  return join(process.cwd(), 'test/fixtures/tls', name);
}

/** A server's certificate and authority. `tls-port` is left to the test. */
export const TLS_ARGS = [
  ...['--tls-cert-file', tlsFile('server.crt'), '--tls-key-file', tlsFile('server.key')],
  ...['--tls-ca-cert-file', tlsFile('ca.crt')],
];

/** Options for a client that trusts the server, and shows this certificate, if any. */
export function tlsClientOptions(name) {
  const read = (file) => readFileSync(tlsFile(file), 'utf8');
  return { ca: read('ca.crt'), ...(name && { cert: read(`${name}.crt`), key: read(`${name}.key`) }) };
}

/** A failed handshake shows as a closed connection. */
export function connectTls(port, options = tlsClientOptions('alice')) {
  return new Client(connect({ host: '127.0.0.1', port, ...options }));
}
