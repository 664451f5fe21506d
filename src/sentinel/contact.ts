import type { Address } from './addresses.ts';
import { Pacer } from './clock.ts';
import type { Context } from './context.ts';
import { ErrorReply, type PeerReply } from './environment.ts';
import { Link, type Manners, NOT_SERVING } from './link.ts';

/** For each user of a link. It bounds what piles up for a server that has stopped reading. */
const MAX_PENDING = 100;

export interface ContactListener {
  onOpen(): void;
  /** Gets the first word of each answer to PING. */
  onPingReply(word: string): void;
}

/** The link that carries commands to a server or a Sentinel, and what its pings tell. */
export class Contact {
  readonly link: Link;
  /** How many members rely on it. */
  userCount = 1;
  /** Since when a sign of life has been overdue, if one is. */
  awaitedSinceMs: number | undefined;
  lastReplyMs: number;
  lastSignOfLifeMs: number;
  private readonly pings: Pacer;

  constructor(
    private readonly context: Context,
    address: Address,
    manners: Manners,
    private readonly listener?: ContactListener,
  ) {
    const { clock } = context;
    this.awaitedSinceMs = this.lastReplyMs = this.lastSignOfLifeMs = clock.nowMs;
    this.pings = new Pacer(clock);
    this.link = new Link(context, address, manners, 'cmd', {
      onOpen: () => {
        this.pings.hurry();
        listener?.onOpen();
      },
      onClose: () => this.awaitSignOfLife(),
    });
  }

  get silenceMs(): number {
    return this.awaitedSinceMs === undefined ? 0 : this.context.clock.since(this.awaitedSinceMs);
  }

  /** Whether routine commands should be sent now. */
  get isReady(): boolean {
    return this.link.localIp !== undefined && this.link.pendingCount < MAX_PENDING * this.userCount;
  }

  tick(downAfterMs: number): void {
    const { clock, timings } = this.context;
    this.link.maintain(Math.min(this.silenceMs, clock.since(this.lastReplyMs)) > downAfterMs / 2);
    if (this.link.pendingCount >= MAX_PENDING * this.userCount) this.awaitSignOfLife();
    if (!this.isReady || !this.pings.takeTurn(Math.min(downAfterMs, timings['ping-period'].value))) return;
    this.awaitSignOfLife();
    this.link.send(['PING'], (reply) => this.hear(reply));
  }

  private awaitSignOfLife(): void {
    this.awaitedSinceMs ??= this.context.clock.nowMs;
  }

  private hear(reply: PeerReply): void {
    const [word] = String(reply instanceof ErrorReply ? reply.message : reply).split(' ', 1);
    this.lastReplyMs = this.context.clock.nowMs;
    if (word === 'PONG' || NOT_SERVING.test(word)) {
      this.lastSignOfLifeMs = this.lastReplyMs;
      this.awaitedSinceMs = undefined;
    }
    this.listener?.onPingReply(word);
    // The server may accept the credentials by the next time.
    if (word === 'NOAUTH') this.link.close();
  }
}

/** Two Sentinels need one link between them, however many masters they both watch. */
export class ContactPool {
  private readonly contacts = new Map<string, Contact>();

  acquire(key: string, create: () => Contact): Contact {
    const shared = this.contacts.get(key);
    if (shared) shared.userCount++;
    const contact = shared ?? create();
    this.contacts.set(key, contact);
    return contact;
  }

  release(key: string): void {
    const contact = this.contacts.get(key);
    if (!contact || --contact.userCount > 0) return;
    contact.link.close();
    this.contacts.delete(key);
  }

  reconnectAll(): void {
    for (const { link } of this.contacts.values()) link.close();
  }
}
