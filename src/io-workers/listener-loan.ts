/**
 * Lends the TCP listeners to the core, for as long as its clients connect anew for each request or two. Accepting on one
 * thread and serving on another would then take a third of the server's time.
 *
 * It is only a loan because an event loop accepts one connection a turn, which is too few where turns are long, and
 * none while the core is stuck in a script. A listener always has an owner, so no connection is refused meanwhile.
 */

import type { Config } from '../config/config.ts';
import { acceptInvitation, PipeHost, type PipeInvitation } from './handle-pipe.ts';
import { tuneHandle } from './node-internals/handle-socket.ts';
import { type Handle, listenOn } from './node-internals/handles.ts';
import type { HandlePipe } from './node-internals/ipc-pipe.ts';

enum Message {
  Borrow,
  /** Carries a listener either way. Its ticket is how many more follow. */
  Listener,
  /** The core has them all, and the supervisor can close its own. */
  Taken,
  /** The core waits to hear that all its earlier messages have been acted on. */
  Settle,
}

function sendListeners(pipe: HandlePipe, handles: readonly Handle[]): void {
  for (const [index, handle] of handles.entries()) {
    pipe.send({ kind: Message.Listener, ticket: handles.length - 1 - index }, handle);
  }
}

/** Gathers what `sendListeners` sent. */
class Delivery {
  private readonly handles: (Handle | undefined)[] = [];

  /** `take` gets none if one was lost for want of a descriptor. */
  constructor(private readonly take: (handles: Handle[] | undefined) => void) {}

  add(handle: Handle | undefined, followerCount: number): void {
    this.handles.push(handle);
    if (followerCount > 0) return;
    if (this.handles.includes(undefined)) this.drop();
    this.take(this.handles.length > 0 ? (this.handles.splice(0) as Handle[]) : undefined);
  }

  drop(): void {
    for (const handle of this.handles.splice(0)) handle?.close();
  }
}

export interface ListenerOwner {
  handles(): Handle[];
  close(): void;
  /** Without handles, it must listen afresh. */
  reopen(handles: Handle[] | undefined): void;
  confirmSettled(): void;
}

/** The supervisor's side. */
export function lendListeners(owner: ListenerOwner): PipeHost {
  const host = new PipeHost();
  const delivery = new Delivery((handles) => owner.reopen(handles));
  void host.pipe.then((pipe) =>
    pipe.receive(({ kind, ticket }, handle) => {
      if (kind === Message.Borrow) sendListeners(pipe, owner.handles());
      else if (kind === Message.Taken) owner.close();
      else if (kind === Message.Listener) delivery.add(handle, ticket);
      else owner.confirmSettled();
    }),
  );
  return host;
}

/** The core's side. Nothing but the arrival of the listeners needs the event loop. */
export class ListenerBorrower {
  private pipe: HandlePipe | undefined = undefined;
  private held: Handle[] = [];
  private isAsking = false;
  private readonly delivery = new Delivery((handles) => this.take(handles));

  constructor(
    invitation: PipeInvitation,
    private readonly config: Config,
    private readonly accept: (socket: Handle, isTuned: boolean) => void,
  ) {
    config.onChange(['tcp-keepalive'], () => this.giveBack());
    void acceptInvitation(invitation).then((pipe) => {
      this.pipe = pipe;
      pipe.receive(({ ticket }, handle) => this.delivery.add(handle, ticket));
    });
  }

  borrow(): void {
    if (this.pipe === undefined || this.isAsking || this.held.length > 0) return;
    this.isAsking = true;
    this.pipe.send({ kind: Message.Borrow });
  }

  giveBack(): void {
    if (this.pipe !== undefined) sendListeners(this.pipe, this.held);
    for (const handle of this.held.splice(0)) handle.close();
  }

  /** Afterwards the supervisor has the only descriptors of the listeners, so that closing them frees the port. */
  settle(awaitConfirmation: () => void): void {
    if (this.pipe === undefined) return;
    this.giveBack();
    this.pipe.send({ kind: Message.Settle });
    awaitConfirmation();
    this.pipe.discard();
    this.delivery.drop();
    this.isAsking = false;
  }

  private take(handles: Handle[] | undefined): void {
    this.isAsking = false;
    if (handles === undefined) return;
    this.held = handles;
    for (const handle of handles) this.listen(handle);
    this.pipe?.send({ kind: Message.Taken });
  }

  /** A socket inherits its listener's options, which saves five system calls, unless it was waiting already. */
  private listen(listener: Handle): void {
    const backlog = this.config.get('tcp-backlog');
    let acceptedCount = 0;
    tuneHandle(listener, this.config.get('tcp-keepalive'));
    listenOn(listener, backlog, (socket) => this.accept(socket, acceptedCount++ > backlog));
  }
}
