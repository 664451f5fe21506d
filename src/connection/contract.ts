/** What a thread that owns sockets and the core know of each other, whether a ring or a direct call joins them. */
import type { TlsServerSettings } from '../config/tls-options.ts';
import type { CommandOutline } from '../protocol/command-index.ts';
import type { RequestBatch } from '../protocol/request-batch.ts';

export type Transport = 'tcp' | 'unix' | 'tls';

export interface Peer {
  readonly transport: Transport;
  /** For a Unix socket both hosts are empty and both ports are 0. */
  readonly remoteHost: string;
  readonly remotePort: number;
  readonly localHost: string;
  readonly localPort: number;
  readonly descriptor: number;
  /** From the trusted certificate of a TLS client, in latin1. */
  readonly commonName?: string | undefined;
}

/** Sent by the core before the first connection, and again whenever a part of it changes. */
export interface ConnectionSettings {
  readonly commands: readonly CommandOutline[];
  readonly maxBulkBytes: number;
  readonly maxQueryBytes: number;
  readonly keepAliveSeconds: number;
  readonly tls?: TlsServerSettings | undefined;
}

/**
 * Takes the events of one thread's connections, in order. A connection is known by its slot, which is used again
 * after `closed`; the generation tells its owners apart.
 */
export interface RequestSink {
  /** While true, sockets should not be read. */
  readonly isCongested: boolean;
  opened(slot: number, generation: number, peer: Peer): void;
  /** The batch is valid only during the call. */
  received(slot: number, batch: RequestBatch): void;
  /** The client has finished sending, and may still be reading. */
  inputEnded(slot: number): void;
  /** Output that the kernel had refused has now all been written. */
  drained(slot: number): void;
  closed(slot: number): void;
}
