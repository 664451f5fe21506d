import { ByteBuffer } from '../bytes/byte-buffer.ts';
import { copyBytes, Region } from '../bytes/region.ts';
import { ENCODING_MARGIN_BYTES, encodeReplies, RespOutput } from '../protocol/reply-encoder.ts';
import { LONG_OP_BYTES, OP_BYTES, Op, REPLY_FRAME_BYTES, SHORT_OP_BYTES } from '../protocol/reply-frame.ts';
import type { Protocol } from '../protocol/resp.ts';
import type { Connection } from './connection.ts';
import type { ConnectionSettings } from './contract.ts';

/** Any one operation fits in an empty output buffer. */
const OUTPUT_BYTES = REPLY_FRAME_BYTES + ENCODING_MARGIN_BYTES;
/** With replies for more connections than this in one batch, the earlier ones are written before its end. */
const MAX_OUTPUT_BUFFERS = 256;
/** So many bytes of ready RESP are written from where they lie, unless other output is waiting ahead of them. */
const UNCOPIED_MIN_BYTES = 12 * 1024;

export interface RouterOwner {
  /** The connection in a slot, unless that has been closed or has a new owner. */
  find(slot: number, generation: number): Connection | undefined;
  configure(settings: ConnectionSettings): void;
}

/** Follows the core's stream of reply operations, and gathers each connection's RESP for one write a batch. */
export class ReplyRouter {
  private target: Connection | undefined = undefined;
  private readonly unwritten: Connection[] = [];
  /** Those whose output begins with a shared message. They are written last, so that its senders can go on meanwhile. */
  private readonly audience: Connection[] = [];
  private readonly unrestricted: Connection[] = [];
  private readonly spareOutputs: RespOutput[] = [];
  private readonly scratch = new RespOutput(Region.allocate(OUTPUT_BYTES));
  private readonly shared = new ByteBuffer();
  /** The shared message as Raw operations in RESP2 and in RESP3, each made when first needed. */
  private readonly sharedEncodings = [new ByteBuffer(), new ByteBuffer()];

  constructor(private readonly owner: RouterOwner) {}

  route(frame: Region, start: number, end: number): void {
    for (let at = start; at < end; ) {
      const op: Op = frame.bytes[at];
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

  /** Ends a batch. */
  flush(): void {
    this.writeAll();
    while (this.unrestricted.length > 0) this.unrestricted.pop()?.retry();
  }

  private encode(frame: Region, start: number, end: number): number {
    const { target, scratch } = this;
    if (target === undefined) {
      scratch.length = 0;
      return encodeReplies(frame, start, end, 2, scratch);
    }
    const output = target.output ?? this.lendOutput(target, this.unwritten);
    const next = encodeReplies(frame, start, end, target.protocol, output);
    if (next === start) this.write(target);
    return next;
  }

  /** Carries out an operation that needs no encoding, and returns the offset after it; for any other, `at`. */
  private steer(op: Op, frame: Region, at: number): number {
    const { target } = this;
    switch (op) {
      case Op.Raw: {
        const length = frame.view.getInt32(at + OP_BYTES, true);
        if (!target || length < UNCOPIED_MIN_BYTES || target.output?.length) return at;
        target.write(frame.bytes, length, at + SHORT_OP_BYTES);
        return at + SHORT_OP_BYTES + length;
      }
      case Op.Protocol:
        if (target) target.protocol = frame.view.getInt32(at + OP_BYTES, true) as Protocol;
        return at + SHORT_OP_BYTES;
      case Op.Restrict:
        target?.restrict(frame.view.getInt32(at + OP_BYTES, true) === 1);
        if (target) this.unrestricted.push(target);
        return at + SHORT_OP_BYTES;
      case Op.Shared: {
        const length = frame.view.getInt32(at + OP_BYTES, true);
        this.shared.appendRange(frame, at + SHORT_OP_BYTES, length);
        return at + SHORT_OP_BYTES + length;
      }
      case Op.BeginShared:
        for (const buffer of [this.shared, ...this.sharedEncodings]) buffer.clear();
        break;
      case Op.DeliverShared:
        if (target) this.deliverShared(target);
        break;
      case Op.Configure:
        this.owner.configure(JSON.parse(this.shared.toSlice().toBuffer().toString()));
        break;
      case Op.Close:
        if (target) this.write(target);
        target?.close();
        break;
      case Op.Abort:
        target?.abort();
        break;
      default:
        return at;
    }
    return at + OP_BYTES;
  }

  private deliverShared(target: Connection): void {
    const encoding = this.encodeShared(target.protocol);
    const output = target.output ?? this.lendOutput(target, this.audience);
    const length = encoding.length - SHORT_OP_BYTES;
    // What fits is one Raw operation.
    if (length > 0 && output.length + length <= REPLY_FRAME_BYTES) {
      copyBytes(encoding.region, SHORT_OP_BYTES, output.region, output.length, length);
      output.length += length;
    } else {
      for (let at = 0; at < encoding.length; ) at = this.encode(encoding.region, at, encoding.length);
    }
  }

  private encodeShared(protocol: Protocol): ByteBuffer {
    const { shared, scratch } = this;
    const encoding = this.sharedEncodings[protocol - 2];
    if (encoding.length === 0) {
      for (let at = 0; at < shared.length; ) {
        scratch.length = 0;
        at = encodeReplies(shared.region, at, shared.length, protocol, scratch);
        for (let done = 0; done < scratch.length; done += REPLY_FRAME_BYTES) {
          const length = Math.min(scratch.length - done, REPLY_FRAME_BYTES);
          const header = encoding.extend(SHORT_OP_BYTES);
          encoding.region.view.setUint8(header, Op.Raw);
          encoding.region.view.setInt32(header + OP_BYTES, length, true);
          encoding.appendRange(scratch.region, done, length);
        }
      }
    }
    return encoding;
  }

  private lendOutput(connection: Connection, queue: Connection[]): RespOutput {
    if (this.unwritten.length + this.audience.length === MAX_OUTPUT_BUFFERS) this.writeAll();
    connection.output = this.spareOutputs.pop() ?? new RespOutput(Region.allocate(OUTPUT_BYTES));
    queue.push(connection);
    return connection.output;
  }

  private writeAll(): void {
    this.writeEach(this.unwritten);
    this.writeEach(this.audience);
  }

  private writeEach(unwritten: Connection[]): void {
    for (const connection of unwritten) {
      this.write(connection);
      this.spareOutputs.push(connection.output as RespOutput);
      connection.output = undefined;
    }
    // Popping keeps the array's storage, which setting its length to 0 would free.
    while (unwritten.length > 0) unwritten.pop();
  }

  private write(connection: Connection): void {
    const { output } = connection;
    if (output === undefined || output.length === 0) return;
    connection.write(output.region.bytes, output.length);
    output.length = 0;
  }
}
