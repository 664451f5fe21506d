import type { SteadyClock } from './clock.ts';
import type { ScriptProcess, ScriptRunner } from './environment.ts';
import type { Timings } from './options.ts';

const MAX_JOBS = 256;
const MAX_RUNNING = 16;
const MAX_ATTEMPTS = 10;
/** With this exit code, a script asks to be run again. */
const TRY_AGAIN = 1;

export interface ScriptJob {
  readonly argv: readonly string[];
  attemptCount: number;
  /** When it is to start or, if it is running, when it did. */
  startMs: number;
  process: ScriptProcess | undefined;
  wasKilled: boolean;
}

/** The user's notification and reconfiguration scripts that are running, or waiting to. */
export class ScriptQueue {
  /** Oldest first. */
  readonly jobs = new Set<ScriptJob>();
  runningCount = 0;

  constructor(
    private readonly runner: ScriptRunner,
    private readonly clock: SteadyClock,
    private readonly timings: Timings,
    private readonly warn: (type: string, message: string) => void,
  ) {}

  /** An empty path stands for no script. A full queue loses its oldest waiting job. */
  add(path: string, args: readonly string[]): void {
    if (path === '') return;
    const { jobs, clock } = this;
    jobs.add({ argv: [path, ...args], attemptCount: 0, startMs: clock.nowMs, process: undefined, wasKilled: false });
    if (jobs.size > MAX_JOBS) jobs.delete([...jobs].find(({ process }) => !process) as ScriptJob);
  }

  tick(): void {
    for (const job of this.jobs) {
      const ageMs = this.clock.since(job.startMs);
      if (!job.process) {
        if (ageMs >= 0 && this.runningCount < MAX_RUNNING) this.start(job);
      } else if (ageMs > this.timings['script-max-runtime'].value && !job.wasKilled) {
        this.warn('-script-timeout', `${job.argv[0]} ${job.process.pid}`);
        job.wasKilled = true;
        job.process.kill();
      }
    }
  }

  private start(job: ScriptJob): void {
    this.runningCount++;
    job.attemptCount++;
    job.startMs = this.clock.nowMs;
    job.wasKilled = false;
    job.process = this.runner.run(job.argv, (code, signal) => this.finish(job, code, signal));
  }

  private finish(job: ScriptJob, code: number, signal: number): void {
    this.runningCount--;
    job.process = undefined;
    if ((signal !== 0 || code === TRY_AGAIN) && job.attemptCount < MAX_ATTEMPTS) {
      job.startMs = this.clock.nowMs + this.timings['script-retry-delay'].value * 2 ** (job.attemptCount - 1);
      return;
    }
    this.jobs.delete(job);
    if (signal !== 0 || code !== 0) this.warn('-script-error', `${job.argv[0]} ${signal} ${code}`);
  }
}
