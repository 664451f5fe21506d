import { idleMicroseconds, Mark, nowMicroseconds, type StageMarks } from './stage-marks.ts';

enum Phase {
  Free,
  Parsing,
  Parsed,
  WithCore,
  Replying,
}

/**
 * Picks reads of one thread's sockets at random, and times their stages on that thread. Its callers look at `isActive`
 * first, which is all that it costs while it is off.
 */
export class StageProbe {
  /** It is on, or has a sample to finish. */
  isActive = false;
  private interval = 0;
  private phase = Phase.Free;
  private slot = -1;
  private takenMicroseconds = 0;
  private restedMicroseconds = 0;
  private idleAtRest = 0;

  constructor(private readonly marks: StageMarks) {}

  /** Samples one read in so many. 0 turns it off. */
  setInterval(interval: number): void {
    this.interval = interval;
    this.isActive = interval > 0 || this.phase !== Phase.Free;
    if (this.isActive) this.rest();
  }

  /** The thread has ended a turn, and goes back to its event loop. */
  rest(): void {
    this.restedMicroseconds = nowMicroseconds();
    this.idleAtRest = idleMicroseconds();
  }

  /** Node has made the system call already. It began no earlier than the end of the event loop's wait. */
  read(slot: number): void {
    if (this.phase === Phase.Parsing) this.phase = Phase.Free;
    if (this.phase !== Phase.Free || this.interval === 0) return;
    if (Math.random() * this.interval >= 1 || this.marks.isFinished) return;
    const { times } = this.marks;
    times.fill(0);
    times[Mark.Read] = nowMicroseconds();
    times[Mark.Polled] = Math.min(this.restedMicroseconds + idleMicroseconds() - this.idleAtRest, times[Mark.Read]);
    this.phase = Phase.Parsing;
    this.slot = slot;
  }

  /** Returns whether these are the requests of the sampled read. A read that completes none is no sample. */
  parsed(slot: number): boolean {
    if (this.phase !== Phase.Parsing || slot !== this.slot) return false;
    this.marks.set(Mark.Parsed);
    this.phase = Phase.Parsed;
    return true;
  }

  /** A worker is about to show the core what it has parsed. */
  publishing(): void {
    if (this.phase !== Phase.Parsed) return;
    this.marks.set(Mark.Published);
    this.phase = Phase.WithCore;
  }

  /** Replies are about to be encoded, which may or may not have the sample's among them. */
  taking(): void {
    this.takenMicroseconds ||= nowMicroseconds();
  }

  returned(): void {
    this.marks.times[Mark.Taken] = this.takenMicroseconds;
    this.phase = Phase.Replying;
  }

  encoded(): void {
    this.takenMicroseconds = 0;
    if (this.phase === Phase.Replying) this.marks.set(Mark.Encoded);
  }

  /** With no slot, all replies have been written. */
  wrote(slot = this.slot): void {
    if (this.phase !== Phase.Replying || slot !== this.slot) return;
    this.marks.set(Mark.Written);
    this.marks.isFinished = true;
    this.phase = Phase.Free;
    this.isActive = this.interval > 0;
  }
}
