import { connect, isIP, type Socket } from 'node:net';
import { connect as connectSecurely } from 'node:tls';
import { encodeUtf8 } from '../../bytes/text.ts';
import { CheckFailure } from '../failure.ts';
import type { Address } from './address.ts';
import { Refusal, ReplyParser, type Value } from './reply-parser.ts';

export type Word = string | number;

interface Waiter {
  resolve(reply: Value): void;
  reject(failure: Error): void;
}

function openSocket({ socket, tls }: Address): Socket {
  if (!tls) return connect(socket);
  const servername = 'host' in socket && !isIP(socket.host) ? socket.host : undefined;
  return connectSecurely({ ...socket, ...tls, servername: tls.servername ?? servername });
}

/** A name with several addresses fails with an error for each, and no message of its own. */
function reasonOf(error: Error & { reason?: string }): string {
  return error instanceof AggregateError ? error.errors.map(reasonOf).join('; ') : (error.reason ?? error.message);
}

/** A client of one server. The commands that are sent in one turn of the event loop leave as one pipeline. */
export class RemoteConnection {
  /** Takes the replies that no command waits for, as after MONITOR. */
  onUnasked: (reply: Value) => void = () => {};
  /** Resolves when the connection has ended, for whatever reason. */
  readonly closed: Promise<void>;
  private readonly socket: Socket;
  private waiters: Waiter[] = [];
  private answeredCount = 0;
  private unsent = '';
  private failure: CheckFailure | undefined = undefined;

  /** It ends by itself once it has received `maxBytes`. */
  constructor(
    readonly address: Address,
    timeoutMs: number,
    maxBytes = Number.POSITIVE_INFINITY,
  ) {
    const parser = new ReplyParser((reply) => this.deliver(reply));
    const socket = openSocket(address).setEncoding('latin1').setNoDelay(true).setTimeout(timeoutMs);
    this.socket = socket;
    this.closed = new Promise((resolve) => socket.on('close', () => resolve()));
    socket.on('data', (piece: string) => {
      try {
        parser.feed(piece);
      } catch (error) {
        this.fail((error as Error).message);
      }
      if (socket.bytesRead >= maxBytes) this.close();
    });
    socket.on('timeout', () => this.waiters.length > 0 && this.fail(`no answer for ${timeoutMs / 1000} seconds`));
    socket.on('error', (error) => this.fail(reasonOf(error)));
    socket.on('close', () => this.fail('it closed the connection'));
  }

  /** Connects and logs in. */
  static async open(address: Address, timeoutMs: number, maxBytes?: number): Promise<RemoteConnection> {
    const connection = new RemoteConnection(address, timeoutMs, maxBytes);
    const { label, user, password, tls } = address;
    const login = (user === '' ? [password] : [user, password]).map(encodeUtf8);
    const isAnonymous = user + password === '';
    let advice = '';
    connection.socket.once('connect', () => {
      advice = tls ? '. For TLS, see --cacert, --cert and --key.' : '. If the port is for TLS, use rediss://.';
    });
    const reply = await (isAnonymous ? connection.ask('PING') : connection.ask('AUTH', ...login)).catch((failure) => {
      throw new CheckFailure(failure.message + advice);
    });
    if (!(reply instanceof Refusal) || reply.message.startsWith('NOPERM')) return connection;
    connection.close();
    advice = reply.message.startsWith('NOAUTH') ? ' Put the password in the URL, or in REDISCLI_AUTH.' : '';
    // A server that lacks AUTH repeats its arguments.
    throw new CheckFailure(`${label} refused the connection: ${reply.message.replace(/, with args.*/, '')}${advice}`);
  }

  /** Resolves to the reply, also if that is an error. Rejects with CheckFailure if the connection is lost. */
  ask<T extends Value = Value>(...words: Word[]): Promise<T | Refusal> {
    if (this.failure) return Promise.reject(this.failure);
    if (this.unsent === '') setImmediate(() => this.flush());
    this.unsent += `*${words.length}\r\n`;
    for (const word of words) this.unsent += `$${String(word).length}\r\n${word}\r\n`;
    return new Promise((resolve, reject) => this.waiters.push({ resolve: resolve as Waiter['resolve'], reject }));
  }

  /** Like `ask`, but an error reply is thrown. */
  async call<T extends Value = Value>(...words: Word[]): Promise<T> {
    const reply = await this.ask<T>(...words);
    if (reply instanceof Refusal) throw this.explain(String(words[0]), reply);
    return reply;
  }

  /** The same refusal, saying who refused what. */
  explain(command: string, { message }: Refusal): Refusal {
    return new Refusal(`${this.address.label} refused ${command}: ${message}`);
  }

  close(): void {
    this.socket.destroy();
  }

  private flush(): void {
    if (!this.socket.destroyed) this.socket.write(this.unsent, 'latin1');
    this.unsent = '';
  }

  private deliver(reply: Value): void {
    if (this.waiters.length === 0) {
      this.onUnasked(reply);
      return;
    }
    this.waiters[this.answeredCount++].resolve(reply);
    if (this.answeredCount * 2 < this.waiters.length) return;
    this.waiters = this.waiters.slice(this.answeredCount);
    this.answeredCount = 0;
  }

  private fail(reason: string): void {
    this.failure ??= new CheckFailure(`Cannot talk to ${this.address.label}: ${reason}`);
    for (const { reject } of this.waiters.splice(0)) reject(this.failure);
    this.close();
  }
}
