// A core and an I/O worker on one thread, joined by their real rings. They take turns, so that each can be timed alone.
// A connection's input is put straight into the read buffer, and its output is written to the null device.
import { openSync } from 'node:fs';
import { devNull } from 'node:os';
import { Config } from '../../src/config/config.ts';
import type { ConnectionHost, NewSocket } from '../../src/connection/connection-host.ts';
import type { RawSocket, SocketEvents } from '../../src/connection/raw-socket.ts';
import { createCore } from '../../src/core/core.ts';
import { allocateLink } from '../../src/io-workers/link.ts';
import { WorkerLoop } from '../../src/io-workers/worker-loop.ts';
import { Log } from '../../src/log/log.ts';
import { Doorbell } from '../../src/ring/doorbell.ts';
import { attachFeatures } from '../../src/server/features/index.ts';

/** Gives a connection what one read of its socket would. */
type Feed = (input: Buffer) => void;

function connect(host: ConnectionHost): Feed {
  let feed: Feed = () => {};
  const descriptor = openSync(devNull, 'r+');
  const start = (buffer: Buffer, { read }: SocketEvents): void => {
    feed = (input) => read(input.copy(buffer));
  };
  const raw = { descriptor, isDestroyed: false, start, setPaused() {} } as unknown as RawSocket;
  host.adopt({ transport: 'unix', descriptor, toRaw: () => raw } as NewSocket);
  return feed;
}

export class Rig {
  private readonly link = allocateLink(Doorbell.allocate());
  readonly core = createCore({
    config: new Config([{ words: ['save', ''], origin: 'the benchmark' }]),
    log: new Log(''),
    hashSecret: [1, 2],
    seed: 1,
    bell: this.link.coreBell,
    links: [this.link],
    setStuck: () => {},
    exit: () => process.exit(1),
  });
  private readonly worker = new WorkerLoop(this.link, this.core.store.hasher);
  private readonly feedWorker: Feed;
  private readonly feedCore: Feed;

  constructor() {
    const { core } = this;
    attachFeatures(core);
    const limitBytes = 2 ** 29;
    core.loop.configure({
      commands: core.commands.outline(),
      maxBulkBytes: limitBytes,
      maxQueryBytes: limitBytes,
      keepAliveSeconds: 0,
    });
    core.loop.turn();
    this.worker.turn();
    this.feedWorker = connect(this.worker.host);
    this.feedCore = connect(core.loop.host);
    this.throughRings([]);
  }

  /** Serves some reads of a worker's connection, and gives the milliseconds that each thread would have spent. */
  throughRings(inputs: readonly Buffer[]): { coreMs: number; workerMs: number } {
    const startedMs = performance.now();
    for (const input of inputs) this.feedWorker(input);
    this.worker.turn();
    const parsedMs = performance.now();
    this.core.loop.turn();
    const coreMs = performance.now() - parsedMs;
    this.worker.turn();
    return { coreMs, workerMs: performance.now() - startedMs - coreMs };
  }

  /** Serves some reads of one of the core's own connections, and gives the milliseconds that took. */
  onCore(inputs: readonly Buffer[]): number {
    const startedMs = performance.now();
    for (const input of inputs) this.feedCore(input);
    this.core.loop.turn();
    return performance.now() - startedMs;
  }
}
