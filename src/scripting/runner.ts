import type { Setting } from '../config/config.ts';
import type { Call } from '../core/command/call.ts';
import { Flag } from '../core/command/command.ts';
import { CommandError } from '../core/command/errors.ts';
import { Audience } from '../core/command/write-feed.ts';
import type { Core } from '../core/core.ts';
import { type Gate, Stage } from '../core/execution/gates.ts';
import { heapLimitBytes } from '../system/heap-limit.ts';
import { FIRST_KEY_INDEX } from './declarations.ts';
import { ScriptFlag } from './flags.ts';
import { collectGarbage } from './garbage.ts';
import { ensureHeadroom, run } from './lua/calls.ts';
import { fatalError, LuaError } from './lua/errors.ts';
import { StandardLibraries } from './lua/libraries/index.ts';
import { type Host, meterFor, refillTicks } from './lua/meter.ts';
import { Table } from './lua/table.ts';
import { type LuaFunction, NOTHING, type Value } from './lua/values.ts';
import { ResultSize } from './result-size.ts';
import { ResultWriter, writeError } from './result-writer.ts';
import { isObeyed, ScriptClient, type ScriptClientParts } from './script-client.ts';

export type RunnerParts = ScriptClientParts & Pick<Core, 'clock' | 'feed' | 'identity' | 'log' | 'loop' | 'setStuck'>;

/** The command that loads and kills it. */
export type ScriptKind = 'SCRIPT' | 'FUNCTION';

/** What the server is busy with. */
interface Task {
  readonly kind: ScriptKind;
  /** A script's SHA-1, or a function's name. */
  readonly name: string;
}

export interface Runnable extends Task {
  readonly flags: ScriptFlag;
  readonly main: LuaFunction;
}

/** How often other clients are answered while a script runs for too long. */
/** The data has objects on the heap too. */
const SCRIPTS_HEAP_BYTES = heapLimitBytes() / 2;
const BUSY_POLL_MS = 1;
/** How long the top level of a library may run. */
const LOAD_TIMEOUT_MS = 500;

export function busyError(kind: ScriptKind): CommandError {
  return new CommandError(`BUSY Redis is busy running a script. You can only call ${kind} KILL or SHUTDOWN NOSAVE.`);
}

/** Runs scripts and functions, one at a time, and answers other clients while one takes too long. */
export class Runner implements Host {
  readonly libraries = new StandardLibraries();
  readonly scriptClient: ScriptClient;
  readonly collectGarbage = collectGarbage;
  /** The script that is running or being compiled, and the command that started it. */
  script: Task | undefined = undefined;
  call: Call | undefined = undefined;
  /** Who was to get the writes when the script started. */
  private audience = Audience.All;
  private startedMs = 0;
  private polledMs = 0;
  private isBusy = false;
  private isKilled = false;
  private readonly memoryLimit: Setting<number>;
  private readonly busyThresholdMs: Setting<number>;

  constructor(private readonly parts: RunnerParts) {
    this.scriptClient = new ScriptClient(parts);
    this.memoryLimit = parts.config.setting('lua-memory-limit');
    this.busyThresholdMs = parts.config.setting('busy-reply-threshold');
  }

  get memoryLimitBytes(): number {
    return Math.min(this.memoryLimit.value, SCRIPTS_HEAP_BYTES);
  }

  get durationMs(): number {
    return Math.floor(this.polledMs - this.startedMs);
  }

  /** Runs a script for a command, and gives the reply. */
  run(call: Call, script: Runnable, keys: Table, args: readonly Value[]): void {
    const { scriptClient, parts } = this;
    scriptClient.actFor(call.client, this.admit(call, script.flags));
    call.propagateNothing();
    this.libraries.reset();
    this.start(call, script);
    const firstKey = keys.get(1);
    if (firstKey !== undefined) scriptClient.request.expectKey(firstKey, call.args.bytes(FIRST_KEY_INDEX));
    this.audience = parts.feed.audience;
    const outcome = run(this, script.main, args);
    parts.feed.audience = this.audience;
    this.finish();
    if (outcome instanceof LuaError) {
      const { origin } = outcome;
      const place = origin && ` script: ${script.name}, on ${origin.chunk.source}:${origin.line}.`;
      writeError(call.reply, outcome.value, place);
    } else {
      new ResultWriter(call.reply, scriptClient.client.protocol).write(outcome);
    }
  }

  /** Does work that compiles source. Like a script, it has a memory limit and can be killed. Throws CommandError. */
  compileFor<T>(call: Call, kind: ScriptKind, work: () => T): T {
    if (this.script !== undefined || isObeyed(call.client)) return work();
    this.scriptClient.actFor(call.client, ScriptFlag.None);
    this.start(call, { kind, name: 'the compiler' });
    meterFor(this);
    refillTicks();
    try {
      return work();
    } catch (thrown) {
      throw thrown instanceof LuaError ? new CommandError(`ERR ${thrown.value}`) : thrown;
    } finally {
      meterFor(undefined);
      this.finish();
    }
  }

  /** Runs the top level of a library, which has no access to data. Returns the error, if it fails. */
  load(main: LuaFunction, isTrusted: boolean): LuaError | undefined {
    const deadlineMs = this.readClock() + LOAD_TIMEOUT_MS;
    const poll = (): void => {
      if (!isTrusted && this.readClock() > deadlineMs) throw fatalError('FUNCTION LOAD timeout');
    };
    const outcome = run({ memoryLimitBytes: this.memoryLimitBytes, collectGarbage, poll }, main, NOTHING);
    return outcome instanceof LuaError ? outcome : undefined;
  }

  /** `redis.set_repl`. A script cannot reach an audience that its caller could not. */
  replicateTo(audience: Audience): void {
    this.parts.feed.audience = audience & this.audience;
  }

  /** SCRIPT KILL and FUNCTION KILL. */
  kill(kind: ScriptKind): void {
    if (this.script === undefined) throw new CommandError('NOTBUSY No scripts in execution right now.');
    if (this.scriptClient.isObeyed) {
      throw new CommandError(
        'UNKILLABLE The busy script was sent by a master instance in the context of replication and cannot be killed.',
      );
    }
    if (this.scriptClient.hasWritten) {
      throw new CommandError(
        'UNKILLABLE Sorry the script already executed write commands against the dataset. You can either wait the ' +
          'script termination or kill the server in a hard way using the SHUTDOWN NOSAVE command.',
      );
    }
    if (kind !== this.script.kind) throw busyError(this.script.kind);
    this.isKilled = true;
  }

  poll(): void {
    const nowMs = this.readClock();
    const thresholdMs = this.busyThresholdMs.value;
    if (thresholdMs === 0 || nowMs - this.startedMs < thresholdMs || nowMs - this.polledMs < BUSY_POLL_MS) return;
    const { log, loop } = this.parts;
    const { kind, name } = this.script as Task;
    ensureHeadroom();
    this.polledMs = nowMs;
    if (!this.isBusy) {
      log.warning(
        `Slow script detected: ${name} has run for ${this.durationMs} milliseconds. ${kind} KILL may stop it.`,
      );
      this.setBusy(true);
    }
    loop.pollWhileStuck();
    if (!this.isKilled) return;
    log.notice(`Lua script killed by user with ${kind} KILL.`);
    throw fatalError('Script killed by user with SCRIPT KILL...');
  }

  accept(result: Value): void {
    if (result instanceof Table) new ResultSize(this.memoryLimitBytes).add(result);
  }

  private start(call: Call, task: Task): void {
    this.script = task;
    this.call = call;
    this.startedMs = this.parts.clock.elapsedMs;
  }

  private finish(): void {
    this.script = this.call = undefined;
    this.scriptClient.request.expectKey(undefined, undefined);
    if (this.isBusy) this.setBusy(false);
  }

  private readClock(): number {
    this.parts.clock.tick();
    return this.parts.clock.elapsedMs;
  }

  /** Refuses a script that may not run here, and otherwise gives the flags that it runs with. */
  private admit({ command }: Call, flags: ScriptFlag): ScriptFlag {
    if (this.script !== undefined) throw new CommandError('ERR A script cannot run inside another');
    if (flags & ScriptFlag.NoCluster && this.parts.identity.mode === 'cluster') {
      throw new CommandError("ERR Can not run script on cluster, 'no-cluster' flag is set.");
    }
    if ((command.flags & Flag.Readonly) === 0) return flags;
    if (flags & (ScriptFlag.NoWrites | ScriptFlag.Undeclared)) return flags | ScriptFlag.NoWrites;
    throw new CommandError('ERR Can not execute a script with write flag using *_ro command.');
  }

  private setBusy(isBusy: boolean): void {
    this.isBusy = isBusy;
    this.isKilled = false;
    this.parts.executor.gates.set(Stage.Busy, isBusy ? this.busyGate : undefined);
    this.parts.setStuck(isBusy);
  }

  /** SHUTDOWN may not save, since the data is in the middle of a change. */
  private readonly busyGate: Gate = (_client, command, args) => {
    const mightSave =
      command.name === 'shutdown' && !args.range(1).some((word) => word.is('nosave') || word.is('abort'));
    return command.flags & Flag.AllowBusy && !mightSave ? undefined : busyError((this.script as Task).kind);
  };
}
