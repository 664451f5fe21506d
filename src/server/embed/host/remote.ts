import type { Worker } from 'node:worker_threads';
import { type CoreThread, startCoreThread, startThread } from '../../threads.ts';
import { Caller } from '../calls.ts';
import type { Service } from '../supervisor/embedded-thread.ts';
import { lendCore } from './head-start.ts';

const STOPPED = 'The server has been stopped';
/** The host's loaders, preloads, inspector, coverage and diagnostics are for its own code. */
const HOSTS_OWN = ['NODE_OPTIONS', 'NODE_V8_COVERAGE', 'NODE_PENDING_DEPRECATION', 'NODE_DEBUG'];

/** The host's end of the thread that supervises its servers. */
export class Remote extends Caller<Service> {
  private isEnded = false;

  /** Gives `begin` a new thread, which is ended, with all that it has started, if that fails. */
  static async start<T>(begin: (remote: Remote) => Promise<T>): Promise<T> {
    // Later threads inherit from these.
    const env = Object.fromEntries(Object.entries(process.env).filter(([name]) => !HOSTS_OWN.includes(name)));
    const isolation = { execArgv: [], env };
    const core = startCoreThread(isolation);
    const { loan, transferList } = lendCore(core);
    const options = { ...isolation, workerData: loan, transferList };
    const remote = new Remote(startThread('embedded-thread', options), core);
    try {
      return await begin(remote);
    } catch (error) {
      await remote.stop().catch(() => {});
      throw error;
    }
  }

  private constructor(
    thread: Worker,
    private readonly lentCore: CoreThread,
  ) {
    super(thread);
    thread.on('error', (error) => this.close(`The server has crashed: ${error.message}`));
    thread.on('exit', () => {
      this.close(STOPPED);
      lentCore.terminate();
    });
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
    // The call is rejected once the thread has gone.
    await this.call('exit').catch(() => {});
    // If the options were refused, it is still waiting to be used.
    this.lentCore.terminate();
    await this.lentCore.exited;
  }
}
