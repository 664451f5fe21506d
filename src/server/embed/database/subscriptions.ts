import type { Listener, ReplyOptions, Subscription } from '../api.d.ts';
import { realClearTimeout, realSetTimeout } from '../host/real-timers.ts';
import { checkCommand } from './requests.ts';
import type { Session } from './session.ts';
import type { Sessions } from './sessions.ts';
import { soon } from './transport.ts';

type Verb = 'subscribe' | 'psubscribe';
type Receiver = (message: Buffer, channel: Buffer) => void;

const OPPOSITES = { subscribe: 'unsubscribe', psubscribe: 'punsubscribe' };
const RETRY_MS = 100;

/** All the subscriptions of a database handle share one connection. If that is lost, they are made again. */
export class Subscriptions {
  private readonly receivers: Record<Verb, Map<string, Set<Receiver>>> = {
    subscribe: new Map(),
    psubscribe: new Map(),
  };
  private session: Session | undefined;
  private retry: NodeJS.Timeout | undefined;

  constructor(private readonly sessions: Sessions) {}

  async add(
    verb: Verb,
    given: string | readonly string[],
    listener: Listener<never>,
    options: ReplyOptions = {},
  ): Promise<Subscription> {
    const names = [...new Set([given].flat())];
    checkCommand([verb, ...names]);
    if (typeof listener !== 'function' || names.length === 0 || names.some((name) => typeof name !== 'string')) {
      throw new TypeError(`${verb}() takes a name or a list of names, and then a function`);
    }
    let isActive = true;
    // It runs apart from the decoder, so that an error in it is the program's own, and spoils no other reply.
    const receiver: Receiver = (message, channel) =>
      soon(() => isActive && listener((options.buffers ? message : `${message}`) as never, `${channel}`));
    const unsubscribe = async (): Promise<void> => {
      isActive = false;
      await Promise.all(names.map((name) => this.remove(verb, name, receiver)));
    };
    const session = this.connect();
    const table = this.receivers[verb];
    for (const name of names) table.set(name, (table.get(name) ?? new Set()).add(receiver));
    session.keep(true);
    try {
      await Promise.all(names.map((name) => session.send([verb, name])));
    } catch (error) {
      await unsubscribe();
      throw error;
    }
    return { unsubscribe, [Symbol.asyncDispose]: unsubscribe };
  }

  stop(): void {
    realClearTimeout(this.retry);
  }

  private get isEmpty(): boolean {
    return this.receivers.subscribe.size + this.receivers.psubscribe.size === 0;
  }

  private async remove(verb: Verb, name: string, receiver: Receiver): Promise<void> {
    const table = this.receivers[verb];
    const receivers = table.get(name);
    if (!receivers?.delete(receiver) || receivers.size > 0) return;
    table.delete(name);
    if (this.isEmpty) {
      this.stop();
      this.session?.keep(false);
    }
    // A connection that has ended has no subscriptions either.
    await this.session?.send([OPPOSITES[verb], name]).catch(() => {});
  }

  private connect(): Session {
    if (this.session && this.sessions.closure === undefined) return this.session;
    this.stop();
    const session = this.sessions.create();
    this.session = session;
    session.onPush = (items) => this.take(items as Buffer[]);
    session.keep(!this.isEmpty);
    for (const [verb, table] of Object.entries(this.receivers)) {
      for (const name of table.keys()) session.send([verb, name]).catch(() => {});
    }
    void session.done.then(() => {
      this.session = undefined;
      if (!this.isEmpty && this.sessions.closure === undefined) this.retry = realSetTimeout(this.reconnect, RETRY_MS);
    });
    return session;
  }

  private readonly reconnect = (): void => {
    if (this.sessions.closure === undefined) this.connect();
  };

  private take(items: Buffer[]): boolean {
    const kind = `${items[0]}`;
    if (kind !== 'message' && kind !== 'pmessage') return kind.endsWith('subscribe');
    const receivers = this.receivers[kind === 'message' ? 'subscribe' : 'psubscribe'].get(`${items[1]}`);
    for (const receiver of receivers ?? []) receiver(items[items.length - 1], items[items.length - 2]);
    return false;
  }
}
