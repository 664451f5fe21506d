import { MessageChannel, type MessagePort, receiveMessageOnPort, type Worker } from 'node:worker_threads';
import { hasFreeDescriptors } from '../../core/common/descriptors.ts';
import { KeptProgram } from '../../system/kept-program.ts';
import { Gauge, type Migration, type MigrationThreadData, type Outcome } from './migration.ts';

/** The thread has its own timeouts. This one only keeps the core from waiting for ever on a thread that has died. */
const MAX_SILENCE_MS = 60_000;
/** What a new thread opens, with room to spare. One that cannot start says so only through the event loop. */
const THREAD_DESCRIPTOR_COUNT = 12;
/** V8 would reserve 512 MB of addresses for the machine code of each thread. */
const THREAD_LIMITS = { codeRangeSizeMb: 16 };

/** Does MIGRATE's I/O on another thread while the core waits, because the command may be in a transaction or a script. */
export class Migrator {
  private readonly gauges = new Int32Array(new SharedArrayBuffer(Gauge.Count * Int32Array.BYTES_PER_ELEMENT));
  private readonly program = new KeptProgram('migration-thread');
  private port: MessagePort | undefined = undefined;
  private thread: Worker | undefined = undefined;

  get cachedSocketCount(): number {
    return Atomics.load(this.gauges, Gauge.CachedSockets);
  }

  run(migration: Migration): Outcome {
    this.port ??= this.startThread();
    const { gauges, port } = this;
    if (!port) return { replies: [], failure: 'connecting' };
    port.postMessage(migration);
    for (;;) {
      const pulse = Atomics.load(gauges, Gauge.Pulse);
      const received = receiveMessageOnPort(port);
      if (received) return received.message;
      if (Atomics.wait(gauges, Gauge.Pulse, pulse, MAX_SILENCE_MS) === 'timed-out' && this.isStill(pulse)) {
        this.abandonThread();
        return { replies: [], failure: 'reading' };
      }
    }
  }

  /** A second look, since a process that was suspended wakes with both threads overdue. */
  private isStill(pulse: number): boolean {
    return Atomics.wait(this.gauges, Gauge.Pulse, pulse, MAX_SILENCE_MS / 10) === 'timed-out';
  }

  private abandonThread(): void {
    void this.thread?.terminate();
    this.port = undefined;
  }

  /** Undefined if there can be none now. */
  private startThread(): MessagePort | undefined {
    if (!this.program.exists || !hasFreeDescriptors(THREAD_DESCRIPTOR_COUNT)) return undefined;
    const { port1, port2 } = new MessageChannel();
    const workerData: MigrationThreadData = { port: port2, gauges: this.gauges };
    try {
      this.thread = this.program.startThread({ workerData, transferList: [port2], resourceLimits: THREAD_LIMITS });
    } catch (error) {
      // The system may have no thread left to give.
      if ((error as NodeJS.ErrnoException).code === 'ERR_WORKER_INIT_FAILED') return undefined;
      throw error;
    }
    this.thread.unref();
    this.thread.on('error', () => {
      if (this.port === port1) this.port = undefined;
    });
    return port1;
  }
}
