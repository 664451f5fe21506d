import { idleMicroseconds, MARK_COUNT, Mark, nowMicroseconds, type StageMarks } from '../../connection/stage-marks.ts';
import { Hook } from '../common/hook.ts';

/** One read of one connection, from its socket and back. */
export interface StageSample {
  /** The thread that owns the socket; 0 is the core. */
  readonly threadIndex: number;
  /** The name of the last of the read's commands. */
  readonly command: string;
  readonly commandCount: number;
  /** In microseconds, by Mark. They never decrease. */
  readonly times: readonly number[];
}

type Subject = Pick<StageSample, 'command' | 'commandCount'>;

/** Times the core's stages of the reads that the StageProbes have picked, and collects the finished samples. */
export class StageSampler {
  /** The core's loop looks at this before each call, which is all that it costs while it is off. */
  isOn = false;
  readonly finished = new Hook<StageSample>();
  /** By thread, what its sample ran; undefined if it is not to be kept. */
  private readonly subjects: (Subject | undefined)[] = [];
  private wokenMicroseconds = 0;
  private restedMicroseconds = 0;
  private idleAtRest = 0;

  /** `marks` are by thread. */
  constructor(private readonly marks: readonly StageMarks[]) {}

  beginTurn(): void {
    this.wokenMicroseconds = idleMicroseconds() > this.idleAtRest ? nowMicroseconds() : 0;
  }

  endTurn(): void {
    this.collect();
    this.restedMicroseconds = nowMicroseconds();
    this.idleAtRest = idleMicroseconds();
  }

  begin(threadIndex: number): void {
    const { times } = this.marks[threadIndex];
    // A request that came during an earlier turn did not have to wake the core.
    if (threadIndex > 0 && times[Mark.Published] > this.restedMicroseconds) times[Mark.Woken] = this.wokenMicroseconds;
    times[Mark.Began] = nowMicroseconds();
  }

  /** There is no `subject` if a command blocked or was put off, since its reply is then not in this batch. */
  end(threadIndex: number, subject: Subject | undefined): void {
    this.marks[threadIndex].set(Mark.Ran);
    this.subjects[threadIndex] = this.isOn ? subject : undefined;
  }

  /** Sets a mark in each sample that has run and lacks it. */
  pass(mark: Mark.BatchEnded | Mark.Logged): void {
    for (const [threadIndex, marks] of this.marks.entries()) {
      if (this.subjects[threadIndex] !== undefined && marks.times[mark] === 0) marks.set(mark);
    }
  }

  collect(): void {
    for (const [threadIndex, marks] of this.marks.entries()) {
      if (!marks.isFinished) continue;
      const subject = this.subjects[threadIndex];
      // A stage that the read skipped, as the rings for one of the core's own sockets, takes no time.
      const times = Array.from(marks.times);
      for (let mark = 1; mark < MARK_COUNT; mark++) times[mark] = Math.max(times[mark], times[mark - 1]);
      if (subject !== undefined && marks.times[Mark.Logged] > 0) this.finished.emit({ threadIndex, ...subject, times });
      this.subjects[threadIndex] = undefined;
      marks.isFinished = false;
    }
  }
}
