import type { Setting } from '../config/config.ts';
import { Flag } from '../core/command/command.ts';
import type { CommandError } from '../core/common/command-error.ts';
import type { Core } from '../core/core.ts';
import { BackgroundJob } from '../core/execution/background-job.ts';
import { type Gate, Stage } from '../core/execution/gates.ts';
import type { Compactor } from '../core/keyspace/compactor.ts';
import { ExpiryMode } from '../core/keyspace/context.ts';
import { Evictor } from '../core/keyspace/eviction.ts';
import type { MemoryMeter } from '../core/memory/meter.ts';
import type { Regime, Shortage } from './memory-alarms.ts';
import { MemoryAlarms } from './memory-alarms.ts';
import type { MemoryRoom } from './memory-room.ts';

/** With no `maxmemory`, commands are not checked until this share of the ceiling is in use. */
const WATCHED_SHARE = 0.9;
const EVICTIONS_PER_CLOCK_READ = 16;
/** Measuring visits every client, so the more there are, the less often it is done. */
const MEASURE_MS_PER_CLIENT = 0.02;
/** When the process is full, a compaction is worth its cost for so little. */
const LEAST_GAIN_BYTES = 1024 ** 2;
const LATENCY_EVENT = 'eviction-cycle';
const MAX_TENACITY = 100;

type Parts = Pick<
  Core,
  'clients' | 'clock' | 'config' | 'executor' | 'identity' | 'keyspace' | 'latency' | 'log' | 'loop' | 'pause'
>;

/** How long eviction may hold up one command: linear up to a tenacity of 10, and then 15% more for each step. */
function evictionBudgetMs(tenacity: number): number {
  if (tenacity === MAX_TENACITY) return Number.POSITIVE_INFINITY;
  return 0.05 * Math.min(tenacity, 10) * 1.15 ** Math.max(tenacity - 10, 0);
}

/** Keeps memory under the lower of `maxmemory` and the ceiling by evicting before each command, and refuses the writes for which it cannot. */
export class MemoryLimit {
  private readonly memory: MemoryMeter;
  private readonly maxmemory: Setting<number>;
  private readonly evictor: Evictor;
  private readonly job: BackgroundJob;
  private readonly alarms: MemoryAlarms;
  /** What writes get, and why, as found when the running top-level command began. */
  private refusal: CommandError | undefined = undefined;
  private shortage: Shortage | undefined = undefined;
  private nextMeasureMs = 0;
  private exceededSinceMs: number | undefined = undefined;
  private formerlyExceededMs = 0;
  /** Whether memory was over the limit with nothing left to free, at the latest try. */
  private isStuck = false;

  constructor(
    private readonly core: Parts,
    private readonly room: MemoryRoom,
    private readonly compactor: Compactor,
  ) {
    const { config, keyspace } = core;
    this.memory = keyspace.context.memory;
    this.maxmemory = config.setting('maxmemory');
    this.alarms = new MemoryAlarms(core, room);
    this.evictor = new Evictor(keyspace, config.setting('maxmemory-policy'), config.setting('maxmemory-samples'));
    this.job = new BackgroundJob(core, () => this.wantsEviction && this.freeSome(), LATENCY_EVENT);
    keyspace.context.store.arena.grew.add(this.placeGate);
    config.follow(['maxmemory', 'maxmemory-policy'], () => {
      this.evictor.forgetCandidates();
      this.review();
    });
  }

  /** For how long memory has been over the limit, this time. */
  get exceededMs(): number {
    return this.exceededSinceMs === undefined ? 0 : this.core.clock.elapsedMs - this.exceededSinceMs;
  }

  get totalExceededMs(): number {
    return this.formerlyExceededMs + this.exceededMs;
  }

  /** For MEMORY DOCTOR. */
  get findings(): string[] {
    return [...this.alarms.find(this.regime).values()];
  }

  resetStats(): void {
    this.exceededSinceMs = undefined;
    this.formerlyExceededMs = 0;
  }

  /** Run periodically, since memory also grows and shrinks while no command comes. */
  review(): void {
    this.measure();
    this.placeGate();
    if (this.isExceeded) this.job.start();
    else this.noteExcess(false);
    if (this.room.isProcessFull) this.compactor.begin(LEAST_GAIN_BYTES);
  }

  /** Logs what is newly amiss. */
  report(): void {
    this.alarms.review(this.regime);
  }

  private get regime(): Regime {
    const maxBytes = this.followsMaxmemory ? this.maxmemory.value : 0;
    const hasPolicy = this.core.config.get('maxmemory-policy') !== 'noeviction';
    return { maxBytes, isEvicting: maxBytes > 0 && hasPolicy && this.mayEvict && !this.isStuck };
  }

  private get followsMaxmemory(): boolean {
    const { config, identity } = this.core;
    return this.maxmemory.value > 0 && (identity.role === 'master' || !config.get('replica-ignore-maxmemory'));
  }

  private get isOverMaxmemory(): boolean {
    return this.followsMaxmemory && this.memory.countedBytes > this.maxmemory.value;
  }

  /** Deleted data that a snapshot still holds takes room, although it does not count against `maxmemory`. */
  private get ceilingShare(): number {
    return (this.memory.countedBytes + this.memory.pinnedBytes) / this.room.ceilingBytes;
  }

  /** Whether something should be evicted. */
  private get isExceeded(): boolean {
    return this.isOverMaxmemory || this.ceilingShare > 1 || this.room.areValuesOverHeap;
  }

  /**
   * A key that a snapshot has yet to save moves to the writer's queue when it is evicted. So while writes wait for the
   * writer, eviction waits too, or it would fill that queue without bound.
   */
  private get wantsEviction(): boolean {
    return this.isExceeded && this.mayEvict && !this.core.executor.gates.has(Stage.Snapshot);
  }

  private findShortage(): Shortage | undefined {
    const { room } = this;
    if (this.isStuck && this.ceilingShare > 1 && !(this.isOverMaxmemory && this.maxmemory.value <= room.ceilingBytes))
      return 'ceiling';
    if (this.isStuck) return this.isOverMaxmemory ? 'maxmemory' : 'heap';
    if (room.isHeapCrowded) return 'heap';
    return room.isProcessFull ? 'process' : undefined;
  }

  /** The data must stand still while clients are paused, and while it is being loaded. */
  private get mayEvict(): boolean {
    const { keyspace, pause } = this.core;
    return !pause.isOn && keyspace.context.expiryMode !== ExpiryMode.Ignore;
  }

  /** Has commands checked only while a limit is near. */
  readonly placeGate = (): void => {
    const { room } = this;
    const isWatched =
      this.maxmemory.value > 0 || this.ceilingShare > WATCHED_SHARE || room.isProcessFull || room.isHeapFull;
    this.core.executor.gates.set(Stage.Memory, isWatched ? this.gate : undefined);
    if (!isWatched) this.refusal = this.shortage = undefined;
  };

  /** Inside a transaction or a script nothing is evicted, and the finding from its start stands. */
  private readonly gate: Gate = (client, command, args) => {
    if (this.core.executor.depth === 0) this.judge();
    return this.refusal && client.flagsOf(command, args) & Flag.DenyOom ? this.refusal : undefined;
  };

  private judge(): void {
    if (this.core.clock.elapsedMs >= this.nextMeasureMs) this.measure();
    this.isStuck = this.wantsEviction && !this.makeRoom();
    const shortage = this.findShortage();
    if (shortage === this.shortage) return;
    this.shortage = shortage;
    this.refusal = shortage && this.alarms.errorFor(shortage);
    if (shortage !== undefined && shortage !== 'maxmemory') this.report();
  }

  /** Returns false if there is nothing more to free. What it has no time for goes on in the background. */
  private makeRoom(): boolean {
    const { clock, config, executor, latency, loop } = this.core;
    const startedMs = clock.elapsedMs;
    const deadlineMs = startedMs + evictionBudgetMs(config.get('maxmemory-eviction-tenacity'));
    executor.settleRecords();
    const bytesBefore = this.memory.usedBytes;
    let canFree = true;
    for (let count = 1; canFree && this.wantsEviction; count++) {
      canFree = this.freeSome();
      if (count % EVICTIONS_PER_CLOCK_READ !== 0) continue;
      clock.tick();
      if (clock.elapsedMs < deadlineMs) continue;
      this.job.start();
      break;
    }
    this.compactor.keepUpWith(bytesBefore - this.memory.usedBytes);
    executor.endBackgroundUnit();
    loop.requestTurn();
    clock.tick();
    latency.report(LATENCY_EVENT, clock.elapsedMs - startedMs);
    this.noteExcess(this.isExceeded);
    return canFree;
  }

  /** What has been deleted already is freed first, or one large victim would take many small ones with it. */
  private freeSome(): boolean {
    return this.core.keyspace.context.reclaimer.step() || (this.followsMaxmemory && this.evictor.evictOne());
  }

  private measure(): void {
    const { clients, clock } = this.core;
    this.memory.measure(clock.nowMs);
    this.nextMeasureMs = clock.elapsedMs + Math.max(clients.byId.size * MEASURE_MS_PER_CLIENT, 1);
  }

  private noteExcess(isExceeded: boolean): void {
    if (isExceeded) {
      this.exceededSinceMs ??= this.core.clock.elapsedMs;
    } else {
      this.formerlyExceededMs += this.exceededMs;
      this.exceededSinceMs = undefined;
    }
  }
}
