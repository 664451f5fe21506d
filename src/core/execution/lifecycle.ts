import type { Log } from '../../log/log.ts';
import { Hook } from '../common/hook.ts';

export interface ShutdownRequest {
  /** Whether to save a snapshot; by default, if there are save rules. */
  readonly save?: boolean;
  /** Does not wait for replicas to catch up. */
  readonly now?: boolean;
  /** Stops even if the data could not be saved. */
  readonly force?: boolean;
}

/** The server cannot start, or cannot stop safely. The message is for the user. */
export class LifecycleError extends Error {}

/** The replicas, as a shutdown sees them. */
export interface Followers {
  areBehind(): boolean;
  /** Asks them to say how far they are. */
  hurry(): void;
  /** Logs how far they have come, when the wait is over. */
  report(): void;
}

/** Starting and stopping. */
export class Lifecycle {
  /** The server is about to listen. */
  readonly starting = new Hook();
  /** Run in order once the server listens, and before it says that it is ready. They may throw LifecycleError. */
  readonly startSteps: (() => void | Promise<void>)[] = [];
  /** Makes the data safe. A listener that throws LifecycleError calls the shutdown off. */
  readonly beforeStop = new Hook<ShutdownRequest>();
  /** The server is stopping for certain. */
  readonly stopping = new Hook();
  /** A signal asks the server to stop. */
  readonly signalled = new Hook<'SIGINT' | 'SIGTERM'>();
  followers: Followers | undefined = undefined;

  constructor(
    private readonly log: Log,
    private readonly exit: () => never,
  ) {}

  /** Waits for no replica. Returns only if the server could not stop. */
  shutDown(request: ShutdownRequest): void {
    this.followers?.report();
    try {
      this.beforeStop.emit(request);
    } catch (error) {
      if (!(error instanceof LifecycleError)) throw error;
      this.log.warning(error.message);
      this.log.warning('Errors trying to shut down the server. Check the logs for more information.');
      return;
    }
    this.stopping.emit();
    this.log.warning('Redis is now ready to exit, bye bye...');
    this.exit();
  }
}
