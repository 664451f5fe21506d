/**
 * Times a run of the same brief command in a pipeline as one, since reading the clock is a seventh of a GET. Each gets
 * an equal share in the statistics.
 *
 * SLOWLOG must name only a command that was slow. So a run ends at a command that moves many bytes, which then gets the
 * time for itself. A run that is slow for no visible reason names nobody, and brings exact timing back for a while, so
 * that it is caught if it happens again. A threshold below the default keeps timing exact.
 */
import type { ReplyWriter } from '../../protocol/reply-writer.ts';
import type { Client } from '../clients/client.ts';
import type { Command } from '../command/command.ts';
import type { Clock } from '../common/clock.ts';
import type { Arena } from '../memory/arena.ts';

const MAX_RUN_LENGTH = 64;
/** Of replies, and of memory taken or freed. */
const MAX_RUN_BYTES = 64 * 1024;
const HEAVY_BYTES = 4 * MAX_RUN_BYTES;
const BRIEF_MICROSECONDS = 1;
const LEAST_THRESHOLD_MICROSECONDS = 10_000;
const EXACT_SPELL_MS = 1000;

export class RunTimer {
  slowMicroseconds = Number.POSITIVE_INFINITY;
  keepsHistograms = false;
  /** Whether every command is timed by itself. */
  isExact = false;
  /** The commands that have run and whose time has not been recorded. */
  untimedCount = 0;
  command: Command | undefined = undefined;
  /** Of all commands. */
  totalMicroseconds = 0;
  /** Of the run's client. */
  private writer!: ReplyWriter;
  private writtenBytes = 0;
  private usedBytes = 0;
  private exactUntilMs = Number.NEGATIVE_INFINITY;
  private readonly thresholds = new Map<object, number>();

  constructor(
    private readonly clock: Clock,
    private readonly arena: Arena,
  ) {}

  /** Whether a run is under way, and may get longer. */
  get hasRoom(): boolean {
    return this.untimedCount > 0 && this.untimedCount < MAX_RUN_LENGTH - 1;
  }

  /** Says from how many microseconds a feature wants to hear of a command. The least of these is `slowMicroseconds`. */
  setThreshold(feature: object, microseconds: number): void {
    this.slowMicroseconds = Math.min(...this.thresholds.set(feature, microseconds).values());
  }

  /** Comes before a command that another of the same name follows. Says whether its timing may be put off. */
  mayDefer(client: Client, command: Command): boolean {
    if (this.untimedCount > 0) return this.hasRoom;
    if (this.isExact || !command.isBrief || this.slowMicroseconds < LEAST_THRESHOLD_MICROSECONDS) return false;
    this.command = command;
    this.writer = client.output.outbox.writer;
    this.writtenBytes = this.writer.writtenBytes;
    this.usedBytes = this.arena.usedBytes;
    return this.clock.elapsedMs >= this.exactUntilMs;
  }

  /** Comes after such a command. Says whether its timing has been put off. */
  defer(): boolean {
    if (this.movedBytes() > MAX_RUN_BYTES) return false;
    this.untimedCount++;
    return true;
  }

  /** Takes the time of a run with its last command, records that of the others, and returns that of the last. */
  share(microseconds: number): number {
    const { untimedCount } = this;
    const mean = microseconds / (untimedCount + 1);
    if (this.movedBytes() > HEAVY_BYTES) {
      const each = Math.min(mean, BRIEF_MICROSECONDS);
      this.record(each);
      return microseconds - each * untimedCount;
    }
    this.record(mean);
    if (microseconds < this.slowMicroseconds) return mean;
    this.exactUntilMs = this.clock.elapsedMs + EXACT_SPELL_MS;
    return Math.min(mean, this.slowMicroseconds - 1);
  }

  /** Ends a run whose last command has not come, as when that was refused. */
  cutShort(): void {
    const startedMs = this.clock.elapsedMs;
    this.clock.tick();
    this.record(((this.clock.elapsedMs - startedMs) * 1000) / this.untimedCount);
  }

  /** Counts so many calls of a command in the statistics. */
  charge(command: Command, microsecondsEach: number, count: number): void {
    command.stats.record(microsecondsEach, count, this.keepsHistograms);
    this.totalMicroseconds += microsecondsEach * count;
  }

  private movedBytes(): number {
    return this.writer.writtenBytes - this.writtenBytes + Math.abs(this.arena.usedBytes - this.usedBytes);
  }

  private record(microsecondsEach: number): void {
    if (this.command !== undefined) this.charge(this.command, microsecondsEach, this.untimedCount);
    this.untimedCount = 0;
  }
}
