/**
 * Runs a master's stream on its replica.
 *
 * The offset moves only over commands that have taken effect, and never stops inside a transaction. A link that is cut
 * at any byte therefore leaves the data exactly at its offset, and replicas of this one are sent the very same bytes.
 */

import { ByteBuffer } from '../bytes/byte-buffer.ts';
import type { Slice } from '../bytes/slice.ts';
import { type Client, Hold } from '../core/clients/client.ts';
import { FrameReply } from '../core/clients/frame-reply.ts';
import { createVoidOutbox } from '../core/clients/outbox.ts';
import { Args } from '../core/command/args.ts';
import { type Command, Flag } from '../core/command/command.ts';
import { echoed } from '../core/command/errors.ts';
import { CommandError } from '../core/common/command-error.ts';
import type { Core } from '../core/core.ts';
import { takeArguments } from '../core/execution/dispatcher.ts';
import { Stage } from '../core/execution/gates.ts';
import { ExpiryFactor } from '../core/keyspace/context.ts';
import { CommandIndex } from '../protocol/command-index.ts';
import { Fault, RequestBatch, ROW_COMMAND_ID } from '../protocol/request-batch.ts';
import { ParseProgress, RequestParser } from '../protocol/request-parser.ts';
import { CRLF_BYTES } from '../protocol/resp.ts';
import type { History } from './history.ts';
import { LinkError } from './link-socket.ts';

/** What the parser's table can address. The limits for clients do not apply to what a master has accepted. */
const MAX_ARGUMENT_BYTES = 2 ** 31 - 1;

export type ApplierParts = Pick<
  Core,
  'clock' | 'commands' | 'config' | 'errorCounts' | 'executor' | 'keyspace' | 'loop' | 'store'
>;

/** Throws replies away, but for the first error. */
class ErrorTrap extends FrameReply {
  caught: CommandError | undefined = undefined;
  override isAbandoned = true;

  protected override writeError(line: string): void {
    this.caught ??= new CommandError(line);
  }

  /** An error that a handler has thrown has just been written here, and has a kind as well. */
  readonly noteFailure = (client: Client, error: CommandError): void => {
    if (client.reply === this && this.caught?.message === error.message) this.caught = error;
  };
}

export class Applier {
  /** While it is, the data is ahead of the offset. */
  isRunning = false;
  private readonly parser: RequestParser;
  private readonly progress = new ParseProgress();
  private readonly args = new Args();
  private readonly trap: ErrorTrap;
  private readonly input = new ByteBuffer();
  /** The part of an open transaction that came with earlier batches. */
  private readonly unsettled = new ByteBuffer();
  private batch = new RequestBatch();
  /** How much of the batch has taken effect, and how much of that has been added to the history. */
  private settledBytes = 0;
  private relayedBytes = 0;

  /** `onFailure` is told of each command that failed, and may throw to stop there. */
  constructor(
    private readonly parts: ApplierParts,
    private readonly client: Client,
    private readonly history: Pick<History, 'relay'>,
    private readonly onFailure: (name: string, error: CommandError) => void,
  ) {
    this.parser = new RequestParser(parts.store.hasher);
    this.parser.commands = new CommandIndex(parts.commands.outline());
    this.parser.maxBulkBytes = MAX_ARGUMENT_BYTES;
    this.progress.isRestricted = false;
    this.trap = new ErrorTrap(parts.errorCounts, createVoidOutbox(), undefined);
    client.reply = this.trap;
  }

  /** What has been received and has not taken effect. */
  get waitingBytes(): number {
    return this.unsettled.length + this.input.length - this.relayedBytes;
  }

  /** Takes the next bytes, once `run` has finished with the last. */
  receive(bytes: Slice): void {
    const { input } = this;
    input.append(bytes);
    this.batch = this.parser.parse(input.region, input.length, this.progress);
  }

  /** Returns false if the client is being held, as by a pause. It must then be called again after its release. */
  run(): boolean {
    const { clock, keyspace, loop } = this.parts;
    clock.sync();
    this.client.lastActiveMs = clock.nowMs;
    // Only the master decides when a key has expired.
    keyspace.context.setExpiryFactor(ExpiryFactor.ApplyingMaster, true);
    this.isRunning = true;
    this.parts.executor.failed.add(this.trap.noteFailure);
    try {
      this.runCommands();
    } finally {
      this.isRunning = false;
      keyspace.context.setExpiryFactor(ExpiryFactor.ApplyingMaster, false);
      this.parts.executor.failed.remove(this.trap.noteFailure);
      this.relay();
      loop.requestTurn();
    }
    if (this.batch.hasCommands) return false;
    if (this.batch.fault !== Fault.None) throw new LinkError('the master sent something that is not a command');
    this.endBatch();
    return true;
  }

  private runCommands(): void {
    const { args, batch, client, trap } = this;
    const { commands } = this.parts;
    const { prefetcher } = client.db.context;
    for (let prefetchedRow = 0; batch.hasCommands && client.holds === Hold.None; ) {
      const { row } = batch;
      if (row >= prefetchedRow) prefetchedRow = prefetcher.prefetch(client.db, batch, commands);
      const outlined = commands.outlinedAt(batch.table[row + ROW_COMMAND_ID]);
      takeArguments(batch, args, prefetcher.argumentHashes);
      const end = args.bytes(args.count - 1).end + CRLF_BYTES;
      if (!this.runCommand(commands.resolve(outlined, args))) {
        batch.row = row;
        break;
      }
      if (trap.caught !== undefined) this.reportFailure(trap.caught);
      if (!client.transaction) this.settledBytes = Math.min(end, batch.length);
    }
    prefetcher.argumentHashes.reset();
  }

  /** What the master has done cannot be refused, only put off. Returns false if it has to wait. */
  private runCommand(command: Command | undefined): boolean {
    const { args, client } = this;
    const { config, executor } = this.parts;
    const { gates } = executor;
    if (!command?.accepts(args.count)) return executor.process(client, command, args);
    client.lastCommand = command;
    if (gates.checkStage(Stage.Pause, client, command, args) !== undefined) return false;
    const refusal = gates.checkStage(Stage.Disk, client, command, args);
    if (typeof refusal === 'object' && command.flags & Flag.Write && !config.get('replica-ignore-disk-write-errors')) {
      throw new LinkError(`this replica cannot write to its disk: ${refusal.message}`);
    }
    if (gates.checkStage(Stage.Transaction, client, command, args) === undefined)
      executor.runUnit(client, command, args);
    return true;
  }

  private reportFailure(error: CommandError): void {
    this.trap.caught = undefined;
    this.onFailure(echoed(this.args.bytes(0)), error);
  }

  private relay(): void {
    const { client, history, input, unsettled } = this;
    if (this.settledBytes === this.relayedBytes) return;
    if (unsettled.length > 0) history.relay(unsettled.toSlice(), client.db.index);
    history.relay(input.toSlice().sub(this.relayedBytes, this.settledBytes), client.db.index);
    unsettled.clear();
    this.relayedBytes = this.settledBytes;
  }

  private endBatch(): void {
    const { batch, input } = this;
    if (batch.length === 0) return;
    if (!this.client.transaction) this.settledBytes = batch.length;
    this.relay();
    const { region } = input;
    this.unsettled.appendRange(region, this.settledBytes, batch.length - this.settledBytes);
    input.length -= batch.length;
    if (input.length > 0) region.bytes.copyWithin(0, batch.length, batch.length + input.length);
    else input.clear();
    if (input.region !== region) this.args.clear();
    batch.clear();
    this.settledBytes = this.relayedBytes = 0;
  }
}
