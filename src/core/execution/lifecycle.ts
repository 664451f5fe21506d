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

export class PortTaken extends LifecycleError {}

/** Another server holds the lock on the data. */
export class FilesTaken extends LifecycleError {}

/** The replicas, as a shutdown sees them. */
export interface Followers {
  areBehind(): boolean;
  /** Asks them to say how far they are. */
  hurry(): void;
  /** Logs how far they have come, when the wait is over. */
  report(): void;
}

/** What a server does between listening and saying that it is ready, in order. */
export enum StartPhase {
  /** Makes sure that no other server uses its files. */
  Claim,
  Load,
  /** Turns to its master. */
  Replicate,
  /** Turns to the other nodes of a cluster, or to those that a Sentinel watches. */
  Join,
  Ready,
}

/** It may throw LifecycleError. */
type StartStep = () => void | Promise<void>;

/** Starting and stopping. */
export class Lifecycle {
  /** The server is about to listen. */
  readonly starting = new Hook();
  /** Makes the data safe. A listener that throws LifecycleError calls the shutdown off. */
  readonly beforeStop = new Hook<ShutdownRequest>();
  /** The server is stopping for certain. */
  readonly stopping = new Hook();
  /** A signal asks the server to stop. */
  readonly signalled = new Hook<'SIGINT' | 'SIGTERM'>();
  followers: Followers | undefined = undefined;
  private readonly steps: { readonly phase: StartPhase; readonly step: StartStep }[] = [];

  constructor(
    private readonly log: Log,
    private readonly exit: () => never,
  ) {}

  /** The steps of one phase must not depend on each other. */
  during(phase: StartPhase, step: StartStep): void {
    this.steps.push({ phase, step });
  }

  async start(): Promise<void> {
    for (const { step } of this.steps.toSorted((a, b) => a.phase - b.phase)) await step();
  }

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
