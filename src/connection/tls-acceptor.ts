import type { Socket } from 'node:net';
import { createServer, type Server, type TLSSocket, type TlsOptions } from 'node:tls';
import { encodeUtf8 } from '../bytes/text.ts';
import type { TlsServerSettings } from '../config/tls-options.ts';
import { RUNTIME } from '../system/runtime.ts';

const HANDSHAKE_LIMIT_MS = 10_000;

/** On Deno: the authorities under which each certificate last passed a full handshake, by its fingerprint. */
const verifiedUnder = new Map<string, string>();

/** For `tls.createServer`. */
export function tlsServerOptions({ context, clientCertificates, ticketKeys }: TlsServerSettings): TlsOptions {
  return {
    ...context,
    ticketKeys: Buffer.from(ticketKeys, 'hex'),
    requestCert: clientCertificates !== 'no',
    rejectUnauthorized: clientCertificates === 'yes',
    handshakeTimeout: HANDSHAKE_LIMIT_MS,
  };
}

/** `commonName` is that of the client's certificate, if it showed one. */
export type OnSecure = (socket: TLSSocket, commonName: string | undefined) => void;

/** Makes TLS sockets of accepted ones. Node offers its checks of a client only through a Server, which never listens. */
export class TlsAcceptor {
  private readonly server: Server;
  /** The handshakes under way, by the two ends of their connections. */
  private readonly pending = new Map<string, OnSecure>();
  private readonly authorities: string;

  constructor(
    settings: TlsServerSettings,
    private readonly limitMs = HANDSHAKE_LIMIT_MS,
  ) {
    this.authorities = `${settings.context.ca}`;
    this.server = createServer(tlsServerOptions(settings));
    this.server.on('secureConnection', (socket) => this.judge(socket));
    this.server.on('tlsClientError', (_, socket) => socket.destroy());
  }

  /** Calls `onSecure` once the client has proved itself, or else closes the socket. */
  accept(socket: Socket, onSecure: OnSecure): void {
    const ends = endsOf(socket);
    // Node's own limit is one on silence, which a client that drips its bytes never reaches.
    const timer = setTimeout(() => socket.destroy(), this.limitMs).unref();
    const settle = (): void => {
      clearTimeout(timer);
      if (this.pending.get(ends) === succeed) this.pending.delete(ends);
    };
    const succeed: OnSecure = (secure, commonName) => {
      settle();
      onSecure(secure, commonName);
    };
    this.pending.set(ends, succeed);
    socket.on('error', () => {}).once('close', settle);
    this.server.emit('connection', socket);
  }

  private judge(socket: TLSSocket): void {
    const onSecure = this.pending.get(endsOf(socket));
    const certificate = socket.getPeerCertificate();
    const isShown = certificate?.raw !== undefined;
    // A subject with several common names has a list of them, and names nobody.
    const name: unknown = certificate?.subject?.CN;
    if (!onSecure || (isShown && !this.isTrusted(socket, certificate.fingerprint256))) socket.destroy();
    else onSecure(socket, typeof name === 'string' ? encodeUtf8(name) : undefined);
  }

  /** Deno ignores `ticketKeys`, and so resumes sessions that were made under other authorities. */
  private isTrusted(socket: TLSSocket, fingerprint: string): boolean {
    if (RUNTIME !== 'Deno' || !socket.authorized) return socket.authorized;
    if (!socket.isSessionReused()) verifiedUnder.set(fingerprint, this.authorities);
    return verifiedUnder.get(fingerprint) === this.authorities;
  }
}

function endsOf({ remoteAddress, remotePort, localAddress, localPort }: Socket): string {
  return `${remoteAddress} ${remotePort} ${localAddress} ${localPort}`;
}
