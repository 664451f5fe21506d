import { readSync } from 'node:fs';
import { copyBytes, EMPTY_REGION, type Region } from '../bytes/region.ts';
import { Slice } from '../bytes/slice.ts';
import type { RespOutput } from '../protocol/reply-encoder.ts';
import { Fault } from '../protocol/request-batch.ts';
import { ParseProgress, type RequestParser } from '../protocol/request-parser.ts';
import type { Protocol } from '../protocol/resp.ts';
import type { RequestSink } from './contract.ts';
import { Gauge, type Gauges } from './gauges.ts';
import type { InputPool } from './input-pool.ts';
import type { RawSocket } from './raw-socket.ts';
import { SocketWriter, type WriterEvents } from './socket-writer.ts';
import type { StageProbe } from './stage-probe.ts';

/** What the connections of one thread share. */
export interface ConnectionContext {
  readonly parser: RequestParser;
  readonly sink: RequestSink;
  readonly gauges: Gauges;
  readonly probe: StageProbe;
  /** Every socket is read into this. */
  readonly readBuffer: Region;
  readonly inputPool: InputPool;
  readonly maxQueryBytes: number;
}

/** The core has forgotten a closing connection, so none of its limits would end one whose peer never reads. */
export const LINGER_MS = 60_000;

/** From here on, copying a value takes longer than a read of its own. */
const DIRECT_MIN_BYTES = 16 * 1024;
/** Enough for the next request to announce its value. */
const LOOK_AHEAD_BYTES = 1024;
/** Other connections are waiting. */
const MAX_DIRECT_READS = 8;

enum Input {
  Flowing,
  /** Over a limit for unauthenticated clients, until the core says whether that applies. */
  AwaitingVerdict,
  /** Whatever else arrives is thrown away. */
  Over,
}

/** See core/execution/mover.ts. */
enum Residence {
  Settled,
  /** The thread that it comes from still reads and writes. */
  Arriving,
  /** It has the unfinished request from that thread, and has not looked at it yet. */
  Resuming,
  /** It reads on while it has output to write, since a client may send all its requests before it reads a reply. */
  Leaving,
  Left,
}

/** One socket's reading, parsing and writing. */
export class Connection implements WriterEvents {
  protocol: Protocol = 2;
  /** Encoded replies that have not been written yet. The reply router lends and takes back the buffer. */
  output: RespOutput | undefined = undefined;
  /** Or else RESP that has not been written yet, and lies in a frame or among the router's shared messages. */
  readonly run = new Slice();
  private readonly writer: SocketWriter;
  private readonly progress = new ParseProgress();
  /** What has arrived of an unfinished request. */
  private partial = EMPTY_REGION;
  private partialBytes = 0;
  private input = Input.Flowing;
  private residence = Residence.Settled;
  private hasInputEnded = false;
  private isThrottled = false;
  private isClosing = false;
  private lingering: NodeJS.Timeout | undefined = undefined;

  constructor(
    private readonly context: ConnectionContext,
    readonly slot: number,
    readonly generation: number,
    readonly raw: RawSocket,
  ) {
    this.writer = new SocketWriter(raw, this);
  }

  /** Takes `length` bytes from the start of the thread's read buffer. */
  receive(length: number): void {
    const { gauges, readBuffer } = this.context;
    gauges.countRead(this.slot, length);
    if (this.input === Input.Over) return;
    if (this.partialBytes === 0) {
      this.parse(readBuffer, length);
    } else {
      this.keep(readBuffer, 0, length);
      if (this.input === Input.Flowing) this.parse(this.partial, this.partialBytes);
    }
    if (length === readBuffer.sizeBytes) this.readLongValues();
  }

  /** Reads without the event loop, for a thread that is stuck in a long command. */
  receiveNow(): void {
    if (!this.mayReadDirectly) return;
    const { readBuffer } = this.context;
    const length = this.readInto(readBuffer, 0, readBuffer.sizeBytes);
    if (length === 0) this.endInput();
    else if (length > 0) this.receive(length);
  }

  endInput(): void {
    if (this.hasInputEnded) return;
    this.hasInputEnded = true;
    if (this.input !== Input.AwaitingVerdict) this.context.sink.inputEnded(this.slot);
  }

  restrict(isRestricted: boolean): void {
    this.progress.isRestricted = isRestricted;
  }

  /** For the duplicate of a connection that is moving here. */
  suspend(): void {
    this.residence = Residence.Arriving;
    this.writer.isCorked = true;
    this.updateFlow();
  }

  /** Takes over from the thread that it came from. `proceed` must follow. */
  resume(unfinished: Slice | undefined): void {
    this.residence = Residence.Resuming;
    if (unfinished === undefined) this.input = Input.Over;
    else if (unfinished.length > 0 && !this.isClosing)
      this.keep(unfinished.region, unfinished.start, unfinished.length);
  }

  /** `proceed` must follow. */
  release(): void {
    this.residence = Residence.Leaving;
  }

  /** Does what `restrict`, `resume` or `release` has made due. It is apart from them because it calls the sink. */
  proceed(): void {
    if (this.raw.isDestroyed) return;
    if (this.residence === Residence.Resuming) this.settle();
    else if (this.residence === Residence.Leaving && this.writer.backlogBytes === 0) this.leave();
    else if (this.ownsInput) this.retry();
  }

  throttle(isThrottled: boolean): void {
    this.isThrottled = isThrottled;
    this.updateFlow();
  }

  write(bytes: Buffer, length: number, start = 0): void {
    if (this.mayWrite()) this.writer.write(bytes, start, length);
  }

  writeAll(pieces: readonly Buffer[]): void {
    if (this.mayWrite()) this.writer.writeAll(pieces);
  }

  /** Closes once everything written so far has reached the kernel, or none of it has for LINGER_MS. */
  close(): void {
    this.isClosing = true;
    this.input = Input.Over;
    this.dropPartial();
    if (this.writer.isCorked) return;
    if (this.writer.backlogBytes > 0) this.linger();
    else if (this.residence !== Residence.Leaving) this.raw.finish();
  }

  abort(): void {
    this.input = Input.Over;
    this.raw.destroy();
  }

  stopLingering(): void {
    clearTimeout(this.lingering);
  }

  progressed(writtenBytes: number, backlogBytes: number): void {
    const { gauges } = this.context;
    if (writtenBytes > 0) gauges.countWrite(this.slot, writtenBytes);
    gauges.set(this.slot, Gauge.BacklogBytes, backlogBytes);
    this.lingering?.refresh();
  }

  drained(): void {
    if (this.residence === Residence.Leaving) this.leave();
    else if (this.isClosing) this.raw.finish();
    else this.context.sink.drained(this.slot);
  }

  private get ownsInput(): boolean {
    return this.residence === Residence.Settled || this.residence === Residence.Leaving;
  }

  private get mayReadDirectly(): boolean {
    const isOpen = this.raw.descriptor >= 0 && !this.raw.isDestroyed && !this.hasInputEnded;
    return isOpen && this.input === Input.Flowing && this.ownsInput;
  }

  private mayWrite(): boolean {
    if (this.context.gauges.get(this.slot, Gauge.AbortedGeneration) !== this.generation) return !this.isClosing;
    this.abort();
    return false;
  }

  /** Goes on with a request that was over the limits for unauthenticated clients, if they have been lifted. */
  private retry(): void {
    if (this.input !== Input.AwaitingVerdict || this.progress.isRestricted || this.partialBytes === 0) return;
    this.input = Input.Flowing;
    this.updateFlow();
    this.parse(this.partial, this.partialBytes);
    if (this.hasInputEnded) this.context.sink.inputEnded(this.slot);
  }

  private settle(): void {
    this.residence = Residence.Settled;
    this.writer.uncork();
    this.updateFlow();
    if (this.isClosing) this.close();
    else if (this.partialBytes > 0) this.parse(this.partial, this.partialBytes);
  }

  private leave(): void {
    const unfinished = this.input === Input.Over ? undefined : new Slice().set(this.partial, 0, this.partialBytes);
    this.residence = Residence.Left;
    this.updateFlow();
    this.dropPartial();
    this.context.sink.released(this.slot, unfinished);
  }

  private linger(): void {
    this.lingering = setTimeout(() => this.abort(), LINGER_MS).unref();
    this.updateFlow();
  }

  private parse(region: Region, end: number): void {
    const { parser, sink, gauges, readBuffer, inputPool, maxQueryBytes, probe } = this.context;
    const batch = parser.parse(region, end, this.progress);
    const leftBytes = end - batch.length;
    if (leftBytes > maxQueryBytes) batch.fault = Fault.QueryBufferLimit;

    // All state is settled before the sink is called, since a stuck script may read this socket from inside it.
    const isKept = region !== readBuffer && batch.length === 0;
    if (leftBytes > 0 || region !== readBuffer) {
      if (!isKept) this.dropPartial();
      if (!isKept && leftBytes > 0) this.keep(region, batch.length, leftBytes);
      gauges.set(this.slot, Gauge.PartialInputBytes, leftBytes);
      gauges.set(this.slot, Gauge.ParsedInputBytes, this.progress.parsedBytes);
    }
    if (batch.fault !== Fault.None) this.stopInput(batch.fault);
    if (probe.isActive && !batch.isSpent && probe.parsed(this.slot)) sink.sampled(this.slot);
    if (!batch.isSpent) sink.received(this.slot, batch);
    if (region === readBuffer) return;
    batch.clear();
    if (!isKept) inputPool.release(region);
  }

  /** Adds to the unfinished request. */
  private keep(source: Region, start: number, length: number): void {
    const { partial, partialBytes } = this;
    this.partialBytes += length;
    if (this.partialBytes > partial.sizeBytes) {
      this.partial = this.context.inputPool.grow(partial, partialBytes, this.partialBytes, this.progress);
    }
    copyBytes(source, start, this.partial, partialBytes, length);
  }

  /** A full read means that more is waiting. Long values then skip the read buffer, and its copy. */
  private readLongValues(): void {
    const { gauges, sink } = this.context;
    for (let left = MAX_DIRECT_READS; left > 0 && this.mayReadDirectly && !sink.isCongested; left--) {
      const { partial, partialBytes } = this;
      const wantedBytes = Math.min(this.progress.announcedBytes + LOOK_AHEAD_BYTES, partial.sizeBytes) - partialBytes;
      const length = wantedBytes < DIRECT_MIN_BYTES ? 0 : this.readInto(partial, partialBytes, wantedBytes);
      if (length <= 0) return;
      gauges.countRead(this.slot, length);
      this.partialBytes += length;
      this.parse(partial, this.partialBytes);
      if (length < wantedBytes) return;
    }
  }

  /** Gives 0 at the end of the input, and -1 if nothing has arrived or the connection has failed. */
  private readInto({ bytes }: Region, offset: number, maxBytes: number): number {
    try {
      return readSync(this.raw.descriptor, bytes, offset, maxBytes, null);
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== 'EAGAIN') this.abort();
      return -1;
    }
  }

  private dropPartial(): void {
    this.partial = EMPTY_REGION;
    this.partialBytes = 0;
  }

  private stopInput(fault: Fault): void {
    const needsVerdict = fault === Fault.UnauthenticatedCount || fault === Fault.UnauthenticatedLength;
    this.input = needsVerdict ? Input.AwaitingVerdict : Input.Over;
    if (!needsVerdict) this.dropPartial();
    this.updateFlow();
  }

  private updateFlow(): void {
    this.raw.setPaused(this.isThrottled || this.input === Input.AwaitingVerdict || !this.ownsInput);
  }
}
