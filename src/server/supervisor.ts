import { createHash, randomBytes } from 'node:crypto';
import { inspect } from 'node:util';
import type { Worker } from 'node:worker_threads';
import type { HashSecret } from '../bytes/hasher.ts';
import type { ConfigSource } from '../config/command-line.ts';
import { Config } from '../config/config.ts';
import { canHandOver, needsPipe } from '../io-workers/handover.ts';
import type { IoWorkerData } from '../io-workers/io-worker.ts';
import { allocateLink, type LinkMemory } from '../io-workers/link.ts';
import { acceptHandles } from '../io-workers/node-internals/handles.ts';
import type { Intake } from '../io-workers/socket-intake.ts';
import type { Log } from '../log/log.ts';
import { Doorbell } from '../ring/doorbell.ts';
import {
  type AnswerChannel,
  type CoreMessage,
  type CoreThreadData,
  type SupervisorMessage,
  sendAnswer,
} from './control.ts';
import type { Embedding } from './embed/controls.ts';
import { Listeners } from './listeners.ts';
import { openLog } from './open-log.ts';
import { SocketRouter } from './socket-router.ts';
import { type CoreThread, sharedFlag, startCoreThread, startThread } from './threads.ts';

const WORKER_LIMITS = { maxOldGenerationSizeMb: 2048, maxYoungGenerationSizeMb: 12 };

export interface SupervisorOptions {
  /** Stands in for the system's entropy, so that random choices and the order of hash tables repeat. */
  readonly seed?: number;
  readonly embedding?: Embedding;
  /** One that has been started already. */
  readonly coreThread?: CoreThread;
}

/** Starts the threads of one server, accepts its connections, and reports how it ended. */
export class Supervisor {
  readonly config: Config;
  readonly log: Log;
  /** Each resolves to true once the server listens, or serves its data; or to false if it ends first. */
  readonly listening: Promise<boolean>;
  readonly ready: Promise<boolean>;
  /** Resolves once every thread has ended: to the reason if that was a failure. It has been logged. */
  readonly ended: Promise<string | undefined>;
  private readonly hashSecret: HashSecret;
  private readonly links: readonly LinkMemory[];
  private readonly router: SocketRouter | undefined;
  private readonly listeners: Listeners;
  private readonly core: CoreThread;
  private readonly workers = new Map<Worker, Promise<unknown>>();
  private failure: string | undefined;

  /** Throws ConfigError before anything has been started. */
  constructor(source: ConfigSource, { seed, embedding, coreThread }: SupervisorOptions = {}) {
    this.config = new Config(source.lines, source.path);
    this.log = openLog(this.config);
    this.core = coreThread ?? startCoreThread();
    const { port, answers } = this.core.line;
    const entropy = seed === undefined ? randomBytes(14) : createHash('sha256').update(`${seed}`).digest();
    this.hashSecret = [entropy.readInt32LE(0), entropy.readInt32LE(4)];
    const bell = Doorbell.allocate();
    // Even `io-threads 1` has a link, for the worker that is started if one is ever needed.
    this.links = Array.from({ length: Math.max(this.config.get('io-threads') - 1, 1) }, () => allocateLink(bell));
    const stuckFlag = sharedFlag();
    const hasUnixSocket = this.config.get('unixsocket') !== '';
    this.router = canHandOver(hasUnixSocket)
      ? new SocketRouter(this.config, () => Atomics.load(stuckFlag, 0) === 1, this.startWorker)
      : undefined;
    this.listeners = new Listeners(
      (socket, transport) => this.router?.route(socket, transport),
      (message) => this.log.warning(message),
      (server, transport) => {
        if (needsPipe(hasUnixSocket)) acceptHandles(server, (handle) => this.router?.route(handle, transport));
      },
    );

    const intake = this.router?.coreIntake;
    const data: CoreThreadData = {
      source,
      hashSecret: this.hashSecret,
      seed: entropy.readUIntLE(8, 6),
      bell,
      links: this.links,
      intake,
      stuckFlag,
      embedding,
    };
    const transferList = [intake?.handover.port, embedding?.port].filter((given) => given !== undefined);
    sendAnswer(answers, data, transferList);
    port.on('message', (message: CoreMessage) => {
      if (message.type === 'failed') this.failure = message.reason;
      else if (message.type === 'listen') void this.listen(message, answers);
      else if (message.type === 'stopping') sendAnswer(answers, this.listeners.closeAll());
    });
    this.listening = this.reaches('listening');
    this.ready = this.reaches('ready');
    this.ended = new Promise((resolve) => port.once('close', resolve)).then(() => this.cleanUp());
  }

  /** Asks the core to shut down, which it refuses if it cannot make the data safe. */
  requestShutdown(cause: SupervisorMessage['cause']): void {
    this.core.line.port.postMessage({ type: 'shutdown', cause } satisfies SupervisorMessage);
  }

  /** Ends the server at once, whatever it is doing. */
  kill(): void {
    this.listeners.closeAll();
    this.core.terminate();
  }

  /** Stops the server after an error that nothing handled, since its state can no longer be trusted. */
  crash(thread: string, error: unknown): void {
    const lines = (typeof error === 'string' ? error : inspect(error)).split('\n');
    this.failure ??= `Uncaught error in ${thread}: ${lines[0]}`;
    this.log.warning(`Uncaught error in ${thread}. The server stops.`);
    for (const line of lines) this.log.warning(line);
    this.kill();
  }

  private reaches(stage: CoreMessage['type']): Promise<boolean> {
    return new Promise((resolve) => {
      const { port } = this.core.line;
      port.once('close', () => resolve(false));
      port.on('message', ({ type }: CoreMessage) => type === stage && resolve(true));
    });
  }

  private async listen({ endpoints }: Extract<CoreMessage, { type: 'listen' }>, answers: AnswerChannel): Promise<void> {
    // Not earlier, because a worker needs the settings that the core publishes before it asks to listen.
    this.router?.startWorkers();
    sendAnswer(answers, await this.listeners.listen(endpoints));
  }

  private readonly startWorker = (index: number, intake: Intake): void => {
    const workerData: IoWorkerData = { link: this.links[index], intake, hashSecret: this.hashSecret };
    const transferList = [intake.handover.port];
    const worker = startThread('io-worker', { workerData, transferList, resourceLimits: WORKER_LIMITS });
    worker.on('error', (error) => this.crash('io-worker', error));
    this.workers.set(worker, new Promise((resolve) => worker.once('exit', resolve)));
  };

  private async cleanUp(): Promise<string | undefined> {
    this.listeners.closeAll();
    for (const worker of this.workers.keys()) worker.postMessage('stop');
    const [coreCrash] = await Promise.all([this.core.exited, ...this.workers.values()]);
    if (coreCrash !== undefined) this.crash('core-thread', coreCrash);
    this.router?.close();
    return this.failure;
  }
}
