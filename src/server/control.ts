/** What the supervisor and the core thread say to each other. */

import { type MessagePort, receiveMessageOnPort } from 'node:worker_threads';
import type { HashSecret } from '../bytes/hasher.ts';
import type { ConfigSource } from '../config/command-line.ts';
import type { PipeInvitation } from '../io-workers/handle-pipe.ts';
import type { LinkMemory } from '../io-workers/link.ts';
import type { Intake } from '../io-workers/socket-intake.ts';
import type { Embedding } from './embed/core/controls.ts';
import type { Endpoints } from './listeners.ts';
import type { FileBudget } from './open-files.ts';
import type { LogMessage } from './open-log.ts';

export interface CoreThreadData {
  readonly source: ConfigSource;
  readonly hashSecret: HashSecret;
  readonly seed: number;
  readonly bell: SharedArrayBuffer;
  readonly links: readonly LinkMemory[];
  /** Missing where sockets cannot pass between threads. The supervisor then serves them all. */
  readonly intake: Intake | undefined;
  /** The way to borrow the listeners, if new connections all start on the core. */
  readonly loan: PipeInvitation | undefined;
  readonly tally: SharedArrayBuffer;
  readonly fileBudget: FileBudget;
  /** 1 while the core is stuck in a command. */
  readonly stuckFlag: Int32Array;
  readonly embedding: Embedding | undefined;
}

/** What a start failed for want of, because another server had it. */
export type Taken = 'port' | 'files';

export type CoreMessage =
  | LogMessage
  | { readonly type: 'title'; readonly title: string }
  | { readonly type: 'listening' | 'ready' }
  /** The start failed, for a reason that has been logged. */
  | { readonly type: 'failed'; readonly reason: string; readonly taken: Taken | undefined }
  /** The core waits for the listeners to close, so that a client that sees its connection end cannot make another. */
  | { readonly type: 'stopping' }
  | { readonly type: 'listen'; readonly endpoints: Endpoints };

export type ShutdownSignal = 'SIGINT' | 'SIGTERM';

export type SupervisorMessage =
  { readonly type: 'shutdown'; readonly cause: ShutdownSignal } | { readonly type: 'kill' };

/**
 * For a thread that may look for the message with `receiveMessageOnPort`, on a port that also has a listener. Deno keeps
 * the first message that arrives for the listener, until the event loop runs again. So an empty one goes ahead.
 */
export function postUrgently(port: Pick<MessagePort, 'postMessage'>, message: unknown): void {
  port.postMessage(null);
  port.postMessage(message);
}

/** Carries the answer to a message that the core waits for, since CONFIG SET cannot return to the event loop. */
export interface AnswerChannel {
  readonly port: MessagePort;
  readonly isAnswered: Int32Array;
}

export function sendAnswer({ port, isAnswered }: AnswerChannel, answer: unknown, ports: MessagePort[] = []): void {
  port.postMessage(answer, ports);
  Atomics.store(isAnswered, 0, 1);
  Atomics.notify(isAnswered, 0);
}

export function waitForAnswer<T>({ port, isAnswered }: AnswerChannel): T {
  while (Atomics.exchange(isAnswered, 0, 0) === 0) Atomics.wait(isAnswered, 0, 0);
  return receiveMessageOnPort(port)?.message;
}
