/**
 * Moves the server's clock and the runner's fake timers as one.
 *
 * Time goes from one event to the next: a timer, or the timeout of a blocked command. It moves only when the clients and
 * the server have nothing more to say to each other. Otherwise a client could work out a timeout from the old time and
 * have the server count it from the new, and would then sleep through its job.
 */
import { inspect } from 'node:util';
import type { Clock } from '../api.d.ts';
import type { Pulse } from '../core/controls.ts';
import { nextTurn, realElapsedMs } from '../host/real-timers.ts';
import type { TestClock } from './kit.d.ts';
import type { FakeTimers } from './runner.ts';
import { TimerGate } from './timer-gate.ts';

/** A worker that polls every few seconds has 20,000 events a day. So only the first are met exactly, and then time strides. */
const EXACT_STEP_COUNT = 100;
const STRIDE_COUNT = 50;
/** For a reply to be read, for what it sets off to run, and for that to be written. */
const TURNS_BETWEEN_PULSES = 3;
const PATIENCE_MS = 30_000;
/** A client that is loading its code, or is about to connect, is not quiet. */
const PENDING_WORK = /^(?:FSReq|FileHandleCloseReq|GetAddrInfoReq|ConnectWrap)/;

function hasPendingWork(): boolean {
  return process.getActiveResourcesInfo?.().some((kind) => PENDING_WORK.test(kind)) === true;
}

export class JointClock implements TestClock {
  private readonly gate = new TimerGate();
  private hasInstalled = false;
  /** Rises when the test ends, which calls off a move that it did not wait for. */
  private epoch = 0;
  private lastMove: Promise<unknown> = Promise.resolve();

  constructor(
    private readonly server: Clock,
    private readonly takePulse: () => Promise<Pulse>,
    private readonly timers: FakeTimers,
  ) {}

  readonly now = (): Promise<number> => this.server.now();

  readonly freeze = (time?: Date | number): Promise<void> => this.inTurn(() => this.stopAt(time));

  readonly advance = (durationMs: number): Promise<void> =>
    this.inTurn(async () => {
      if (!(Number.isInteger(durationMs) && durationMs >= 0)) {
        throw new Error(`The clock advances by 0 or more whole milliseconds, not ${inspect(durationMs)}`);
      }
      await this.stopAt();
      await this.walkTo(Date.now() + durationMs);
    });

  readonly set = (time: Date | number): Promise<void> =>
    this.inTurn(async () => {
      await this.stopAt();
      if (typeof time !== 'string' && Number(time) > Date.now()) await this.walkTo(Math.floor(Number(time)));
      else await this.stopAt(time);
    });

  readonly resume = (): Promise<void> =>
    this.inTurn(() => {
      this.release();
      return this.server.resume();
    });

  /** Fake timers that the test has turned on are the test's to turn off. */
  private release(): void {
    this.gate.detach();
    if (this.hasInstalled) this.timers.uninstall();
    this.hasInstalled = false;
  }

  /** For the end of a test. */
  async abandon(): Promise<void> {
    this.epoch++;
    await this.lastMove;
    this.release();
  }

  private inTurn(move: () => Promise<void>): Promise<void> {
    const done = this.lastMove.then(move);
    this.lastMove = done.catch(() => {});
    return done;
  }

  /** The date that the test sees leads, since the test may have set or moved it through its runner. */
  private async stopAt(time?: Date | number): Promise<void> {
    if (!this.timers.areOn()) {
      this.timers.install();
      this.hasInstalled = true;
    }
    this.gate.attach();
    await this.server.freeze(time ?? Date.now());
    if (time === undefined) return;
    const timeMs = Math.floor(Number(time));
    this.gate.shift(timeMs - Date.now());
    this.timers.setTime(timeMs);
  }

  private async walkTo(targetMs: number): Promise<void> {
    const { epoch, gate, timers } = this;
    let pulse = await this.settle(epoch);
    for (let stepCount = 0; epoch === this.epoch; stepCount++) {
      const nowMs = Date.now();
      const nextMs = Math.min(pulse.nextAlarmMs, gate.nextDueMs(nowMs));
      const stepsLeft = EXACT_STEP_COUNT + STRIDE_COUNT - stepCount;
      const strideMs = stepCount < EXACT_STEP_COUNT ? 0 : Math.ceil((targetMs - nowMs) / Math.max(stepsLeft, 1));
      const stopMs = Math.min(Math.max(nextMs, nowMs + strideMs), targetMs);
      const tasks = gate.hold(() => timers.tick(stopMs - nowMs));
      await this.server.freeze(stopMs);
      if (pulse.nextAlarmMs <= stopMs || tasks.length === 0) pulse = await this.settle(epoch);
      for (const task of tasks) {
        task();
        // As between real timers, promises that one has settled go on before the next runs.
        await nextTurn();
      }
      if (tasks.length > 0) pulse = await this.settle(epoch);
      if (stopMs === targetMs && (gate.nextDueMs(stopMs) > stopMs || stepsLeft <= 0)) return;
    }
  }

  /** A pulse reaches the server after all that was written before it, and comes back after all the replies. */
  private async settle(epoch: number): Promise<Pulse> {
    const deadlineMs = realElapsedMs() + PATIENCE_MS;
    for (let earlier: Pulse | undefined; ; ) {
      for (let turn = 0; turn < TURNS_BETWEEN_PULSES; turn++) await nextTurn();
      const isBusy = hasPendingWork();
      const pulse = await this.takePulse();
      if ((pulse.traffic === earlier?.traffic && !isBusy) || epoch !== this.epoch) return pulse;
      if (realElapsedMs() > deadlineMs) {
        throw new Error(`The clock cannot move, because clients have not been quiet for ${PATIENCE_MS / 1000} seconds`);
      }
      earlier = isBusy ? undefined : pulse;
    }
  }
}
