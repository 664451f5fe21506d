import { MessageChannel, type MessagePort, receiveMessageOnPort, Worker } from 'node:worker_threads';
import { Gauge, type Migration, type MigrationThreadData, type Outcome } from './migration.ts';

/** The thread has its own timeouts. This one only keeps the core from waiting for ever on a thread that has died. */
const MAX_SILENCE_MS = 60_000;

/** Does MIGRATE's I/O on another thread while the core waits, because the command may be in a transaction or a script. */
export class Migrator {
  private readonly gauges = new Int32Array(new SharedArrayBuffer(Gauge.Count * Int32Array.BYTES_PER_ELEMENT));
  private port: MessagePort | undefined = undefined;

  get cachedSocketCount(): number {
    return Atomics.load(this.gauges, Gauge.CachedSockets);
  }

  run(migration: Migration): Outcome {
    this.port ??= this.startThread();
    const { gauges, port } = this;
    port.postMessage(migration);
    for (;;) {
      const pulse = Atomics.load(gauges, Gauge.Pulse);
      const received = receiveMessageOnPort(port);
      if (received) return received.message;
      if (Atomics.wait(gauges, Gauge.Pulse, pulse, MAX_SILENCE_MS) === 'timed-out' && this.isStill(pulse)) {
        throw new Error("MIGRATE's thread has stopped answering");
      }
    }
  }

  /** A second look, since a process that was suspended wakes with both threads overdue. */
  private isStill(pulse: number): boolean {
    return Atomics.wait(this.gauges, Gauge.Pulse, pulse, MAX_SILENCE_MS / 10) === 'timed-out';
  }

  private startThread(): MessagePort {
    const { port1, port2 } = new MessageChannel();
    const workerData: MigrationThreadData = { port: port2, gauges: this.gauges };
    const options = { workerData, transferList: [port2], name: 'migration-thread' };
    new Worker(new URL('./migration-thread.js', import.meta.url), options).unref();
    return port1;
  }
}
