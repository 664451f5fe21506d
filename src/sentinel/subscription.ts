import type { Address } from './addresses.ts';
import { NEVER } from './clock.ts';
import type { Context } from './context.ts';
import { ErrorReply } from './environment.ts';
import { HELLO_CHANNEL } from './hello.ts';
import { Link, type Manners } from './link.ts';

/** This Sentinel's own messages come back to it, so a link that carries none for so many periods is broken. */
const MAX_SILENT_PERIODS = 3;

/** Listens to the hello channel of one server. */
export class HelloSubscription {
  readonly link: Link;
  isActive = false;
  private lastHeardMs = NEVER;

  constructor(
    private readonly context: Context,
    address: Address,
    manners: Manners,
    onHello: (text: string) => void,
  ) {
    this.link = new Link(context, address, manners, 'pubsub', {
      onOpen: () => this.subscribe(),
      onClose: () => {
        this.isActive = false;
      },
      onMessage: (message) => {
        this.lastHeardMs = context.clock.nowMs;
        if (Array.isArray(message) && message[0] === 'message' && typeof message[2] === 'string') onHello(message[2]);
      },
    });
  }

  tick(): void {
    const { clock, timings } = this.context;
    this.link.maintain(clock.since(this.lastHeardMs) > timings['publish-period'].value * MAX_SILENT_PERIODS);
  }

  private subscribe(): void {
    this.link.send(['SUBSCRIBE', HELLO_CHANNEL], (reply) => {
      if (reply instanceof ErrorReply) this.link.close();
      else this.isActive = true;
    });
  }
}
