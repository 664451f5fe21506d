/**
 * Makes the host's thread one more I/O worker, whose connections have no sockets. To the core they are clients like any
 * other, so blocking, transactions, limits and the rule that the AOF is written before a reply all hold unchanged.
 *
 *     commands ─► RESP ─► RequestParser ─► request ring ─► core ─► reply ring ─► RESP3 ─► ReplyDecoder
 */
import { ByteBuffer } from '../../../bytes/byte-buffer.ts';
import { Hasher } from '../../../bytes/hasher.ts';
import { Region } from '../../../bytes/region.ts';
import { type ConnectionSettings, MAX_ARGUMENT_COUNT, type Peer } from '../../../connection/contract.ts';
import { Gauge, Gauges, MAX_SLOTS } from '../../../connection/gauges.ts';
import { SharedMessages } from '../../../connection/shared-messages.ts';
import { RingSink } from '../../../io-workers/request-messages.ts';
import { CommandIndex } from '../../../protocol/command-index.ts';
import { ENCODING_MARGIN_BYTES, encodeReplies, RespOutput } from '../../../protocol/reply-encoder.ts';
import { LONG_OP_BYTES, OP_BYTES, Op, REPLY_FRAME_BYTES, SHORT_OP_BYTES } from '../../../protocol/reply-frame.ts';
import { ParseProgress, RequestParser } from '../../../protocol/request-parser.ts';
import { Sender } from '../../../ring/channel.ts';
import { Doorbell } from '../../../ring/doorbell.ts';
import { RingConsumer, RingProducer } from '../../../ring/ring.ts';
import type { HostLink } from '../../supervisor.ts';
import type { Command } from '../api.d.ts';
import { realSetImmediate } from '../host/real-timers.ts';
import { Linger } from './linger.ts';
import { appendCommand } from './requests.ts';
import { type Channel, type ChannelEvents, soon, type Transport } from './transport.ts';

const PEER: Peer = { transport: 'unix', remoteHost: '', remotePort: 0, localHost: '', localPort: 0, descriptor: -1 };
/** The core starts on this much while the host writes more. */
const FLUSH_BYTES = 4 * 1024;

interface Seat {
  readonly slot: number;
  readonly generation: number;
  readonly events: ChannelEvents;
}

export class RingTransport implements Transport {
  readonly isOrdered = true;
  private readonly bell: Doorbell;
  private readonly requests: Sender;
  private readonly sink: RingSink;
  private readonly replies: RingConsumer;
  private readonly gauges: Gauges;
  private readonly parser: RequestParser;
  private readonly progress = Object.assign(new ParseProgress(), { isRestricted: false });
  private readonly seats: (Seat | undefined)[] = [];
  private readonly freeSlots: number[] = [];
  private lastGeneration = 0;
  /** The commands that have not been parsed yet, and whose they are. */
  private readonly unsent = new ByteBuffer();
  private sender: Seat | undefined;
  /** Whom the replies that are being read are for. */
  private target: Seat | undefined;
  private readonly output = new RespOutput(Region.allocate(REPLY_FRAME_BYTES + ENCODING_MARGIN_BYTES));
  private readonly shared = new SharedMessages();
  private readonly linger = new Linger();
  private isFlushDue = false;
  private isLookDue = false;
  private isStopped = false;

  constructor(
    { memory, hashSecret }: HostLink,
    readonly password: string,
    private readonly holdProcess: (isHeld: boolean) => void,
  ) {
    const coreBell = new Doorbell(memory.coreBell);
    this.bell = new Doorbell(memory.workerBell);
    this.requests = new Sender(new RingProducer(memory.requests, coreBell));
    this.sink = new RingSink(this.requests, this.flushSoon);
    this.replies = new RingConsumer(memory.replies, coreBell);
    this.gauges = new Gauges(memory.gauges);
    this.parser = new RequestParser(new Hasher(hashSecret));
    this.parser.maxArgumentCount = MAX_ARGUMENT_COUNT;
    // The settings of the parser are waiting in the ring.
    this.look();
  }

  connect(events: ChannelEvents): Channel {
    const slot = this.freeSlots.pop() ?? this.seats.length;
    if (slot === MAX_SLOTS) throw new RangeError(`A database can have at most ${MAX_SLOTS} connections`);
    this.lastGeneration = (this.lastGeneration % 0x7fff_ffff) + 1;
    const seat = { slot, generation: this.lastGeneration, events };
    this.seats[slot] = seat;
    this.gauges.reset(slot);
    this.sink.opened(slot, seat.generation, PEER);
    return {
      send: (command) => this.send(seat, command),
      hold: this.holdProcess,
      end: () => {
        this.parseUnsent();
        if (this.seats[slot] === seat) this.sink.inputEnded(slot);
      },
    };
  }

  /** Shows the core all that has been sent. */
  flush(): void {
    this.parseUnsent();
    this.requests.publish();
  }

  /** Comes after the core has ended. Its last replies are still delivered. */
  stop(): void {
    this.takeReplies();
    this.isStopped = true;
    for (const seat of this.seats) if (seat) this.vacate(seat);
    // That ends the wait on the bell, which would keep the rings in memory.
    this.bell.ring();
  }

  private send(seat: Seat, command: Command): void {
    if (seat !== this.sender) this.parseUnsent();
    this.sender = seat;
    appendCommand(this.unsent, command);
    if (this.unsent.length >= FLUSH_BYTES) this.flush();
    this.flushSoon();
  }

  private parseUnsent(): void {
    const { unsent, sender } = this;
    if (unsent.length > 0 && sender && this.seats[sender.slot] === sender) {
      const batch = this.parser.parse(unsent.region, unsent.length, this.progress);
      this.gauges.countRead(sender.slot, unsent.length);
      this.sink.received(sender.slot, batch);
      batch.clear();
      // After a request that was refused, the next one is another connection's.
      this.progress.argumentsLeft = 0;
    }
    unsent.clear();
  }

  private readonly flushSoon = (): void => {
    if (!this.isFlushDue) soon(this.dueFlush);
    this.isFlushDue = true;
  };

  private readonly dueFlush = (): void => {
    this.flush();
    this.isFlushDue = false;
    this.linger.begin();
    this.lookSoon();
  };

  private lookSoon(): void {
    if (!this.isLookDue) realSetImmediate(this.dueLook);
    this.isLookDue = true;
  }

  private readonly dueLook = (): void => {
    this.isLookDue = false;
    this.look();
  };

  private readonly look = (): void => {
    if (this.isStopped) return;
    if (this.requests.canProceed) this.requests.publish();
    // After replies it looks once more, as the callers who got them may be about to send again.
    const hasTaken = this.takeReplies();
    if (hasTaken) this.linger.end();
    if (hasTaken || this.linger.goesOn() || !this.bell.sleep(this.hasWork, this.look)) this.lookSoon();
  };

  private readonly hasWork = (): boolean => this.replies.poll() || this.requests.canProceed;

  private takeReplies(): boolean {
    const { replies } = this;
    if (!replies.poll()) return false;
    while (replies.next()) {
      const end = replies.offset + replies.length;
      for (let at = replies.offset; at < end; ) at = this.follow(replies.region, at, end);
      replies.release();
    }
    return true;
  }

  /** Carries out one operation that steers, or a run of those that are replies. Returns the offset after them. */
  private follow(frame: Region, at: number, end: number): number {
    const { shared, output, target } = this;
    const op: Op = frame.bytes[at];
    switch (op) {
      case Op.Target: {
        const seat = this.seats[frame.view.getInt32(at + OP_BYTES, true)];
        this.target = seat?.generation === frame.view.getInt32(at + SHORT_OP_BYTES, true) ? seat : undefined;
        return at + LONG_OP_BYTES;
      }
      case Op.Protocol:
      case Op.Restrict:
        return at + SHORT_OP_BYTES;
      case Op.BeginShared:
        shared.forgetEncodings();
        shared.begin();
        return at + OP_BYTES;
      case Op.Shared: {
        const length = frame.view.getInt32(at + OP_BYTES, true);
        shared.operations.appendRange(frame, at + SHORT_OP_BYTES, length);
        return at + SHORT_OP_BYTES + length;
      }
      case Op.DeliverShared: {
        const message = shared.encode(3);
        this.deliver(message.region, message.start, message.end);
        return at + OP_BYTES;
      }
      case Op.Configure:
        this.configure(JSON.parse(shared.operations.toSlice().toBuffer().toString()));
        return at + OP_BYTES;
      case Op.Close:
      case Op.Abort:
        if (target) this.vacate(target);
        return at + OP_BYTES;
      default: {
        output.length = 0;
        const next = encodeReplies(frame, at, end, 3, output);
        if (next === at) throw new Error(`The core has sent operation ${op}, which is for sockets`);
        this.deliver(output.region, 0, output.length);
        return next;
      }
    }
  }

  /** The core withdraws the replies to writes that the disk did not take, though they are in the ring. */
  private deliver({ bytes }: Region, start: number, end: number): void {
    const { target, gauges } = this;
    if (!target || gauges.get(target.slot, Gauge.AbortedGeneration) === target.generation) return;
    gauges.countWrite(target.slot, end - start);
    target.events.received(bytes, start, end);
  }

  private configure({ commands, maxBulkBytes }: ConnectionSettings): void {
    this.parser.commands = new CommandIndex(commands);
    this.parser.maxBulkBytes = maxBulkBytes;
  }

  private vacate(seat: Seat): void {
    this.seats[seat.slot] = this.target = undefined;
    this.freeSlots.push(seat.slot);
    this.sink.closed(seat.slot);
    seat.events.closed();
  }
}
