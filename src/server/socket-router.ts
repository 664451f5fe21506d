import type { Worker } from 'node:worker_threads';
import type { HashSecret } from '../bytes/hasher.ts';
import type { Config } from '../config/config.ts';
import { BY_LOAD } from '../config/directives/network.ts';
import type { Transport } from '../connection/contract.ts';
import type { Accepted } from '../io-workers/accepted.ts';
import { HandoverSender, MOVING, SOCKET_KINDS } from '../io-workers/handover.ts';
import type { IoWorkerData } from '../io-workers/io-worker.ts';
import type { LinkMemory } from '../io-workers/link.ts';
import type { Handle } from '../io-workers/node-internals/handles.ts';
import type { Parcel } from '../io-workers/node-internals/ipc-pipe.ts';
import type { Intake } from '../io-workers/socket-intake.ts';
import type { SocketTally } from '../io-workers/socket-tally.ts';
import { KeptProgram } from '../system/kept-program.ts';
import { SMALL_HEAP } from './threads.ts';

const CORE = 0;
const WORKER_LIMITS = { codeRangeSizeMb: 32, maxOldGenerationSizeMb: 2048, ...SMALL_HEAP };

export interface RouterParts {
  readonly config: Config;
  readonly links: readonly LinkMemory[];
  readonly hashSecret: HashSecret;
  readonly tally: SocketTally;
  isCoreStuck(): boolean;
  crash(thread: string, error: unknown): void;
}

/** Where the supervisor puts the sockets that it accepts. */
export interface Router {
  /** Missing if the core gets no sockets. */
  readonly coreIntake?: Intake;
  /** Whether every plain connection starts on the core, unless that is stuck. */
  readonly prefersCore: boolean;
  /** Comes after the core has published its settings, which a worker needs first. It may be called again. */
  start(): void;
  route(socket: Accepted, transport: Transport): void;
  /** For one that serves sockets itself: passes on the requests that it has read, and writes the replies that wait. */
  catchUp?(): void;
  /** Comes after the core has ended. Its last replies are still sent. */
  stop(): Promise<void>;
}

/** Runs the I/O workers, chooses the first thread of each connection, and relays those that move. */
export class SocketRouter implements Router {
  readonly coreIntake: Intake;
  readonly prefersCore: boolean;
  /** By thread. */
  private readonly senders: HandoverSender[] = [];
  private readonly workers = new Map<Worker, Promise<unknown>>();
  private readonly program = new KeptProgram('io-worker');

  constructor(private readonly parts: RouterParts) {
    this.prefersCore = parts.config.get('io-threads') === 1 || parts.config.get('io-core-clients') === BY_LOAD;
    this.coreIntake = this.addThread(parts.isCoreStuck);
  }

  start(): void {
    while (this.senders.length < this.parts.config.get('io-threads')) this.addWorker();
  }

  /** The core serves only what it could still serve from inside a stuck script, which leaves out TLS. */
  route(socket: Accepted, transport: Transport): void {
    const { config, tally, isCoreStuck } = this.parts;
    const hasRoom = this.prefersCore || tally.countOf(CORE) < config.get('io-core-clients');
    const isForCore = hasRoom && transport !== 'tls' && !isCoreStuck();
    this.send(isForCore ? CORE : this.emptiestWorker(), { kind: SOCKET_KINDS.indexOf(transport) }, socket as Handle);
  }

  async stop(): Promise<void> {
    for (const worker of this.workers.keys()) worker.postMessage('stop');
    await Promise.all(this.workers.values());
    for (const sender of this.senders) sender.close();
  }

  private send(thread: number, parcel: Parcel, handle: Handle): void {
    this.parts.tally.add(thread, 1);
    this.senders[thread].send(parcel, handle);
  }

  private emptiestWorker(): number {
    const { tally } = this.parts;
    if (this.workers.size === 0) this.addWorker();
    let best = 1;
    for (let thread = 2; thread < this.senders.length; thread++) {
      if (tally.countOf(thread) < tally.countOf(best)) best = thread;
    }
    return best;
  }

  private addThread(isStuck: () => boolean): Intake {
    const { tally } = this.parts;
    const thread = this.senders.length;
    const sender = new HandoverSender({
      isStuck,
      relay: (parcel, handle) => this.send(parcel.thread, parcel, handle),
      takeBack: (parcel, handle) => {
        tally.add(thread, -1);
        if (parcel.kind === MOVING) handle.close();
        else this.send(this.emptiestWorker(), parcel, handle);
      },
    });
    this.senders.push(sender);
    return { handover: sender.receivingEnd, tally: tally.memory, thread };
  }

  private addWorker(): void {
    const { links, hashSecret, crash } = this.parts;
    const intake = this.addThread(() => false);
    const workerData: IoWorkerData = { link: links[intake.thread - 1], intake, hashSecret };
    const worker = this.program.startThread({ workerData, resourceLimits: WORKER_LIMITS });
    worker.on('error', (error) => crash('io-worker', error));
    this.workers.set(worker, new Promise((resolve) => worker.once('exit', resolve)));
  }
}
