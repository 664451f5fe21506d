import { createHash, randomBytes } from 'node:crypto';
import { inspect } from 'node:util';
import type { HashSecret } from '../bytes/hasher.ts';
import type { ConfigSource } from '../config/command-line.ts';
import { Config } from '../config/config.ts';
import type { Transport } from '../connection/contract.ts';
import type { Accepted } from '../io-workers/accepted.ts';
import { toNewSocket } from '../io-workers/accepted.ts';
import type { PipeHost } from '../io-workers/handle-pipe.ts';
import { canHostPipes } from '../io-workers/handle-pipe.ts';
import { allocateLink, type LinkMemory } from '../io-workers/link.ts';
import { lendListeners } from '../io-workers/listener-loan.ts';
import { acceptHandles, handleOf, hasHandles } from '../io-workers/node-internals/handles.ts';
import { SocketTally } from '../io-workers/socket-tally.ts';
import type { Log } from '../log/log.ts';
import type { Syslog } from '../log/syslog.ts';
import { Doorbell } from '../ring/doorbell.ts';
import { RUNTIME } from '../system/runtime.ts';
import type { ShutdownSignal } from './control.ts';
import {
  type AnswerChannel,
  type CoreMessage,
  type CoreThreadData,
  postUrgently,
  type SupervisorMessage,
  sendAnswer,
  type Taken,
} from './control.ts';
import type { Embedding } from './embed/core/controls.ts';
import type { Endpoints } from './listeners.ts';
import { Listeners } from './listeners.ts';
import { LocalWorker } from './local-worker.ts';
import { planOpenFiles } from './open-files.ts';
import { followCoreLog, openLog, openSyslog } from './open-log.ts';
import type { Router } from './socket-router.ts';
import { SocketRouter } from './socket-router.ts';
import { type CoreThread, sharedFlag, startCoreThread, startEmbeddedCoreThread } from './threads.ts';

export interface SupervisorOptions {
  /** Stands in for the system's entropy, so that random choices and the order of hash tables repeat. */
  readonly seed?: number;
  readonly embedding?: Embedding;
  /** One that has been started already. */
  readonly coreThread?: CoreThread;
}

export interface HostLink {
  readonly memory: LinkMemory;
  readonly hashSecret: HashSecret;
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
  private readonly tally: SocketTally;
  private readonly router: Router;
  private readonly syslog: Syslog | undefined;
  /** Set if that is why it failed to start. */
  taken: Taken | undefined;
  /** For the host of an embedded database, which sends requests as an I/O worker does. */
  readonly hostLink: HostLink | undefined;
  private readonly listeners: Listeners;
  private readonly core: CoreThread;
  private readonly loan: PipeHost | undefined;
  private tcpEndpoints: Endpoints | undefined;
  private failure: string | undefined;

  /** Throws ConfigError before anything has been started. */
  constructor(source: ConfigSource, { seed, embedding, coreThread }: SupervisorOptions = {}) {
    this.config = new Config(source.lines, source.path);
    this.log = openLog(this.config);
    this.syslog = openSyslog(this.config, this.log);
    this.core = coreThread ?? (embedding ? startEmbeddedCoreThread() : startCoreThread());
    const { port, answers } = this.core.channel;
    followCoreLog(this.log, port);
    const entropy = seed === undefined ? randomBytes(14) : createHash('sha256').update(`${seed}`).digest();
    const hashSecret: HashSecret = [entropy.readInt32LE(0), entropy.readInt32LE(4)];
    const bell = Doorbell.allocate();
    // Even `io-threads 1` has a link, for the worker that is started if one is ever needed.
    const workerCount = canHostPipes() ? Math.max(this.config.get('io-threads') - 1, 1) : 1;
    const links = Array.from({ length: workerCount }, () => allocateLink(bell, this.config.get('io-ring-size')));
    if (embedding?.isDatabase)
      this.hostLink = { memory: allocateLink(bell, this.config.get('io-ring-size')), hashSecret };
    const fileBudget = planOpenFiles(1 + workerCount);
    this.tally = SocketTally.allocate(1 + workerCount, fileBudget.socketCount);
    const stuckFlag = sharedFlag();
    this.router = new (canHostPipes() ? SocketRouter : LocalWorker)({
      config: this.config,
      links,
      hashSecret,
      tally: this.tally,
      isCoreStuck: () => Atomics.load(stuckFlag, 0) === 1,
      crash: (thread, error) => this.crash(thread, error),
    });
    this.listeners = new Listeners(
      this.admit,
      (message) => this.log.warning(message),
      (server, transport) => {
        if (hasHandles()) acceptHandles(server, (handle) => this.admit(handle, transport));
      },
    );
    // Other systems may lose a descriptor that is closed before its duplicate has been received.
    this.loan = this.router.prefersCore && process.platform === 'linux' ? this.offerListeners(answers) : undefined;

    const data: CoreThreadData = {
      source,
      hashSecret,
      seed: entropy.readUIntLE(8, 6),
      bell,
      links: this.hostLink ? [...links, this.hostLink.memory] : links,
      intake: this.router.coreIntake,
      loan: this.loan?.invitation,
      tally: this.tally.memory,
      fileBudget,
      stuckFlag,
      embedding,
    };
    sendAnswer(answers, data, embedding ? [embedding.port] : []);
    port.on('message', (message: CoreMessage) => {
      if (message.type === 'failed') this.noteFailure(message.reason, message.taken);
      else if (message.type === 'listen') void this.listen(message, answers);
      else if (message.type === 'stopping') sendAnswer(answers, this.listeners.closeAll());
    });
    this.listening = this.reaches('listening');
    this.ready = this.reaches('ready');
    this.ended = new Promise((resolve) => port.once('close', resolve)).then(() => this.cleanUp());
  }

  /** Asks the core to shut down, which it refuses if it cannot make the data safe. */
  requestShutdown(cause: ShutdownSignal): void {
    postUrgently(this.core.channel.port, { type: 'shutdown', cause } satisfies SupervisorMessage);
  }

  /** Passes on the requests and replies that are waiting on this thread. */
  catchUp(): void {
    this.router.catchUp?.();
  }

  /** Ends the server at once, whatever it is doing. */
  kill(): void {
    this.listeners.closeAll();
    // Bun would leave the thread's files open, and Deno cannot end one that is in a script. There it ends itself.
    if (RUNTIME === 'Node') this.core.terminate();
    else postUrgently(this.core.channel.port, { type: 'kill' } satisfies SupervisorMessage);
  }

  /** Stops the server after an error that nothing handled, since its state can no longer be trusted. */
  crash(thread: string, error: unknown): void {
    const report = typeof error === 'string' ? error : inspect(error);
    this.failure ??= `Uncaught error in ${thread}: ${this.log.userData(report.split('\n')[0])}`;
    this.log.warning(`Uncaught error in ${thread}. The server stops.`);
    this.log.crashReport(report);
    this.kill();
  }

  private reaches(stage: CoreMessage['type']): Promise<boolean> {
    return new Promise((resolve) => {
      const { port } = this.core.channel;
      port.once('close', () => resolve(false));
      port.on('message', ({ type }: CoreMessage) => type === stage && resolve(true));
    });
  }

  private noteFailure(reason: string, taken: Taken | undefined): void {
    this.failure = reason;
    this.taken = this.listeners.hasMetTakenPort ? 'port' : taken;
  }

  private async listen({ endpoints }: Extract<CoreMessage, { type: 'listen' }>, answers: AnswerChannel): Promise<void> {
    this.router.start();
    if (endpoints.transport === 'tcp') this.tcpEndpoints = endpoints;
    sendAnswer(answers, await this.listeners.listen(endpoints));
  }

  private offerListeners(answers: AnswerChannel): PipeHost {
    const { listeners } = this;
    return lendListeners({
      handles: () => listeners.serversOf('tcp').map(handleOf),
      close: () => listeners.close('tcp'),
      reopen: (handles) => {
        const endpoints = this.tcpEndpoints as Endpoints;
        if (handles) for (const handle of handles) listeners.adopt('tcp', handle, endpoints.backlog);
        else void listeners.listen(endpoints).then((failure) => failure && this.log.warning(failure));
      },
      confirmSettled: () => sendAnswer(answers, undefined),
    });
  }

  private readonly admit = (socket: Accepted, transport: Transport): void => {
    if (this.tally.isFull) this.tally.refuse(toNewSocket(socket, transport));
    else this.router.route(socket, transport);
  };

  private async cleanUp(): Promise<string | undefined> {
    this.listeners.closeAll();
    this.loan?.close();
    const [coreCrash] = await Promise.all([this.core.exited, this.router.stop()]);
    if (coreCrash !== undefined) this.crash('core-thread', coreCrash);
    await this.syslog?.close();
    return this.failure;
  }
}
