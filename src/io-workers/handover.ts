/**
 * Moves accepted sockets from the supervisor to the thread that will serve them.
 *
 * Where Node can, a TCP socket is transferred in a message. Otherwise its descriptor is sent over a Unix socket between
 * the two threads, just as `cluster` sends one between processes.
 *
 * A thread that is stuck in a script cannot read that Unix socket, so the supervisor keeps its own descriptor until
 * the other side has claimed the duplicate. Offers are numbered, and a shared counter holds the first that is still
 * open: the receiver claims one by moving the counter past it, and the supervisor withdraws all the rest the same way.
 */
import { Socket } from 'node:net';
import { MessageChannel, type MessagePort, receiveMessageOnPort } from 'node:worker_threads';
import type { NewSocket } from '../connection/connection-host.ts';
import type { Transport } from '../connection/contract.ts';
import { StreamLine } from '../connection/line.ts';
import { acceptInvitation, PipeHost, type PipeInvitation } from './handle-pipe.ts';
import { HandleLine } from './node-internals/handle-line.ts';
import { canPassHandles, canTransferSockets, type Handle, takeHandle, wrapHandle } from './node-internals/handles.ts';
import type { HandlePipe } from './node-internals/ipc-pipe.ts';

export type Accepted = Socket | Handle;

/** What the receiving thread is started with. `port` must be in the transfer list. */
export interface HandoverEnd {
  readonly port: MessagePort;
  readonly invitation: PipeInvitation | undefined;
  readonly firstOpenOffer: Int32Array;
}

interface Transfer {
  readonly socket: Socket;
  readonly transport: Transport;
}

interface Offer {
  readonly handle: Handle;
  readonly transport: Transport;
  readonly sent: Promise<void>;
}

/** An offer is one byte, the index of its transport here. */
const TRANSPORTS: readonly Transport[] = ['tcp', 'unix', 'tls'];
const OFFER_CHECK_MS = 10;

/** Where the pipe is used, the supervisor need not make a socket of what it accepts. */
export function needsPipe(hasUnixSocket: boolean): boolean {
  return hasUnixSocket || !canTransferSockets();
}

/** When this is false, the core thread has to accept and serve every socket itself. */
export function canHandOver(hasUnixSocket: boolean): boolean {
  return !needsPipe(hasUnixSocket) || canPassHandles();
}

/** How the sender deals with a receiver that can get stuck. */
export interface Withdrawal {
  isStuck(): boolean;
  takeBack(handle: Handle, transport: Transport): void;
}

export class HandoverSender {
  readonly receivingEnd: HandoverEnd;
  private readonly port: MessagePort;
  private readonly pipeHost: PipeHost | undefined;
  private readonly offers: Offer[] = [];
  private nextOffer = 0;

  constructor(
    hasUnixSocket: boolean,
    private readonly withdrawal?: Withdrawal,
  ) {
    const { port1, port2 } = new MessageChannel();
    this.port = port1;
    this.pipeHost = needsPipe(hasUnixSocket) ? new PipeHost() : undefined;
    const firstOpenOffer = new Int32Array(new SharedArrayBuffer(Int32Array.BYTES_PER_ELEMENT));
    this.receivingEnd = { port: port2, invitation: this.pipeHost?.invitation, firstOpenOffer };
  }

  send(socket: Accepted, transport: Transport): void {
    if (this.pipeHost) {
      const handle = socket instanceof Socket ? takeHandle(socket) : socket;
      void this.pipeHost.pipe.then((pipe) => this.offer(pipe, handle, transport));
    } else {
      this.port.postMessage({ socket: socket as Socket, transport } satisfies Transfer, [socket as never]);
    }
  }

  close(): void {
    this.port.close();
    this.pipeHost?.close();
    for (const { handle } of this.offers.splice(0)) handle.close();
  }

  private offer(pipe: HandlePipe, handle: Handle, transport: Transport): void {
    const sent = new Promise<void>((resolve) =>
      pipe.write(String.fromCharCode(TRANSPORTS.indexOf(transport)), handle, resolve),
    );
    this.nextOffer = (this.nextOffer + 1) | 0;
    if (this.offers.push({ handle, transport, sent }) === 1) void this.settleOffers();
  }

  private async settleOffers(): Promise<void> {
    const { offers, withdrawal } = this;
    const { firstOpenOffer } = this.receivingEnd;
    while (offers.length > 0) {
      const first = (this.nextOffer - offers.length) | 0;
      await Atomics.waitAsync(firstOpenOffer, 0, first, OFFER_CHECK_MS).value;
      const isStuck = withdrawal?.isStuck() ?? false;
      const firstOpen = isStuck ? Atomics.exchange(firstOpenOffer, 0, this.nextOffer) : Atomics.load(firstOpenOffer, 0);
      for (const { handle, sent } of offers.splice(0, (firstOpen - first) | 0)) void sent.then(() => handle.close());
      for (const { handle, transport, sent } of isStuck ? offers.splice(0) : []) {
        void sent.then(() => withdrawal?.takeBack(handle, transport));
      }
    }
  }
}

/** Readies an accepted socket's handle for a ConnectionHost. */
export function toNewSocket(handle: Handle, transport: Transport): NewSocket {
  const descriptor = handle.fd;
  const toSocket = (): Socket => wrapHandle(handle);
  const toLine = () => (canPassHandles() ? new HandleLine(handle) : new StreamLine(toSocket(), descriptor));
  return { transport, descriptor, toLine, toSocket };
}

export class HandoverReceiver {
  /** Settles once offers can arrive. */
  readonly ready: Promise<void>;
  private nextOffer = 0;

  /** `adopt` gets no handle when the process had no descriptor to spare for it. */
  constructor(
    private readonly end: HandoverEnd,
    private readonly adopt: (handle: Handle | undefined, transport: Transport) => void,
  ) {
    end.port.on('message', this.takeTransfer);
    this.ready = end.invitation
      ? acceptInvitation(end.invitation).then((pipe) => pipe.read(this.takeOffer))
      : Promise.resolve();
  }

  /** Adopts transferred sockets without the event loop. */
  receiveNow(): void {
    const { port } = this.end;
    for (let next = receiveMessageOnPort(port); next; next = receiveMessageOnPort(port))
      this.takeTransfer(next.message);
  }

  private readonly takeTransfer = ({ socket, transport }: Transfer): void => this.adopt(takeHandle(socket), transport);

  private readonly takeOffer = (byte: number, handle: Handle | undefined): void => {
    const { firstOpenOffer } = this.end;
    const offer = this.nextOffer;
    this.nextOffer = (offer + 1) | 0;
    if (Atomics.compareExchange(firstOpenOffer, 0, offer, this.nextOffer) === offer) {
      Atomics.notify(firstOpenOffer, 0);
      this.adopt(handle, TRANSPORTS[byte]);
    } else {
      handle?.close();
    }
  };
}
