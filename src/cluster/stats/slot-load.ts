import { SLOT_COUNT, slotOf } from '../../bytes/hash-slot.ts';
import { Slice } from '../../bytes/slice.ts';
import type { Client } from '../../core/clients/client.ts';
import { ClientFlag } from '../../core/clients/client.ts';
import type { Outbox } from '../../core/clients/outbox.ts';
import type { Args } from '../../core/command/args.ts';
import type { Command } from '../../core/command/command.ts';
import { Audience, FeedStream } from '../../core/command/write-feed.ts';
import type { Core } from '../../core/core.ts';
import { replyBytesFrom } from '../../protocol/reply-size.ts';
import { CRLF_BYTES } from '../../protocol/resp.ts';
import { SlotSet } from '../bus/slot-set.ts';
import { NO_SLOT, RequestKeys } from '../request-keys.ts';

const MULTI_BYTES = '*1\r\n$5\r\nMULTI\r\n'.length;
const SHARD_MESSAGE = Slice.of('smessage');
/** What stands between two arguments in RESP is no shorter. */
const LEAST_GAP_BYTES = '\r\n$0\r\n'.length;

/** The size of an array of bulk strings in RESP. */
function respBytesOf(parts: readonly Slice[]): number {
  const lineBytes = (count: number): number => 1 + String(count).length + CRLF_BYTES;
  return parts.reduce((sum, { length }) => sum + lineBytes(length) + length + CRLF_BYTES, lineBytes(parts.length));
}

/** The same, or the size of a line with single spaces, if the arguments have just come that way. */
function requestBytesOf(args: Args): number {
  const parts = args.range(0);
  const isInline = parts.length > 1 && parts[1].start - parts[0].end < LEAST_GAP_BYTES;
  return isInline ? parts.reduce((sum, { length }) => sum + length + 1, CRLF_BYTES - 1) : respBytesOf(parts);
}

/** The top-level command that is running. */
interface Unit {
  readonly client: Client;
  slot: number;
  readonly inputBytes: number;
  readonly microsecondsBefore: number;
  readonly outbox: Outbox;
  readonly outputPlace: number;
}

/** Tells of each write that is sent to replicas, and keeps none. */
class FeedMeter extends FeedStream {
  constructor(private readonly note: (args: Args) => void) {
    super(Audience.Replicas);
  }

  override write(_databaseIndex: number, args: Args): void {
    this.note(args);
  }
}

/** The time and the traffic of each slot's commands. A transaction or a script counts as one command. */
export class SlotLoad {
  readonly microseconds = new Float64Array(SLOT_COUNT);
  readonly inputBytes = new Float64Array(SLOT_COUNT);
  readonly outputBytes = new Float64Array(SLOT_COUNT);
  private countsTime = false;
  private countsTraffic = false;
  private unit: Unit | undefined = undefined;
  private served = SlotSet.EMPTY;
  private readonly keys = new RequestKeys();
  private readonly feedMeter = new FeedMeter((args) => this.noteWrite(args));

  constructor(private readonly parts: Pick<Core, 'blocking' | 'clients' | 'executor' | 'feed' | 'pubsub'>) {}

  /** What is switched off is forgotten. */
  count(countsTime: boolean, countsTraffic: boolean): void {
    const { executor, feed, pubsub } = this.parts;
    const isOn = countsTime || countsTraffic;
    this.countsTime = executor.timer.isExact = countsTime;
    this.countsTraffic = countsTraffic;
    this.unit = undefined;
    executor.beforeUnit.toggle(this.begin, isOn);
    executor.afterCommand.toggle(this.end, isOn);
    pubsub.published.toggle(this.noteMessage, countsTraffic);
    feed.close(this.feedMeter);
    if (countsTraffic) feed.attach(this.feedMeter);
    else for (const figures of [this.inputBytes, this.outputBytes]) figures.fill(0);
    if (!countsTime) this.microseconds.fill(0);
  }

  reset(first = 0, end = SLOT_COUNT): void {
    for (const figures of [this.microseconds, this.inputBytes, this.outputBytes]) figures.fill(0, first, end);
  }

  /** A slot that has just come to this node's shard starts from nothing. */
  noteServed(served: SlotSet): void {
    if (served === this.served) return;
    for (const slot of served.list(this.served)) this.reset(slot, slot + 1);
    this.served = served;
  }

  private readonly begin = (client: Client, command: Command, args: Args): void => {
    // A command that is answered from inside a long script has no keys.
    if (this.parts.executor.depth > 0) return;
    const slot = client.flags & ClientFlag.Loader ? NO_SLOT : this.keys.slotOf(client, command, args);
    if (slot < 0) {
      this.unit = undefined;
      return;
    }
    const { outbox } = client.output;
    this.unit = {
      client,
      slot,
      inputBytes: this.countsTraffic ? this.inputBytesOf(client, args) : 0,
      microsecondsBefore: command.stats.totalMicroseconds,
      outbox,
      outputPlace: this.countsTraffic ? outbox.mark() : 0,
    };
  };

  private inputBytesOf(client: Client, args: Args): number {
    const queue = client.transaction?.queue;
    if (!queue) return this.parts.blocking.isRetrying(client) ? respBytesOf(args.range(0)) : requestBytesOf(args);
    return queue.reduce((sum, queued) => sum + respBytesOf(queued.args.range(0)), MULTI_BYTES + requestBytesOf(args));
  }

  private readonly end = (client: Client, command: Command, args: Args): void => {
    const { unit } = this;
    const { executor } = this.parts;
    if (client.flags & ClientFlag.Script) {
      const slot = this.keys.slotOf(client, command, args);
      if (unit && slot !== NO_SLOT && slot !== unit.slot) this.unit = undefined;
    } else if (client !== executor.currentClient) {
      this.noteTimeout(client, command, args);
    } else if (unit && executor.depth === 0) {
      this.unit = undefined;
      this.record(unit, command);
    }
  };

  private record({ client, slot, inputBytes, microsecondsBefore, outbox, outputPlace }: Unit, command: Command): void {
    if (this.countsTime) this.microseconds[slot] += Math.round(command.stats.totalMicroseconds - microsecondsBefore);
    if (!this.countsTraffic) return;
    this.inputBytes[slot] += inputBytes;
    if (client.socket)
      this.outputBytes[slot] += replyBytesFrom(outbox.writer, outputPlace, client.socket.slot, client.protocol);
  }

  /** A blocked command has ended without being run again. */
  private noteTimeout(client: Client, command: Command, args: Args): void {
    const slot = this.countsTraffic ? this.keys.slotOf(client, command, args) : NO_SLOT;
    if (slot < 0) return;
    this.inputBytes[slot] += respBytesOf(args.range(0));
    this.outputBytes[slot] += (client.protocol === 2 ? '*-1\r\n' : '_\r\n').length;
  }

  private noteWrite(args: Args): void {
    const { clients, executor } = this.parts;
    if (!this.unit || this.unit.client !== executor.currentClient || clients.replicaCount === 0) return;
    this.outputBytes[this.unit.slot] += clients.replicaCount * respBytesOf(args.range(0));
  }

  private readonly noteMessage = (channel: Slice, message: Slice, isShard: boolean): void => {
    const count = isShard ? this.parts.pubsub.subscriptions.shard.names.countOf(channel) : 0;
    if (count > 0) this.outputBytes[slotOf(channel)] += count * respBytesOf([SHARD_MESSAGE, channel, message]);
  };
}
