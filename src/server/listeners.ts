import { lookup } from 'node:dns/promises';
import { chmodSync } from 'node:fs';
import { type AddressInfo, createServer, isIP, type ListenOptions, type Server, type Socket } from 'node:net';
import type { Transport } from '../connection/contract.ts';
import { removeFile } from '../system/file-names.ts';
import { HAS_NAMED_PIPES, shortSocketPath } from '../system/socket-path.ts';

/** Everything that one transport listens on. It replaces whatever that transport listened on before. */
export type Endpoints =
  | { transport: 'tcp' | 'tls'; backlog: number; addresses: readonly string[]; port: number }
  | { transport: 'unix'; backlog: number; path: string; mode: number };

/** Why an address that is marked as optional may be passed over. */
const UNAVAILABLE = ['EADDRNOTAVAIL', 'EAFNOSUPPORT', 'EPROTONOSUPPORT', 'ENOPROTOOPT', 'ENOTSUP'];
const OTHERS_MAY_WRITE = 0o002;
const WILDCARDS = new Map([
  ['*', '0.0.0.0'],
  ['::*', '::'],
]);
const REASONS = new Map([
  ['EADDRINUSE', 'Address already in use'],
  ['EADDRNOTAVAIL', 'Cannot assign requested address'],
  ['EACCES', 'Permission denied'],
]);

function reasonOf({ code = '', message }: NodeJS.ErrnoException): string {
  return REASONS.get(code) ?? message;
}

/** As in Redis, a name stands for its IPv4 address. One that has none is left for `listen` to look up. */
async function addressOf(name: string): Promise<string> {
  return lookup(name, { family: 4 }).then(
    ({ address }) => address,
    () => name,
  );
}

export class Listeners {
  /** Whether a port could not be had because another socket has it. */
  hasMetTakenPort = false;
  private readonly servers = new Map<Transport, Server[]>();

  constructor(
    private readonly accept: (socket: Socket, transport: Transport) => void,
    private readonly warn: (message: string) => void,
    private readonly onListening?: (server: Server, transport: Transport) => void,
  ) {}

  /** Resolves to undefined, or to one line that says why it failed. Nothing of that transport then listens. */
  async listen(endpoints: Endpoints): Promise<string | undefined> {
    const { transport } = endpoints;
    this.close(transport);
    const failure = transport === 'unix' ? await this.listenOnPath(endpoints) : await this.listenOnPort(endpoints);
    if (failure !== undefined) this.close(transport);
    return failure;
  }

  closeAll(): void {
    for (const transport of this.servers.keys()) this.close(transport);
  }

  serversOf(transport: Transport): readonly Server[] {
    return this.servers.get(transport) ?? [];
  }

  /** Listens on a socket that is bound already. */
  adopt(transport: Transport, handle: object, backlog: number): void {
    this.keep(transport, this.createServer(transport).listen(handle, backlog));
  }

  close(transport: Transport): void {
    for (const server of this.servers.get(transport) ?? []) server.close();
    this.servers.delete(transport);
  }

  private async listenOnPort(endpoints: Extract<Endpoints, { port: number }>): Promise<string | undefined> {
    const { transport, addresses, port, backlog } = endpoints;
    for (const address of port === 0 ? [] : addresses) {
      const name = address.replace(/^-/, '');
      const host = WILDCARDS.get(name) ?? (isIP(name) ? name : await addressOf(name));
      const open = (host: string) => this.open(transport, { host, port, backlog, ipv6Only: host.includes(':') });
      let error = await open(host);
      // Deno ignores `ipv6Only`, so its IPv6 wildcard collides with the IPv4 socket that came before.
      if (error?.code === 'EADDRINUSE' && address === '-::*' && this.serversOf(transport).length > 0) {
        error = await open('::1');
        if (!error) this.warn(`Could not listen on all IPv6 addresses, only on ::1. Name any others in 'bind'`);
      }
      if (error && !(address.startsWith('-') && UNAVAILABLE.includes(error.code ?? ''))) {
        this.hasMetTakenPort ||= error.code === 'EADDRINUSE';
        return `Failed listening on port ${port} (${transport}), aborting: ${name}:${port}: ${reasonOf(error)}`;
      }
    }
    return undefined;
  }

  private async listenOnPath({
    path,
    mode,
    backlog,
  }: Extract<Endpoints, { path: string }>): Promise<string | undefined> {
    try {
      const short = shortSocketPath(path);
      // A killed server leaves its socket behind. As in Redis, any other file there gives way too.
      if (!HAS_NAMED_PIPES) removeFile(path);
      // A pipe has no mode, but can be opened to every user.
      const isPublic = HAS_NAMED_PIPES && (mode & OTHERS_MAY_WRITE) !== 0;
      const error = await this.open('unix', {
        path: short.path,
        backlog,
        readableAll: isPublic,
        writableAll: isPublic,
      });
      if (error) short.release();
      else this.servers.get('unix')?.[0].once('close', short.release);
      if (error) throw error;
      if (mode !== 0 && !HAS_NAMED_PIPES) chmodSync(path, mode);
      return undefined;
    } catch (error) {
      return `Failed opening Unix socket ${path}: ${reasonOf(error as NodeJS.ErrnoException)}`;
    }
  }

  private createServer(transport: Transport): Server {
    const server = createServer({ pauseOnConnect: true, allowHalfOpen: true }, (socket) => {
      // Where `ipv6Only` is ignored, IPv4 clients reach a socket that is not meant for them.
      const isStray = (server.address() as AddressInfo | null)?.address === '::' && socket.localAddress?.includes('.');
      if (isStray) socket.destroy();
      else this.accept(socket, transport);
    });
    return server;
  }

  private keep(transport: Transport, server: Server): void {
    server.on('error', (error) => this.warn(`Accepting client connection: ${error.message}`));
    this.onListening?.(server, transport);
    this.servers.set(transport, [...this.serversOf(transport), server]);
  }

  private open(transport: Transport, options: ListenOptions): Promise<NodeJS.ErrnoException | undefined> {
    const server = this.createServer(transport);
    return new Promise((resolve) => {
      server.once('error', resolve).listen({ ...options, exclusive: true }, () => {
        this.keep(transport, server);
        resolve(undefined);
      });
    });
  }
}
