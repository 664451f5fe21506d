import type { Config } from '../config/config.ts';
import type { Transport } from '../connection/contract.ts';
import { type Accepted, HandoverSender, type Withdrawal } from '../io-workers/handover.ts';
import type { Intake } from '../io-workers/socket-intake.ts';

/** The supervisor's way to one thread that serves sockets. */
class Destination {
  readonly intake: Intake;
  readonly sender: HandoverSender;

  constructor(hasUnixSocket: boolean, withdrawal?: Withdrawal) {
    this.sender = new HandoverSender(hasUnixSocket, withdrawal);
    const socketCount = new Int32Array(new SharedArrayBuffer(Int32Array.BYTES_PER_ELEMENT));
    this.intake = { handover: this.sender.receivingEnd, socketCount };
  }

  get socketCount(): number {
    return Atomics.load(this.intake.socketCount, 0);
  }

  count(change: number): void {
    Atomics.add(this.intake.socketCount, 0, change);
  }

  send(socket: Accepted, transport: Transport): void {
    this.count(1);
    this.sender.send(socket, transport);
  }
}

/** Chooses the thread for each new connection. */
export class SocketRouter {
  private readonly core: Destination;
  private readonly workers: Destination[] = [];
  private readonly hasUnixSocket: boolean;
  private readonly coreQuota: number;

  /** `startWorker` starts the I/O worker with this index. */
  constructor(
    private readonly config: Config,
    private readonly isCoreStuck: () => boolean,
    private readonly startWorker: (index: number, intake: Intake) => void,
  ) {
    this.hasUnixSocket = config.get('unixsocket') !== '';
    this.coreQuota = config.get('io-threads') === 1 ? Number.POSITIVE_INFINITY : config.get('io-core-clients');
    this.core = new Destination(this.hasUnixSocket, {
      isStuck: isCoreStuck,
      takeBack: (socket, transport) => {
        this.core.count(-1);
        this.leastBusyWorker().send(socket, transport);
      },
    });
  }

  get coreIntake(): Intake {
    return this.core.intake;
  }

  startWorkers(): void {
    while (this.workers.length < this.config.get('io-threads') - 1) this.addWorker();
  }

  /** The core serves only what it could still serve from inside a stuck script, which leaves out TLS. */
  route(socket: Accepted, transport: Transport): void {
    const isForCore = transport !== 'tls' && this.core.socketCount < this.coreQuota && !this.isCoreStuck();
    (isForCore ? this.core : this.leastBusyWorker()).send(socket, transport);
  }

  close(): void {
    for (const { sender } of [this.core, ...this.workers]) void sender.close();
  }

  private leastBusyWorker(): Destination {
    if (this.workers.length === 0) this.addWorker();
    return this.workers.reduce((best, worker) => (worker.socketCount < best.socketCount ? worker : best));
  }

  private addWorker(): void {
    const worker = new Destination(this.hasUnixSocket);
    this.startWorker(this.workers.push(worker) - 1, worker.intake);
  }
}
