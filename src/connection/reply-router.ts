import { objectList } from '../bytes/object-list.ts';
import { EMPTY_REGION, Region } from '../bytes/region.ts';
import type { Slice } from '../bytes/slice.ts';
import { ENCODING_MARGIN_BYTES, encodeReplies, RespOutput } from '../protocol/reply-encoder.ts';
import { LONG_OP_BYTES, OP_BYTES, Op, REPLY_FRAME_BYTES, SHORT_OP_BYTES } from '../protocol/reply-frame.ts';
import type { Protocol } from '../protocol/resp.ts';
import type { Connection } from './connection.ts';
import type { ConnectionSettings } from './contract.ts';
import type { RawSocket } from './raw-socket.ts';
import { SharedMessages } from './shared-messages.ts';
import { StageMarks } from './stage-marks.ts';
import { StageProbe } from './stage-probe.ts';

/** Any one operation that is copied fits in an empty output buffer. */
const OUTPUT_BYTES = REPLY_FRAME_BYTES + ENCODING_MARGIN_BYTES;
/** With replies for more connections than this in one batch, the earlier ones are written before its end. */
const MAX_OUTPUT_BUFFERS = 256;
/** So many bytes of ready RESP are written from where they lie, unless other output is waiting ahead of them. */
const UNCOPIED_MIN_BYTES = 12 * 1024;
/** And so many, even if some is. */
const NEVER_COPIED_MIN_BYTES = 32 * 1024;
/** Well within what one call to the kernel takes, and about what its buffer does. */
const MAX_PIECES = 32;
const LARGE_AUDIENCE = 16;
const MANY_MESSAGES = 8;
/** With more shared messages than this in one batch, the earlier ones are written before its end. */
const MAX_SHARED_BYTES = 256 * 1024;

export interface RouterOwner {
  /** The connection in a slot, unless that has been closed or has a new owner. */
  find(slot: number, generation: number): Connection | undefined;
  configure(settings: ConnectionSettings): void;
  sendDuplicate(raw: RawSocket, thread: number, ticket: number): void;
}

/** Follows the core's stream of reply operations, and gathers each connection's RESP for one write a batch. */
export class ReplyRouter {
  private target: Connection | undefined = undefined;
  /** The target's output that is to be written from where it lies. */
  private readonly pieces = objectList<Buffer>();
  private readonly unwritten = objectList<Connection>();
  /** Those whose first replies were ready RESP. Unless more follow, they are written from the frame. */
  private readonly uncopied = objectList<Connection>();
  /** Those who were given a run of shared messages. They are written last, so that its senders can go on meanwhile. */
  private readonly audience = objectList<Connection>();
  private isLingering = false;
  private messageCount = 0;
  /** Those whose `proceed` is due. The sink may write replies, so it is not called while they are being routed. */
  private readonly steered = objectList<Connection>();
  private readonly spareOutputs = objectList<RespOutput>();
  private readonly scratch = new RespOutput(Region.allocate(OUTPUT_BYTES));
  private readonly shared = new SharedMessages();

  constructor(
    private readonly owner: RouterOwner,
    private readonly probe = new StageProbe(new StageMarks()),
  ) {}

  /** The frame must not change until `leaveFrames` or `flush`. */
  route(frame: Region, start: number, end: number): void {
    if (this.probe.isActive) this.probe.taking();
    for (let at = start; at < end; ) {
      const op: Op = frame.bytes[at];
      if (this.pieces.length > 0 && op !== Op.Raw) this.writePieces();
      if (op === Op.Target) {
        const { view } = frame;
        this.target = this.owner.find(view.getInt32(at + OP_BYTES, true), view.getInt32(at + SHORT_OP_BYTES, true));
        at += LONG_OP_BYTES;
      } else {
        const next = this.steer(op, frame, at);
        at = next === at ? this.encode(frame, at, end) : next;
      }
    }
  }

  /** Writes or copies whatever still lies in the frames that were routed. */
  leaveFrames(): void {
    const { uncopied } = this;
    this.writePieces();
    for (const connection of uncopied) {
      if (connection.run.length >= UNCOPIED_MIN_BYTES) this.writeRun(connection);
      else if (connection.run.length > 0) this.lendOutput(connection);
    }
    while (uncopied.length > 0) uncopied.pop();
  }

  /**
   * Ends a batch. A write to each of a large audience is dear. So with `mayLinger`, and if messages are coming thick,
   * those wait for one more batch, in which the senders that have just been answered can add to them. It then returns
   * true, and that batch must follow.
   */
  flush(mayLinger = false): boolean {
    const isBusy = this.audience.length >= LARGE_AUDIENCE && this.messageCount >= MANY_MESSAGES;
    this.isLingering = mayLinger && isBusy && !this.isLingering;
    this.messageCount = 0;
    if (this.probe.isActive) this.probe.encoded();
    this.writePieces();
    this.writeUncopied();
    this.writeOutputs();
    if (this.probe.isActive) this.probe.wrote();
    if (!this.isLingering) this.writeAudience();
    while (this.steered.length > 0) this.steered.pop()?.proceed();
    return this.isLingering;
  }

  private encode(frame: Region, start: number, end: number): number {
    const { target, scratch } = this;
    if (target === undefined) {
      scratch.length = 0;
      return encodeReplies(frame, start, end, 2, scratch);
    }
    const output = target.output ?? this.lendOutput(target);
    const next = encodeReplies(frame, start, end, target.protocol, output);
    if (next === start) this.writeOutput(target);
    return next;
  }

  /** Carries out an operation that needs no encoding, and returns the offset after it; for any other, `at`. */
  private steer(op: Op, frame: Region, at: number): number {
    const { target } = this;
    switch (op) {
      case Op.Raw: {
        const length = frame.view.getInt32(at + OP_BYTES, true);
        const start = at + SHORT_OP_BYTES;
        return !target || this.takeInPlace(target, frame, start, length) ? start + length : at;
      }
      case Op.Protocol:
        if (target) target.protocol = frame.view.getInt32(at + OP_BYTES, true) as Protocol;
        return at + SHORT_OP_BYTES;
      case Op.Restrict:
        target?.restrict(frame.view.getInt32(at + OP_BYTES, true) === 1);
        if (target) this.steered.push(target);
        return at + SHORT_OP_BYTES;
      case Op.Duplicate: {
        const thread = frame.view.getInt32(at + OP_BYTES, true);
        if (target) this.owner.sendDuplicate(target.raw, thread, frame.view.getInt32(at + SHORT_OP_BYTES, true));
        return at + LONG_OP_BYTES;
      }
      case Op.Release:
        if (target) this.release(target);
        break;
      case Op.Resume:
        target?.resume(frame.view.getInt32(at + OP_BYTES, true) === 1 ? this.shared.operations.toSlice() : undefined);
        if (target) this.steered.push(target);
        return at + SHORT_OP_BYTES;
      case Op.Shared: {
        const length = frame.view.getInt32(at + OP_BYTES, true);
        this.shared.operations.appendRange(frame, at + SHORT_OP_BYTES, length);
        return at + SHORT_OP_BYTES + length;
      }
      case Op.BeginShared:
        if (this.shared.encodedBytes > MAX_SHARED_BYTES) this.writeAudience();
        this.shared.begin();
        this.messageCount++;
        break;
      case Op.DeliverShared:
        if (target) this.deliverShared(target);
        break;
      case Op.Configure:
        this.owner.configure(JSON.parse(this.shared.operations.toSlice().toBuffer().toString()));
        break;
      case Op.Sampled:
        this.probe.returned();
        break;
      case Op.Close:
        if (target) this.close(target);
        break;
      case Op.Abort:
        target?.abort();
        break;
      default:
        return at;
    }
    return at + OP_BYTES;
  }

  /** Arranges for ready RESP to be written from where it lies, or returns false if it is better copied. */
  private takeInPlace(target: Connection, frame: Region, start: number, length: number): boolean {
    const { output, run } = target;
    const hasPieces = this.pieces.length > 0;
    if (output === undefined && run.length === 0 && !hasPieces) {
      run.set(frame, start, length);
      this.uncopied.push(target);
      return true;
    }
    const minBytes = run.length > 0 || output?.length ? NEVER_COPIED_MIN_BYTES : UNCOPIED_MIN_BYTES;
    if (length < minBytes && run.length < UNCOPIED_MIN_BYTES && !hasPieces) return false;
    this.addPiece(target, frame.bytes.subarray(start, start + length));
    return true;
  }

  /** Nothing is encoded while there are pieces, so the output can be one of them. */
  private addPiece({ output, run }: Connection, piece: Buffer): void {
    if (run.length > 0) {
      this.pieces.push(run.toBuffer());
      run.set(EMPTY_REGION, 0, 0);
    } else if (output?.length) {
      this.pieces.push(output.region.bytes.subarray(0, output.length));
      output.length = 0;
    }
    if (this.pieces.push(piece) >= MAX_PIECES) this.writePieces();
  }

  private writePieces(): void {
    const { target, pieces } = this;
    if (pieces.length === 0) return;
    if (pieces.length === 1) target?.write(pieces[0], pieces[0].length);
    else target?.writeAll(pieces);
    while (pieces.length > 0) pieces.pop();
  }

  private close(connection: Connection): void {
    this.writeRun(connection);
    this.writeOutput(connection);
    connection.close();
  }

  private release(connection: Connection): void {
    this.writeRun(connection);
    this.writeOutput(connection);
    connection.release();
    this.steered.push(connection);
  }

  private deliverShared(target: Connection): void {
    const message = this.shared.encode(target.protocol);
    const { run } = target;
    if (run.length === 0 && target.output === undefined) {
      run.set(message.region, message.start, message.length);
      this.audience.push(target);
    } else if (run.region === message.region && run.end === message.start) {
      run.length += message.length;
    } else {
      this.append(target, target.output ?? this.lendOutput(target), message);
    }
  }

  /** A connection has a run or an output, never both. */
  private lendOutput(connection: Connection): RespOutput {
    if (this.unwritten.length === MAX_OUTPUT_BUFFERS) this.writeOutputs();
    const output = this.spareOutputs.pop() ?? new RespOutput(Region.allocate(OUTPUT_BYTES));
    connection.output = output;
    this.unwritten.push(connection);
    if (connection.run.length > 0) {
      this.append(connection, output, connection.run);
      connection.run.set(EMPTY_REGION, 0, 0);
    }
    return output;
  }

  private append(connection: Connection, output: RespOutput, bytes: Slice): void {
    if (output.length + bytes.length > REPLY_FRAME_BYTES) this.writeOutput(connection);
    if (bytes.length > REPLY_FRAME_BYTES) {
      connection.write(bytes.region.bytes, bytes.length, bytes.start);
    } else {
      bytes.copyTo(output.region, output.length);
      output.length += bytes.length;
    }
  }

  private writeOutputs(): void {
    const { unwritten } = this;
    for (const connection of unwritten) {
      this.writeOutput(connection);
      if (this.probe.isActive) this.probe.wrote(connection.slot);
      this.spareOutputs.push(connection.output as RespOutput);
      connection.output = undefined;
    }
    // Popping keeps the array's storage, which setting its length to 0 would free.
    while (unwritten.length > 0) unwritten.pop();
  }

  private writeUncopied(): void {
    const { uncopied } = this;
    for (const connection of uncopied) {
      this.writeRun(connection);
      if (this.probe.isActive && connection.output === undefined) this.probe.wrote(connection.slot);
    }
    while (uncopied.length > 0) uncopied.pop();
  }

  private writeAudience(): void {
    if (this.shared.encodedBytes === 0) return;
    for (const connection of this.audience.splice(0)) this.writeRun(connection);
    this.shared.forgetEncodings();
  }

  private writeOutput(connection: Connection): void {
    const { output } = connection;
    if (output === undefined || output.length === 0) return;
    connection.write(output.region.bytes, output.length);
    output.length = 0;
  }

  private writeRun(connection: Connection): void {
    const { run } = connection;
    if (run.length === 0) return;
    connection.write(run.region.bytes, run.length, run.start);
    run.set(EMPTY_REGION, 0, 0);
  }
}
