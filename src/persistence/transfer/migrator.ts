import { MessageChannel, type MessagePort, receiveMessageOnPort, Worker } from 'node:worker_threads';
import { hasFreeDescriptors } from '../../core/common/descriptors.ts';
import { Gauge, type Migration, type MigrationThreadData, type Outcome } from './migration.ts';

/** The thread has its own timeouts. This one only keeps the core from waiting for ever on a thread that has died. */
const MAX_SILENCE_MS = 60_000;
/** What a new thread opens, with room to spare. One that cannot start says so only through the event loop. */
const THREAD_DESCRIPTOR_COUNT = 12;

/** Does MIGRATE's I/O on another thread while the core waits, because the command may be in a transaction or a script. */
export class Migrator {
  private readonly gauges = new Int32Array(new SharedArrayBuffer(Gauge.Count * Int32Array.BYTES_PER_ELEMENT));
  private port: MessagePort | undefined = undefined;
  private thread: Worker | undefined = undefined;

  get cachedSocketCount(): number {
    return Atomics.load(this.gauges, Gauge.CachedSockets);
  }

  run(migration: Migration): Outcome {
    if (!this.port && !hasFreeDescriptors(THREAD_DESCRIPTOR_COUNT)) return { replies: [], failure: 'connecting' };
    this.port ??= this.startThread();
    const { gauges, port } = this;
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

  private startThread(): MessagePort {
    const { port1, port2 } = new MessageChannel();
    const workerData: MigrationThreadData = { port: port2, gauges: this.gauges };
    const options = { workerData, transferList: [port2], name: 'migration-thread' };
    this.thread = new Worker(new URL('./migration-thread.js', import.meta.url), options);
    this.thread.unref();
    this.thread.on('error', () => {
      if (this.port === port1) this.port = undefined;
    });
    return port1;
  }
}
