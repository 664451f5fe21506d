/** All that a Sentinel knows of the world. The server gives it sockets and files; the simulation, models of them. */
import type { LogLevel } from '../log/log-line.ts';
import type { Random } from '../numbers/random.ts';

export class ErrorReply {
  constructor(readonly message: string) {}
}

/** A RESP2 reply. A status and a bulk string are both latin1 text. */
export type PeerReply = string | number | null | ErrorReply | readonly PeerReply[];

/** Neither method is called from inside `connect` or `send`, nor after `close`. */
export interface ConnectionListener {
  onReply(reply: PeerReply): void;
  onClose(): void;
}

export interface Connection {
  /** This end's address, once the connection is established. */
  readonly localIp: string | undefined;
  /** May be called before it is established. */
  send(words: readonly string[]): void;
  close(): void;
}

export interface Network {
  connect(ip: string, port: number, listener: ConnectionListener): Connection;
  /** Answers later with the name's addresses, if it has any, the best first. */
  lookUp(host: string, done: (ips: readonly string[]) => void): void;
  /** The port on which other Sentinels reach this one. */
  readonly ownPort: number;
  /** This Sentinel's own password, or empty. The others are taken to share it. */
  readonly ownPassword: string;
}

export interface ScriptProcess {
  readonly pid: number;
  kill(): void;
}

export interface ScriptRunner {
  isExecutable(path: string): boolean;
  /** Answers later. `signal` is 0 unless one ended the script. */
  run(argv: readonly string[], onExit: (code: number, signal: number) => void): ScriptProcess;
}

export interface Environment {
  readonly random: Random;
  readonly network: Network;
  readonly scripts: ScriptRunner;
  /** Whole milliseconds on a clock that may jump either way. */
  readClock(): number;
  /** Makes these `sentinel` statements durable before it returns, or throws. */
  save(statements: readonly string[][]): void;
  log(level: LogLevel, message: string): void;
  publish(channel: string, message: string): void;
  /** Ends the process at once. */
  crash(): never;
}
