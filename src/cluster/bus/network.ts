import type { Message } from './message.ts';

/** Carries messages in order, until it breaks. It never calls its listener from inside one of these methods. */
export interface Connection {
  readonly localIp: string;
  readonly remoteIp: string;
  /** What has been sent and has not left yet. */
  readonly backlogBytes: number;
  /** What has arrived of the next message. */
  readonly partialBytes: number;
  /** May be called before the connection is open. */
  send(messages: readonly Message[]): void;
  /** The listener hears nothing more. */
  close(): void;
}

export interface ConnectionListener {
  /** Only for a connection that this side asked for. */
  opened(): void;
  received(message: Message): void;
  /** It broke, or never came about. */
  closed(): void;
}

export interface Network {
  connect(ip: string, port: number, listener: ConnectionListener): Connection;
}
