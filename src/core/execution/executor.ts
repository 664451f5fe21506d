import { type Client, ClientFlag, Hold } from '../clients/client.ts';
import { Args } from '../command/args.ts';
import { Call } from '../command/call.ts';
import { type Command, Flag } from '../command/command.ts';
import type { CommandTable } from '../command/command-table.ts';
import { CommandError, OUT_OF_MEMORY } from '../command/errors.ts';
import type { Reply } from '../command/reply.ts';
import { Audience, type WriteFeed } from '../command/write-feed.ts';
import { IS_CHECKING } from '../common/checks.ts';
import type { Clock } from '../common/clock.ts';
import { Hook } from '../common/hook.ts';
import type { KeyspaceContext } from '../keyspace/context.ts';
import type { Keyspace } from '../keyspace/keyspace.ts';
import { NULL, OutOfMemory } from '../memory/ref.ts';
import { type Gate, Gates, Stage, Verdict } from './gates.ts';
import { RunTimer } from './run-timer.ts';

/** A batch often writes a collection again, so it leaves this many unsettled until it ends. */
const MAX_UNSETTLED_RECORDS = 64;

/**
 * Runs commands, one at a time.
 *
 * A unit is a top-level command with all that it causes: the commands of its transaction or script, and the keys that
 * expire on the way. Time stands still within a unit, and its writes are propagated as one.
 *
 * The hottest methods here and in the dispatcher are arrow functions. A thread has only one of each, and V8 then takes
 * `this`, and every part reached from it, for a constant.
 */
export class Executor {
  readonly gates = new Gates();
  /** A command has run and replied, at any depth. */
  readonly afterCommand = new Hook<Client, Command, Args>();
  /** Comes before that for a command that took `timer.slowMicroseconds` or more; with its microseconds. */
  readonly afterSlowCommand = new Hook<Client, Command, Args, number>();
  /** A top-level command is about to run; it has passed the gates. */
  readonly beforeUnit = new Hook<Client, Command, Args>();
  /** A unit's writes have gone to the feed, which is active, and `afterUnit` has yet to cause further units. */
  readonly propagated = new Hook<Client | undefined>();
  /** A unit is over. Its client is given, unless it was the server's own work. */
  readonly afterUnit = new Hook<Client | undefined>();
  /** A top-level command has been refused with an error. */
  readonly rejected = new Hook<Client, Command | undefined, Args>();
  /** A request names no command, and is about to be refused. */
  readonly unrecognized = new Hook<Client, Args>();
  /** A handler has been cut short for lack of memory; with whether it had announced any change. */
  readonly starved = new Hook<Call, boolean, OutOfMemory>();
  /** A handler has failed, at any depth. */
  readonly failed = new Hook<Client, CommandError>();
  readonly timer: RunTimer;
  commandCount = 0;
  /** How many commands are running, one inside the other. */
  depth = 0;
  /** It stays between units, since a flag is much cheaper to store than a reference. */
  private unitClient: Client | undefined = undefined;
  private isInUnit = false;
  private readonly calls: Call[] = [];
  private readonly context: KeyspaceContext;
  private readonly clock: Clock;

  constructor(
    private readonly commands: CommandTable,
    private readonly keyspace: Keyspace,
    private readonly feed: WriteFeed,
  ) {
    this.context = keyspace.context;
    this.clock = keyspace.context.clock;
    this.timer = new RunTimer(this.clock, this.context.store.arena);
    this.context.hooks.dropped.add((db, key, cause) => {
      if (feed.isActive) feed.write(db.index, Args.of([keyspace.deletionCommands[cause], key]), Audience.All);
    });
  }

  /** The client whose top-level command is running. */
  get currentClient(): Client | undefined {
    return this.isInUnit === true ? this.unitClient : undefined;
  }

  /**
   * Takes a top-level command through the gates, and runs it. `command` is what the table gave for the arguments.
   * Returns false if it was postponed, and must be offered again. The clock must have been synced for this batch.
   * `isRepeated` says that a short request for the same command comes next; the caller must `endRun` after the last.
   */
  process(client: Client, command: Command | undefined, args: Args, isRepeated = false): boolean {
    if (command !== client.lastCommand) client.lastCommand = command;
    if (command === undefined || !command.accepts(args.count)) {
      if (command === undefined) this.unrecognized.emit(client, args);
      this.reject(client, command, args, this.commands.errorFor(command, args));
      return true;
    }
    const outcome = this.admit(client, command, args);
    if (outcome === undefined) this.runUnit(client, command, args, isRepeated);
    else if (typeof outcome === 'object') this.reject(client, command, args, outcome);
    return outcome !== Verdict.Postponed;
  }

  /**
   * In the middle of a run that the timer has begun, most of what `process` does is the same each time. Where nothing
   * checks or watches the commands, this does it once, and returns the Call for `repeat`.
   */
  prepareRepeats(client: Client, command: Command, args: Args): Call | undefined {
    // A command without keys may change its client, one that blocks ends the run, and a guard is a check like a gate.
    const isPlain = command.keySpecs.length > 0 && (command.flags & Flag.Blocking) === 0 && command.guard === undefined;
    const isOn = command === this.timer.command && this.depth === 0 && command.accepts(args.count);
    if (!isPlain || !isOn || !this.mayRepeat(client)) return undefined;
    this.workFor(client);
    return this.callFor(client, command, args);
  }

  /** Like `process`, for as many arguments as before, and with a repeat to follow. Returns whether that may come here too. */
  readonly repeat = (call: Call): boolean => {
    const { client, command, args } = call;
    const startedMs = this.clock.elapsedMs;
    this.context.store.parked.era++;
    this.isInUnit = true;
    this.handle(call);
    const isDeferred = this.timer.defer();
    if (!isDeferred) this.timeSince(startedMs, client, command, args);
    this.count(client, command, args);
    this.isInUnit = false;
    if (!isDeferred) this.clock.catchUp();
    // What follows a unit may run other commands, with the same Call.
    const mayGoOn = this.afterUnit.isEmpty === true;
    this.endUnit(client, (command.flags & Flag.TouchesArbitraryKeys) === 0);
    return mayGoOn && this.mayRepeat(client);
  };

  /** Records the time of commands that were waiting for a repeat which has not come. */
  endRun(): void {
    if (this.timer.untimedCount > 0) this.timer.cutShort();
  }

  /** Runs the command of a client that was blocked. Since it was admitted, its user may have changed or its keys moved. */
  retry(client: Client, command: Command, args: Args): void {
    const { gates } = this;
    const outcome =
      gates.checkStage(Stage.Permissions, client, command, args) ??
      gates.checkStage(Stage.Cluster, client, command, args);
    if (typeof outcome === 'object') this.reject(client, command, args, outcome);
    else this.runUnit(client, command, args);
  }

  /** Runs a top-level command with no checks, as for the AOF or a master. */
  readonly runUnit = (client: Client, command: Command, args: Args, isRepeated = false): void => {
    const outerClient = this.currentClient;
    this.workFor(client);
    this.isInUnit = true;
    this.beforeUnit.emit(client, command, args);
    this.invoke(client, command, args, isRepeated);
    if (outerClient === undefined) this.isInUnit = false;
    else this.unitClient = outerClient;
    if (this.depth > 0) return;
    if (this.timer.untimedCount === 0) this.clock.catchUp();
    this.endUnit(client, (command.flags & Flag.TouchesArbitraryKeys) === 0);
  };

  /** Ends a unit of the server's own work, such as a round of expiry. Its writes need not be one transaction. */
  endBackgroundUnit(): void {
    if (this.depth === 0) this.endUnit(undefined, false);
  }

  /** Runs a handler, counts it and propagates its changes. Transactions and scripts call this for their commands. */
  readonly invoke = (client: Client, command: Command, args: Args, isRepeated = false): void => {
    const { clock, timer } = this;
    const call = this.callFor(client, command, args);
    // A top-level command starts where the one before it ended, which halves the looks at the clock.
    if (this.depth > 0) clock.tick();
    else this.context.store.parked.era++;
    if (command !== timer.command) this.endRun();
    const mayDefer = isRepeated === true && timer.mayDefer(client, command);
    const startedMs = clock.elapsedMs;
    this.handle(call);
    if (client.holds & Hold.Blocked) {
      this.endRun();
      clock.tick();
      return;
    }
    if (mayDefer === false || !timer.defer()) this.timeSince(startedMs, client, command, args);
    this.count(client, command, args);
  };

  /** Brings the records that commands have changed to rest. That moves them, so all views go stale. */
  settleRecords(): void {
    const { edits, settler, store } = this.context;
    if (edits.count > 0) throw new Error('Records cannot move while an edit is open');
    if (IS_CHECKING) store.views.invalidateAll();
    settler.settle();
  }

  /** Has `write` give the reply of a blocked command that is not run again, and counts the command. */
  completeBlocked(client: Client, command: Command, args: Args, write: (reply: Reply) => void): void {
    const errorsBefore = client.reply.errorCount;
    write(client.reply);
    if (client.reply.errorCount !== errorsBefore) command.stats.failedCalls++;
    this.time(client, command, args, 0);
    this.count(client, command, args);
  }

  private workFor(client: Client): void {
    if (client !== this.unitClient) this.unitClient = client;
    this.context.access.isEnabled = (client.flags & ClientFlag.NoTouch) === 0;
  }

  private mayRepeat(client: Client): boolean {
    const isUnwatched = this.beforeUnit.isEmpty === true && this.afterCommand.isEmpty === true;
    return isUnwatched && this.gates.areOpenTo(client) && client.holds === Hold.None && this.timer.hasRoom;
  }

  private callFor(client: Client, command: Command, args: Args): Call {
    const { db, reply } = client;
    const call = this.calls[this.depth] ?? this.createCall(client, command, args);
    // Looking is cheaper than storing a reference, and these seldom change within a batch.
    if (client !== call.client) call.client = client;
    if (command !== call.command) call.command = command;
    if (args !== call.args) call.args = args;
    if (call.db !== db) call.db = db;
    if (reply !== call.reply) call.reply = reply;
    return call;
  }

  /** Runs the handler, closes its edits and propagates its changes. */
  private readonly handle = (call: Call): void => {
    const { context } = this;
    const { command, reply } = call;
    const changesBefore = context.changeCount;
    const errorsBefore = reply.errorCount;
    call.hasPropagated = false;
    context.access.lastWritten = NULL;
    this.depth++;
    try {
      try {
        command.run?.(call);
      } finally {
        if (context.edits.count > 0) context.edits.close();
      }
    } catch (error) {
      if (error instanceof CommandError) this.fail(call, error);
      else if (error instanceof OutOfMemory) this.starve(call, error, context.changeCount !== changesBefore);
      else throw error;
    } finally {
      this.depth--;
    }
    if (context.changeCount !== changesBefore && !call.hasPropagated) call.propagateAsReceived();
    if (IS_CHECKING) context.store.views.invalidateAll();
    if (context.settler.pendingCount > MAX_UNSETTLED_RECORDS) this.settleRecords();
    if (reply.errorCount === errorsBefore) return;
    command.stats.failedCalls++;
    // An error inside a transaction is not a failure of EXEC.
    if (this.depth > 0) reply.errorCount = errorsBefore;
  };

  /** A gate that reads the arguments can meet the same errors in them as a handler. */
  private admit(client: Client, command: Command, args: Args): ReturnType<Gate> {
    try {
      return command.guard?.(client) ?? this.gates.check(client, command, args);
    } catch (error) {
      if (error instanceof CommandError) return error;
      throw error;
    }
  }

  private fail(call: Call, error: CommandError): void {
    call.reply.error(error.message);
    this.failed.emit(call.client, error);
  }

  private starve(call: Call, error: OutOfMemory, hasAnnounced: boolean): void {
    this.fail(call, OUT_OF_MEMORY);
    this.starved.emit(call, hasAnnounced, error);
  }

  /** Ends the run, if there is one. */
  private timeSince(startedMs: number, client: Client, command: Command, args: Args): void {
    const { clock, timer } = this;
    clock.tick();
    const microseconds = (clock.elapsedMs - startedMs) * 1000;
    this.time(client, command, args, timer.untimedCount === 0 ? microseconds : timer.share(microseconds));
  }

  private time(client: Client, command: Command, args: Args, microseconds: number): void {
    const { timer } = this;
    timer.charge(command, microseconds, 1);
    if (microseconds >= timer.slowMicroseconds) this.afterSlowCommand.emit(client, command, args, microseconds);
  }

  private count(client: Client, command: Command, args: Args): void {
    this.commandCount++;
    client.commandCount++;
    this.afterCommand.emit(client, command, args);
  }

  private reject(client: Client, command: Command | undefined, args: Args, error: CommandError): void {
    if (command !== undefined) command.stats.rejectedCalls++;
    client.reply.error(command?.declaration.wordRefusal?.(error) ?? error.message);
    this.rejected.emit(client, command, args);
  }

  private endUnit(client: Client | undefined, isAtomic: boolean): void {
    if (this.feed.isActive) {
      this.feed.endUnit(isAtomic);
      this.propagated.emit(client);
    }
    if (this.afterUnit.isEmpty === true) return;
    this.afterUnit.emit(client);
    // Looking for clients to unblock can expire keys.
    if (this.feed.isActive) this.feed.endUnit(false);
  }

  private createCall(client: Client, command: Command, args: Args): Call {
    this.calls[this.depth] = new Call(this.keyspace, this.feed, this.depth > 0, client, command, args);
    return this.calls[this.depth];
  }
}
