/** What the core and MIGRATE's thread tell each other. */
import type { MessagePort } from 'node:worker_threads';
import type { LinkOptions } from '../../connection/outgoing-link.ts';

/** Commands in RESP, each of which is answered by one line. */
export interface Commands {
  readonly bytes: Uint8Array;
  readonly count: number;
}

export interface Migration {
  readonly host: string;
  readonly port: number;
  readonly linkOptions: LinkOptions;
  /** The longest that the target may stay silent at any one point. */
  readonly timeoutMs: number;
  readonly login: Commands | undefined;
  /** Sent unless the connection has sent the same before. */
  readonly select: Commands;
  /** Sent only once the two others have succeeded, so that no key can reach the wrong database. */
  readonly restores: Commands;
}

export type Failure = 'connecting' | 'writing' | 'reading';

export interface Outcome {
  /** The target's lines for the first so many restores, as latin1. */
  readonly replies: readonly string[];
  /** Its line for a login or a selection that failed. */
  readonly refusal?: string;
  readonly failure?: Failure;
}

/** The words of the memory that they share. */
export enum Gauge {
  /** Raised at each outcome, and every PULSE_MS until then. */
  Pulse,
  CachedSockets,
  Count,
}

export const PULSE_MS = 250;

export interface MigrationThreadData {
  readonly port: MessagePort;
  readonly gauges: Int32Array;
}

export function isSuccess(line: string): boolean {
  return line.startsWith('+');
}
