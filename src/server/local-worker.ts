import { Hasher } from '../bytes/hasher.ts';
import type { Transport } from '../connection/contract.ts';
import { type Accepted, toNewSocket } from '../io-workers/accepted.ts';
import { WorkerLoop } from '../io-workers/worker-loop.ts';
import type { Router, RouterParts } from './socket-router.ts';

const THREAD = 1;

/** Where sockets cannot pass between threads, the supervisor is the one I/O worker, and serves all that it accepts. */
export class LocalWorker implements Router {
  readonly prefersCore = false;
  private readonly loop: WorkerLoop;

  constructor(private readonly parts: RouterParts) {
    this.loop = new WorkerLoop(parts.links[0], new Hasher(parts.hashSecret));
    this.loop.host.onClosed = () => parts.tally.add(THREAD, -1);
  }

  start(): void {
    this.loop.turn();
  }

  route(socket: Accepted, transport: Transport): void {
    if (transport === 'tls') this.loop.turn();
    this.parts.tally.add(THREAD, 1);
    this.loop.host.adopt(toNewSocket(socket, transport));
  }

  catchUp(): void {
    this.loop.turn();
  }

  async stop(): Promise<void> {
    this.loop.stop();
  }
}
