import type { Setting } from '../../config/config.ts';
import type { Log } from '../../log/log.ts';
import {
  Fault,
  type RequestBatch,
  ROW_ARGUMENT_COUNT,
  ROW_COMMAND_ID,
  ROW_HEADER_WORDS,
  ROW_KEY_HASH,
  ROW_KEY_INDEX,
  SPAN_LENGTH,
  SPAN_START,
  SPAN_WORDS,
} from '../../protocol/request-batch.ts';
import { type Client, Hold } from '../clients/client.ts';
import type { Clients } from '../clients/clients.ts';
import type { OutputLimits } from '../clients/output-limits.ts';
import { RequestQueue } from '../clients/request-queue.ts';
import { Args } from '../command/args.ts';
import type { Command } from '../command/command.ts';
import type { CommandTable } from '../command/command-table.ts';
import type { Clock } from '../common/clock.ts';
import type { ArgumentHashes } from '../keyspace/argument-hashes.ts';
import type { Executor } from './executor.ts';

const PROTOCOL_ERRORS = new Map([
  [Fault.UnauthenticatedCount, 'unauthenticated multibulk length'],
  [Fault.UnauthenticatedLength, 'unauthenticated bulk length'],
  [Fault.InvalidCount, 'invalid multibulk length'],
  [Fault.InvalidLength, 'invalid bulk length'],
  [Fault.EndlessCount, 'too big mbulk count string'],
  [Fault.EndlessLength, 'too big bulk count string'],
  [Fault.EndlessInline, 'too big inline request'],
  [Fault.UnbalancedQuotes, 'unbalanced quotes in request'],
]);

/** How much of one client's queue is run before the others get a turn. */
const RESUME_BYTES = 256 * 1024;
/** A client's output is weighed against its limits at the end of a batch, and whenever it has grown by this much. */
const PACE_INTERVAL_BYTES = 4 * 1024;
/** A larger batch has memory of its own, which the arguments must not keep alive. */
const LARGE_BATCH_BYTES = 64 * 1024;
const USUAL_ARGUMENT_COUNT = 32;

export interface DispatcherParts {
  readonly clients: Clients;
  readonly commands: CommandTable;
  readonly executor: Executor;
  readonly outputLimits: OutputLimits;
  readonly clock: Clock;
  readonly log: Log;
}

/** Feeds each client's requests to the executor in order, and keeps those of a client that is being held. */
export class Dispatcher {
  queryLimitDisconnectionCount = 0;
  private readonly resumable = new Set<Client>();
  private args = new Args();
  private runningClient: Client | undefined = undefined;
  private runningBatch: RequestBatch | undefined = undefined;

  constructor(
    private readonly parts: DispatcherParts,
    private readonly maxQueryBytes: Setting<number>,
  ) {
    // Growing it later would have V8 compile `run` anew.
    this.args.resize(USUAL_ARGUMENT_COUNT);
    parts.clients.released.add((client) => {
      if (client.queue !== undefined || client.hasInputEnded) this.resumable.add(client);
    });
  }

  get hasResumable(): boolean {
    return this.resumable.size > 0;
  }

  receive(client: Client, batch: RequestBatch): void {
    client.batchCount++;
    if (client.holds !== Hold.None || client.queue !== undefined) this.enqueue(client, batch);
    else if (this.run(client, batch) && !batch.isSpent) this.enqueue(client, batch);
  }

  /** A client that has finished sending still gets its replies, but nothing that it would have to wait for. */
  endInput(client: Client): void {
    client.hasInputEnded = true;
    this.closeIfDone(client);
  }

  /** Runs the queued requests of the clients that have been released. */
  resume(): void {
    if (this.resumable.size === 0) return;
    for (const client of [...this.resumable]) {
      this.resumable.delete(client);
      for (let budgetBytes = RESUME_BYTES; client.holds === Hold.None && client.queue !== undefined; ) {
        if (budgetBytes <= 0) {
          this.resumable.add(client);
          break;
        }
        const batch = client.queue.first as RequestBatch;
        budgetBytes -= batch.length;
        this.run(client, batch);
        if (batch.isSpent) client.queue?.shift();
        if (client.queue?.first === undefined) client.queue = undefined;
      }
      this.closeIfDone(client);
    }
  }

  /** Copies what the running command and its batch borrow, so that other requests can be taken from inside it. */
  setAside(): void {
    const { runningClient: client, runningBatch: batch } = this;
    if (client === undefined || batch === undefined) return;
    this.runningClient = this.runningBatch = undefined;
    this.args.detach();
    this.args = new Args();
    this.parts.clients.hold(client, Hold.Running);
    if (!batch.isSpent && client.queue?.first !== batch) this.enqueue(client, batch);
  }

  /** Runs a batch until its client is held. Returns false if it was set aside, and is no longer the caller's. */
  private readonly run = (client: Client, batch: RequestBatch): boolean => {
    const { commands, executor, outputLimits, clock } = this.parts;
    const { args } = this;
    const { prefetcher } = client.db.context;
    const { argumentHashes } = prefetcher;
    if (executor.depth === 0) clock.sync();
    client.lastActiveMs = clock.nowMs;
    this.runningClient = client;
    this.runningBatch = batch;
    const { writer } = client.output.outbox;
    let paceAtBytes = writer.writtenBytes + PACE_INTERVAL_BYTES;
    const hasShortRequests = batch.length <= 2 * LARGE_BATCH_BYTES;
    for (let prefetchedRow = 0; client.holds === Hold.None && batch.hasCommands; ) {
      const { row } = batch;
      const id = batch.table[row + ROW_COMMAND_ID];
      const outlined = commands.outlinedAt(id);
      if (row >= prefetchedRow) prefetchedRow = prefetcher.prefetch(client.db, batch, commands);
      takeArguments(batch, args, argumentHashes);
      const isRepeated = hasShortRequests && batch.hasCommands && batch.table[batch.row + ROW_COMMAND_ID] === id;
      if (!executor.process(client, commands.resolve(outlined, args), args, isRepeated)) {
        batch.row = row;
        continue;
      }
      if (isRepeated && outlined !== undefined && executor.timer.hasRoom) {
        this.repeat(client, outlined, batch, prefetchedRow, paceAtBytes);
      }
      if (writer.writtenBytes >= paceAtBytes || !batch.hasCommands) {
        outputLimits.pace(client);
        paceAtBytes = writer.writtenBytes + PACE_INTERVAL_BYTES;
      }
    }
    // This run may have been inside a command of another batch, whose later commands must not get these hashes.
    argumentHashes.reset();
    executor.endRun();
    this.runningClient = this.runningBatch = undefined;
    if (client.holds & Hold.Running) {
      this.parts.clients.release(client, Hold.Running);
      return false;
    }
    if (batch.length > LARGE_BATCH_BYTES) args.clear();
    if (client.holds === Hold.None && batch.fault !== Fault.None) this.handleFault(client, batch);
    return true;
  };

  /** Runs further requests for the command that has just run. It leaves the last one before `endRow` to `run`. */
  private readonly repeat = (
    client: Client,
    command: Command,
    batch: RequestBatch,
    endRow: number,
    paceAtBytes: number,
  ): void => {
    const { executor } = this.parts;
    const { args } = this;
    const call = executor.prepareRepeats(client, command, args);
    if (call === undefined) return;
    const { table } = batch;
    const { count } = args;
    const { argumentHashes } = call.db.context.prefetcher;
    const { writer } = client.output.outbox;
    const id = table[batch.row + ROW_COMMAND_ID];
    const rowWords = ROW_HEADER_WORDS + count * SPAN_WORDS;
    for (let { row } = batch; row + rowWords < endRow && writer.writtenBytes < paceAtBytes; row += rowWords) {
      if (table[row + ROW_ARGUMENT_COUNT] !== count || table[row + rowWords + ROW_COMMAND_ID] !== id) return;
      takeArguments(batch, args, argumentHashes);
      if (!executor.repeat(call)) return;
    }
  };

  private enqueue(client: Client, batch: RequestBatch): void {
    if (client.isClosed) return;
    if (batch.fault === Fault.QueryBufferLimit || client.inputBytes + batch.length > this.maxQueryBytes.value) {
      this.cutOff(client);
    } else {
      client.queue ??= new RequestQueue();
      client.queue.push(batch);
    }
  }

  private handleFault(client: Client, batch: RequestBatch): void {
    const { clients, log } = this.parts;
    const { fault } = batch;
    batch.fault = Fault.None;
    const isUnauthenticated = fault === Fault.UnauthenticatedCount || fault === Fault.UnauthenticatedLength;
    if (isUnauthenticated && !clients.authority.needsAuthentication(client)) {
      client.restrictInput(false);
    } else if (fault === Fault.QueryBufferLimit) {
      this.cutOff(client);
    } else {
      const cause = PROTOCOL_ERRORS.get(fault) ?? `expected '$', got '${String.fromCharCode(batch.faultByte)}'`;
      log.verbose(
        `Protocol error (${PROTOCOL_ERRORS.get(fault) ?? log.userData(cause)}) from client: id=${client.id} addr=${client.address}`,
      );
      client.output.error(`ERR Protocol error: ${cause}`);
      clients.close(client);
    }
  }

  /** Ends a client that has passed `client-query-buffer-limit`. */
  cutOff(client: Client): void {
    this.parts.log.warning(
      `Closing client that reached max query buffer length: id=${client.id} addr=${client.address}`,
    );
    this.queryLimitDisconnectionCount++;
    this.parts.clients.abort(client);
  }

  private closeIfDone(client: Client): void {
    if (!client.hasInputEnded) return;
    const isWaiting = (client.holds & (Hold.Blocked | Hold.Postponed)) !== 0;
    if (isWaiting || (client.holds === Hold.None && client.queue === undefined)) this.parts.clients.close(client);
  }
}

/** Points `args` at the next command of the batch, and moves the batch past it. */
export function takeArguments(batch: RequestBatch, args: Args, hashes?: ArgumentHashes): void {
  const { table, row, region, start } = batch;
  const count = table[row + ROW_ARGUMENT_COUNT];
  const slices = args.resize(count);
  const keyIndex = table[row + ROW_KEY_INDEX];
  const keyHash = table[row + ROW_KEY_HASH];
  let span = row + ROW_HEADER_WORDS;
  for (let index = 0; index < count; index++, span += SPAN_WORDS) {
    const slice = slices[index].set(region, start + table[span + SPAN_START], table[span + SPAN_LENGTH]);
    if (index === keyIndex) slice.hash = keyHash;
  }
  if (hashes !== undefined && row < hashes.endRow) hashes.giveTo(args, row);
  batch.row = span;
}
