import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { MessageChannel } from 'node:worker_threads';
import type { Config, ConfigLine } from '../../../config/config.ts';
import { readConfigFile } from '../../../config/config-file.ts';
import { formatWords } from '../../../config/rewrite.ts';
import { PortTaken } from '../../../core/execution/lifecycle.ts';
import { Supervisor } from '../../supervisor.ts';
import type { CoreThread } from '../../threads.ts';
import type { ServerOptions } from '../api.d.ts';
import { Caller } from '../calls.ts';
import type { ControlAnswer } from '../core/controls.ts';
import { REAL_TIME } from '../core/steered-clock.ts';
import { codedError } from '../errors.ts';
import { makeScratchFolder, removeFolder, removeIfEmpty, restoreScratchFolder } from '../scratch-folder.ts';
import { asksForPort, choosePorts, readOptions } from './options.ts';
import { locate, type Whereabouts } from './whereabouts.ts';

export interface InstanceTraits {
  /** Its directives are written to a file in its scratch folder, which it may rewrite, and which a restart reads. */
  readonly hasConfigFile?: boolean;
  /** It belongs to `open`. */
  readonly isDatabase?: boolean;
  /** Is called before it listens. */
  onConfigured?(config: Config): void;
}

/** A server from one start to its end. */
interface Run {
  readonly supervisor: Supervisor;
  readonly core: Caller<Record<string, (...args: unknown[]) => ControlAnswer>>;
  /** Resolves to why it failed, if it did. */
  readonly ended: Promise<string | undefined>;
  hasEnded: boolean;
}

/** Another process can take a port between the choice and the listening. */
const PORT_ATTEMPTS = 10;
const NOT_RUNNING = 'The server is not running';

/** One embedded server, through all its restarts. */
export class Instance {
  whereabouts!: Whereabouts;
  busPort = 0;
  isStopped = false;
  scratchFolder: string | undefined;
  run: Run | undefined;
  private lines: readonly ConfigLine[] = [];
  private configPath = '';
  private unreachablePorts: readonly number[] = [];
  private steering = REAL_TIME;
  /** Starts and ends take turns, whatever the order in which the host asks for them. */
  private lastChange: Promise<unknown> = Promise.resolve();

  /** `startedCore` serves its first run. */
  constructor(
    private readonly options: ServerOptions,
    private readonly traits: InstanceTraits,
    private startedCore?: CoreThread,
  ) {}

  get isRunning(): boolean {
    return this.run?.hasEnded === false;
  }

  async start(): Promise<void> {
    try {
      const { seed = 0 } = this.options;
      if (!Number.isSafeInteger(seed)) throw new Error(`options: seed must be an integer, not ${seed}`);
      const lines = readOptions(this.options, () => {
        this.scratchFolder = makeScratchFolder();
        return this.scratchFolder;
      });
      await this.launchOnFreePorts(lines, lines.some(asksForPort) ? PORT_ATTEMPTS : 1);
      if (this.scratchFolder !== undefined) removeIfEmpty(this.scratchFolder);
    } catch (error) {
      this.discard();
      throw error;
    }
  }

  /**
   * Calls one of the core thread's controls. What clients had written before runs first, and the replies that it causes
   * are written to them before this resolves.
   */
  async control(method: string, ...args: unknown[]): Promise<unknown> {
    await this.lastChange;
    const { run } = this;
    if (!run) throw new Error(NOT_RUNNING);
    // Two turns span a whole poll of the sockets.
    await nextTurn();
    await nextTurn();
    run.supervisor.catchUp();
    const { result, steering } = await run.core.call(method, ...args);
    run.supervisor.catchUp();
    this.steering = steering;
    return result;
  }

  /** Runs a command, whose words are latin1. Resolves to the values of the reply, one a line. */
  async query(...words: readonly (string | number)[]): Promise<string> {
    return String(await this.control('query', words));
  }

  /** Keeps it from reaching these servers, also after a restart. */
  async cutOffFrom(others: readonly Instance[]): Promise<void> {
    this.unreachablePorts = others.flatMap(({ whereabouts, busPort }) => [
      whereabouts.port,
      whereabouts.tlsPort,
      busPort,
    ]);
    await this.control('cut', this.unreachablePorts).catch((error) => {
      if (this.isRunning) throw error;
    });
  }

  /** Does not wait its turn, so that it can end a shutdown that a busy server is holding up. */
  async kill(): Promise<void> {
    await this.killRun();
    await this.inTurn(() => this.killRun());
  }

  restart(): Promise<void> {
    return this.inTurn(async () => {
      if (this.isStopped) throw new Error('The server has been stopped');
      await this.shutDown();
      await this.launch();
    });
  }

  async stop(): Promise<void> {
    // What is in a scratch folder is not worth waiting for.
    if (this.scratchFolder !== undefined) await this.kill();
    await this.inTurn(async () => {
      await this.shutDown();
      const failure = await this.run?.ended;
      this.discard();
      if (failure !== undefined) throw new Error(`The server had crashed: ${failure}`);
    });
  }

  private inTurn(change: () => Promise<void>): Promise<void> {
    const done = this.lastChange.then(change);
    this.lastChange = done.catch(() => {});
    return done;
  }

  private async launchOnFreePorts(lines: readonly ConfigLine[], attempts: number): Promise<void> {
    this.lines = await choosePorts(lines);
    if (this.traits.hasConfigFile && this.scratchFolder !== undefined) {
      this.configPath = join(this.scratchFolder, 'redis.conf');
      writeFileSync(this.configPath, this.lines.map(({ words }) => `${formatWords(words)}\n`).join(''), 'latin1');
    }
    await this.launch().catch((error: Error) => {
      if (attempts === 1 || !(error instanceof PortTaken)) throw error;
      return this.launchOnFreePorts(lines, attempts - 1);
    });
  }

  private async launch(): Promise<void> {
    const { port1, port2 } = new MessageChannel();
    const { steering, unreachablePorts, scratchFolder } = this;
    if (scratchFolder !== undefined) restoreScratchFolder(scratchFolder);
    const embedding = { port: port2, steering, unreachablePorts, scratchFolder, isDatabase: !!this.traits.isDatabase };
    const options = { seed: this.options.seed, embedding, coreThread: this.startedCore };
    this.startedCore = undefined;
    const path = this.configPath;
    const supervisor = new Supervisor({ lines: path === '' ? this.lines : readConfigFile(path), path }, options);
    const ended = supervisor.ended.then((failure) => {
      run.hasEnded = true;
      run.core.close(failure === undefined ? NOT_RUNNING : `${NOT_RUNNING}: ${failure}`);
      return failure;
    });
    const run: Run = { supervisor, core: new Caller(port1), ended, hasEnded: false };
    this.run = run;
    this.whereabouts = locate(supervisor.config);
    this.traits.onConfigured?.(supervisor.config);
    this.busPort = supervisor.config.get('cluster-port');
    if (await supervisor.ready) return;
    this.run = undefined;
    const reason = (await ended) ?? 'The server ended before it was ready';
    if (supervisor.taken === 'files') throw codedError('REDTHREAD_LOCKED', reason);
    throw supervisor.taken === 'port' ? new PortTaken(reason) : new Error(reason);
  }

  private async killRun(): Promise<void> {
    this.run?.supervisor.kill();
    await this.run?.ended;
  }

  /** The call has no answer but a refusal: when it works, the thread ends. */
  private async shutDown(): Promise<void> {
    await this.run?.core.call('shutDown').catch((error) => {
      if (this.isRunning) throw error;
    });
  }

  private discard(): void {
    this.isStopped = true;
    this.run = undefined;
    if (this.scratchFolder !== undefined) removeFolder(this.scratchFolder);
  }
}
