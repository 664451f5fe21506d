import './bundled.ts';
import { MessageChannel, type MessagePort, receiveMessageOnPort, type Worker } from 'node:worker_threads';
import { type CoreThread, SMALL_HEAP, sharedFlag, startCachedThread, startEmbeddedCoreThread } from '../../threads.ts';
import { type Arguments, Caller, type Method, type Response, type Result, resultOf } from '../calls.ts';
import { removeFolder } from '../scratch-folder.ts';
import type { EmbeddedThreadData, Service } from '../supervisor/embedded-thread.ts';
import { atExit } from './exit-tasks.ts';
import { lendCore } from './head-start.ts';

const STOPPED = 'The server has been stopped';
/** The host's loaders, preloads, inspector, coverage and diagnostics are for its own code. */
const HOSTS_OWN = ['NODE_OPTIONS', 'NODE_V8_COVERAGE', 'NODE_PENDING_DEPRECATION', 'NODE_DEBUG'];

/** The host's end of the thread that supervises its servers. It keeps the process alive only while it is held. */
export class Remote extends Caller<Service> {
  /** They are removed if the process ends first. */
  readonly temporaryFolders: string[] = [];
  /** Runs before that. */
  onExit = (): void => {};
  isEnded = false;
  private holdCount = 0;
  private readonly forgetExit = atExit(() => this.cleanUpAtExit());

  /** Gives `begin` a new thread, which is ended, with all that it has started, if that fails. */
  static async start<T>(begin: (remote: Remote) => Promise<T>): Promise<T> {
    const remote = Remote.create(true);
    try {
      return await begin(remote);
    } catch (error) {
      await remote.stop().catch(() => {});
      throw error;
    }
  }

  /** A host that waits with `callNow` cannot relay the end of a core, so it must lend none. */
  static create(lendsCore: boolean): Remote {
    // Later threads inherit from these.
    const env = Object.fromEntries(Object.entries(process.env).filter(([name]) => !HOSTS_OWN.includes(name)));
    const isolation = { execArgv: [], env };
    const core = lendsCore ? startEmbeddedCoreThread(isolation) : undefined;
    core?.unref();
    const { loan, transferList = [] } = core ? lendCore(core) : {};
    const { port1, port2 } = new MessageChannel();
    const workerData: EmbeddedThreadData = { port: port2, loan };
    const thread = startCachedThread('embedded-thread', {
      ...isolation,
      resourceLimits: SMALL_HEAP,
      workerData,
      transferList: [port2, ...transferList],
    });
    return new Remote(port1, thread, core);
  }

  private constructor(
    private readonly port: MessagePort,
    private readonly thread: Worker,
    private readonly lentCore: CoreThread | undefined,
  ) {
    super(port);
    port.unref();
    thread.unref();
    thread.on('error', (error) => this.close(`The server has crashed: ${error.message}`));
    thread.on('exit', () => {
      this.close(STOPPED);
      lentCore?.terminate();
    });
  }

  /** Each hold is matched by one release. */
  hold(isHeld: boolean): void {
    if (isHeld ? this.holdCount++ > 0 : --this.holdCount > 0) return;
    if (isHeld) this.thread.ref();
    else this.thread.unref();
  }

  override async call<M extends Method<Service>>(
    method: M,
    ...args: Arguments<Service[M]>
  ): Promise<Result<Service[M]>> {
    this.hold(true);
    try {
      return await super.call(method, ...args);
    } finally {
      this.hold(false);
    }
  }

  /** Stops this thread until the answer has come. */
  callNow<M extends Method<Service>>(
    patienceMs: number,
    method: M,
    ...args: Arguments<Service[M]>
  ): Result<Service[M]> {
    const isAnswered = sharedFlag();
    let response: Response | undefined;
    const settle = (answer: Response): void => {
      response = answer;
    };
    this.send(method, args, settle, isAnswered);
    if (!response) Atomics.wait(isAnswered, 0, 0, patienceMs);
    while (!response) {
      const received = receiveMessageOnPort(this.port);
      if (!received) throw new Error(`The server has not answered in ${patienceMs / 1000} seconds`);
      this.take(received.message);
    }
    return resultOf(response);
  }

  /** Resolves when the first server has ended, to why if it failed. Waiting for that does not hold the process. */
  ended(): Promise<string | undefined> {
    return super.call('ended', 0).catch((error: Error) => (this.isEnded ? undefined : error.message));
  }

  /** Stops one server or all, and then the thread if it has no others. Asking again is no error. */
  async stop(id?: number): Promise<void> {
    const { failure, isOver } = await this.call('stop', id).catch((error) => {
      if (!this.isEnded) throw error;
      return { failure: undefined, isOver: true };
    });
    if (isOver) await this.end();
    if (failure !== undefined) throw new Error(failure);
  }

  private async end(): Promise<void> {
    this.isEnded = true;
    this.forgetExit();
    // The call is rejected once the thread has gone.
    await this.call('exit').catch(() => {});
    // If the options were refused, it is still waiting to be used.
    this.lentCore?.terminate();
    await this.lentCore?.exited;
  }

  private cleanUpAtExit(): void {
    try {
      this.onExit();
    } finally {
      this.temporaryFolders.forEach(removeFolder);
    }
  }
}
