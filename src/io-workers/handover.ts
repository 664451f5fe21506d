/**
 * Passes sockets between the supervisor and one other thread, just as `cluster` passes them between processes. Node's
 * own transfer of a socket in a message is of no use, since every child process inherits the descriptor that it makes.
 *
 * A thread that is stuck in a script cannot read the pipe, so the supervisor keeps its own descriptor until the other
 * side has claimed the duplicate. Offers are numbered, and a shared counter holds the first that is still open: the
 * receiver claims one by moving the counter past it, and the supervisor withdraws all the rest the same way.
 */
import { acceptInvitation, PipeHost, type PipeInvitation } from './handle-pipe.ts';
import type { Handle } from './node-internals/handles.ts';
import type { HandlePipe, Parcel } from './node-internals/ipc-pipe.ts';

/** The kind of a parcel: a new socket of some transport, or the duplicate of a connection that is to move. */
export const SOCKET_KINDS = ['tcp', 'unix', 'tls', 'moving'] as const;
export const MOVING = SOCKET_KINDS.indexOf('moving');

/** An open offer can take two descriptors, so only so many are made at a time. */
export const MAX_OPEN_OFFERS = 8;
const OFFER_CHECK_MS = 10;

/** What the other thread is started with. */
export interface HandoverEnd {
  readonly invitation: PipeInvitation;
  readonly firstOpenOffer: Int32Array;
}

interface Offer {
  readonly handle: Handle;
  readonly parcel: Parcel;
  sent?: Promise<void>;
}

/** What the supervisor does about one thread. */
export interface HandoverOwner {
  isStuck(): boolean;
  /** The thread got stuck before it claimed this. */
  takeBack(parcel: Parcel, handle: Handle): void;
  /** The thread has sent this, for another. */
  relay(parcel: Required<Parcel>, handle: Handle): void;
}

/** The supervisor's end. */
export class HandoverSender {
  readonly receivingEnd: HandoverEnd;
  private readonly pipeHost = new PipeHost();
  private readonly waiting: Offer[] = [];
  private readonly open: Offer[] = [];
  private nextOffer = 0;
  private isOffering = false;

  constructor(private readonly owner: HandoverOwner) {
    const firstOpenOffer = new Int32Array(new SharedArrayBuffer(Int32Array.BYTES_PER_ELEMENT));
    this.receivingEnd = { invitation: this.pipeHost.invitation, firstOpenOffer };
    void this.pipeHost.pipe.then((pipe) => pipe.receive((parcel, handle) => handle && owner.relay(parcel, handle)));
  }

  send(parcel: Parcel, handle: Handle): void {
    this.waiting.push({ handle, parcel });
    if (!this.isOffering) void this.offerAll();
  }

  close(): void {
    this.pipeHost.close();
  }

  private async offerAll(): Promise<void> {
    const { waiting, open } = this;
    this.isOffering = true;
    const pipe = await this.pipeHost.pipe;
    while (waiting.length + open.length > 0) {
      for (const offer of waiting.splice(0, MAX_OPEN_OFFERS - open.length)) this.offer(pipe, offer);
      const first = (this.nextOffer - open.length) | 0;
      await Atomics.waitAsync(this.receivingEnd.firstOpenOffer, 0, first, OFFER_CHECK_MS).value;
      this.settle(first);
    }
    this.isOffering = false;
  }

  private offer(pipe: HandlePipe, offer: Offer): void {
    offer.sent = new Promise((resolve) => pipe.send(offer.parcel, offer.handle, resolve));
    this.open.push(offer);
    this.nextOffer = (this.nextOffer + 1) | 0;
  }

  private settle(first: number): void {
    const { waiting, open, owner } = this;
    const { firstOpenOffer } = this.receivingEnd;
    const isStuck = owner.isStuck();
    const firstOpen = isStuck ? Atomics.exchange(firstOpenOffer, 0, this.nextOffer) : Atomics.load(firstOpenOffer, 0);
    for (const { handle, sent } of open.splice(0, (firstOpen - first) | 0)) void sent?.then(() => handle.close());
    if (!isStuck) return;
    for (const { parcel, handle, sent } of [...open.splice(0), ...waiting.splice(0)]) {
      void Promise.resolve(sent).then(() => owner.takeBack(parcel, handle));
    }
  }
}

/** The other thread's end. `take` gets no handle when the process had no descriptor to spare for it. */
export async function receiveHandovers(
  { invitation, firstOpenOffer }: HandoverEnd,
  take: (parcel: Required<Parcel>, handle: Handle | undefined) => void,
): Promise<HandlePipe> {
  const pipe = await acceptInvitation(invitation);
  let nextOffer = 0;
  pipe.receive((parcel, handle) => {
    const offer = nextOffer;
    nextOffer = (offer + 1) | 0;
    if (Atomics.compareExchange(firstOpenOffer, 0, offer, nextOffer) === offer) {
      Atomics.notify(firstOpenOffer, 0);
      take(parcel, handle);
    } else {
      handle?.close();
    }
  });
  return pipe;
}
