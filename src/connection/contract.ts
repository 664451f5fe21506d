/** What a thread that owns sockets and the core know of each other, whether a ring or a direct call joins them. */
import type { Slice } from '../bytes/slice.ts';
import type { TlsServerSettings } from '../config/tls-options.ts';
import type { CommandOutline } from '../protocol/command-index.ts';
import type { RequestBatch } from '../protocol/request-batch.ts';

export type Transport = 'tcp' | 'unix' | 'tls';

export const TOO_MANY_CLIENTS = 'ERR max number of clients reached';
/** A connection that is moving to another thread has a descriptor on each. There is always room for so many. */
export const LEAST_MOVES_UNDER_WAY = 16;
/** Each argument becomes an object on the core's heap, and handlers may put them all in one Set, which ends at 2^24. */
export const MAX_ARGUMENT_COUNT = 16_000_000;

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
  readonly tuning?: Tuning;
}

/** See config/directives/tuning.ts. 0 turns each off. */
export interface Tuning {
  readonly maxBatchReads: number;
  readonly lingerMs: number;
  readonly sampleInterval: number;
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
  /** The next batch of this connection is a sample, and Op.Sampled must follow its replies. See stage-marks.ts. */
  sampled(slot: number): void;
  /** The client has finished sending, and may still be reading. */
  inputEnded(slot: number): void;
  /** Output that the kernel had refused has now all been written. */
  drained(slot: number): void;
  /** The duplicate of a moving connection has come, and waits for Op.Resume. */
  arrived(slot: number, generation: number, ticket: number, descriptor: number): void;
  /**
   * Answers Op.Release: all output is written, and nothing more is read. `unfinished` is what has come of the next
   * request, valid only during the call. It is missing if all further input is to be thrown away.
   */
  released(slot: number, unfinished: Slice | undefined): void;
  closed(slot: number): void;
}
