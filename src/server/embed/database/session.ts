import type { Command } from '../api.d.ts';
import { ReplyDecoder, type ReplyListener } from './reply-decoder.ts';
import type { Channel, ChannelEvents, Transport } from './transport.ts';

/** A command that has been sent. They form a queue, in the order of their replies. */
interface Pending {
  readonly wantsBytes: boolean;
  readonly resolve: (value: never) => void;
  readonly reject: (error: Error) => void;
  next: Pending | undefined;
}

export interface SessionOwner {
  readonly transport: Transport;
  /** What the commands that were waiting are rejected with, when their connection has ended. */
  lossError(): Error;
  ended(session: Session): void;
}

/** One connection, on which replies are matched to their commands. */
export class Session implements ChannelEvents, ReplyListener {
  isClosed = false;
  /** Set on a connection that subscribes. It gets Buffers, and returns whether the push answers the next command. */
  onPush: ((items: unknown[]) => boolean) | undefined;
  readonly done: Promise<void>;
  private finish!: () => void;
  private readonly channel: Channel;
  private readonly decoder = new ReplyDecoder(this);
  private first: Pending | undefined;
  private last: Pending | undefined;
  private isHeld = false;
  private isKept = false;
  private refusal: Error | undefined;

  constructor(private readonly owner: SessionOwner) {
    const { transport } = owner;
    this.done = new Promise((resolve) => {
      this.finish = resolve;
    });
    this.channel = transport.connect(this);
    const login = transport.password === '' ? [] : ['AUTH', 'default', transport.password];
    // A connection past `maxclients` is told so and closed, and its commands must give that reason.
    const noteRefusal = (error: Error): void => {
      this.refusal = error;
    };
    this.enqueue(['HELLO', 3, ...login], { wantsBytes: false, resolve() {}, reject: noteRefusal, next: undefined });
  }

  get wantsBytes(): boolean {
    return this.onPush !== undefined || this.first?.wantsBytes === true;
  }

  get isWaiting(): boolean {
    return this.first !== undefined;
  }

  /** The command must have been checked. An error reply rejects. */
  send<T>(command: Command, wantsBytes = false): Promise<T> {
    return new Promise((resolve, reject) => {
      if (this.isClosed) reject(this.owner.lossError());
      else this.enqueue(command, { wantsBytes, resolve, reject, next: undefined });
    });
  }

  /** Whether it keeps the process alive even when no command is waiting. */
  keep(isKept: boolean): void {
    this.isKept = isKept;
    this.updateHold();
  }

  /** Resolves once the commands that were sent have been answered, or rejected if they were blocked. */
  end(): Promise<void> {
    if (!this.isClosed) this.channel.end();
    this.keep(true);
    return this.done;
  }

  received(bytes: Buffer, start: number, end: number): void {
    this.decoder.feed(bytes, start, end);
  }

  replied(value: unknown): void {
    const pending = this.first;
    if (!pending) return;
    this.first = pending.next;
    if (!this.first) {
      this.last = undefined;
      this.updateHold();
    }
    if (value instanceof Error) pending.reject(value);
    else pending.resolve(value as never);
  }

  pushed(items: unknown[]): void {
    if (this.onPush?.(items)) this.replied(undefined);
  }

  closed(): void {
    this.isClosed = true;
    const error = this.first && (this.refusal ?? this.owner.lossError());
    while (this.first) this.replied(error);
    this.updateHold();
    this.owner.ended(this);
    this.finish();
  }

  private enqueue(command: Command, pending: Pending): void {
    this.channel.send(command);
    if (this.last) this.last.next = pending;
    else this.first = pending;
    this.last = pending;
    this.updateHold();
  }

  private updateHold(): void {
    const isHeld = !this.isClosed && (this.isKept || this.first !== undefined);
    if (isHeld !== this.isHeld) this.channel.hold(isHeld);
    this.isHeld = isHeld;
  }
}
