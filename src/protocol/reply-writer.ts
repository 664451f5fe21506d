import { objectList } from '../bytes/object-list.ts';
import { copyBytes, EMPTY_REGION, Region, writeText } from '../bytes/region.ts';
import { Slice } from '../bytes/slice.ts';
import { SpareRegions } from '../bytes/spare-regions.ts';
import {
  LONG_OP_BYTES,
  OP_BYTES,
  OPERAND_BYTES,
  Op,
  REPLY_FRAME_BYTES,
  SHORT_OP_BYTES,
  WHOLE_BULK_MAX_BYTES,
} from './reply-frame.ts';
import {
  ASTERISK,
  COLON,
  CR,
  CRLF_BYTES,
  DOLLAR,
  DOUBLE_MAX_BYTES,
  LF,
  NULL_MAX_BYTES,
  NUMBER_LINE_MAX_BYTES,
  OK_BYTES,
  PLUS,
  type Protocol,
  SPACE,
  writeCrlf,
  writeDouble,
  writeNull,
  writeNumberLine,
  writeOk,
} from './resp.ts';

const MAX_SPARE_BYTES = 16 * 1024 * 1024;
/** A frame that crosses no ring can hold all the replies to most pipelines, which then go out in one piece. */
const OWN_FRAME_BYTES = 4 * REPLY_FRAME_BYTES;
const NO_RUN = -1;
const SHORT_STATUS_MAX_LENGTH = 32;

/** Writes reply operations into frames, which wait here until their owner takes them. */
export class ReplyWriter {
  /** Called when a frame has filled up, which is the time to check a growing reply against its limits. */
  onFrameFilled: () => void = () => {};
  /** All the bytes that `drain` has handed over. */
  takenBytes = 0;
  private readonly frameBytes: number;
  private frame = EMPTY_REGION;
  private position = 0;
  private readonly filled = objectList<Slice>();
  /** Its own, because whoever took a frame may read it until this writer is next written to. */
  private readonly spares = new SpareRegions(MAX_SPARE_BYTES);
  private earlierBytes = 0;
  /** Where the payload of the latest Raw operation of `continueRun` starts and ends in this frame. */
  private runStart = 0;
  private runEnd = NO_RUN;

  /** For replies that this very thread will send. The commonest are then written as RESP, in long Raw operations. */
  constructor(private readonly encodesAtOnce = false) {
    this.frameBytes = encodesAtOnce ? OWN_FRAME_BYTES : REPLY_FRAME_BYTES;
    // V8 takes a field that was set only once for a constant. It would compile every reply anew when a frame first fills.
    this.frame = Region.allocate(this.frameBytes);
  }

  /** All the bytes ever written. */
  get writtenBytes(): number {
    return this.earlierBytes + this.position;
  }

  op(op: Op): void {
    const at = this.claim(OP_BYTES);
    this.frame.bytes[at] = op;
  }

  ok(): void {
    if (this.encodesAtOnce === true) {
      const to = this.continueRun(OK_BYTES);
      this.endRun(writeOk(this.frame, to));
    } else {
      this.op(Op.Ok);
    }
  }

  /** An integer, or the header of an array. */
  number(op: Op.Integer | Op.Array, value: number): void {
    if (this.encodesAtOnce === true) {
      const to = this.continueRun(NUMBER_LINE_MAX_BYTES);
      this.endRun(writeNumberLine(this.frame, to, op === Op.Integer ? COLON : ASTERISK, value));
    } else {
      this.opWith(op, value);
    }
  }

  /** One that does not fit an operand. */
  longInteger(value: number): void {
    const to = this.continueRun(NUMBER_LINE_MAX_BYTES);
    this.endRun(writeNumberLine(this.frame, to, COLON, value));
  }

  null(protocol: Protocol): void {
    if (this.encodesAtOnce === true) {
      const to = this.continueRun(NULL_MAX_BYTES);
      this.endRun(writeNull(this.frame, to, protocol));
    } else {
      this.op(Op.Null);
    }
  }

  /** The header of a map or a set. */
  collection(op: Op.Map | Op.Set, length: number, protocol: Protocol): void {
    if (this.encodesAtOnce === true && protocol === 2) this.number(Op.Array, op === Op.Map ? length * 2 : length);
    else this.opWith(op, length);
  }

  opWith(op: Op, operand: number): void {
    const at = this.claim(SHORT_OP_BYTES);
    const { view } = this.frame;
    view.setUint8(at, op);
    view.setInt32(at + OP_BYTES, operand, true);
  }

  /** Writes an operation whose operand is not known yet. Call the result with it before the frames are taken. */
  opWithLater(op: Op): (operand: number) => void {
    this.opWith(op, 0);
    const { view } = this.frame;
    const at = this.position - OPERAND_BYTES;
    return (operand) => view.setInt32(at, operand, true);
  }

  opWithPair(op: Op, first: number, second: number): void {
    const at = this.claim(LONG_OP_BYTES);
    const { view } = this.frame;
    view.setUint8(at, op);
    view.setInt32(at + OP_BYTES, first, true);
    view.setInt32(at + SHORT_OP_BYTES, second, true);
  }

  double(value: number, protocol: Protocol): void {
    if (this.encodesAtOnce === true) {
      const to = this.continueRun(DOUBLE_MAX_BYTES);
      this.endRun(writeDouble(this.frame, to, value, protocol));
      return;
    }
    const at = this.claim(LONG_OP_BYTES);
    const { view } = this.frame;
    view.setUint8(at, Op.Double);
    view.setFloat64(at + OP_BYTES, value, true);
  }

  bulk(source: Region, start: number, length: number): void {
    if (length > WHOLE_BULK_MAX_BYTES) {
      this.longBulk(source, start, length);
    } else if (this.encodesAtOnce === true) {
      const to = this.beginBulk(length);
      copyBytes(source, start, this.frame, to, length);
      this.endRun(writeCrlf(this.frame, to + length));
    } else {
      const to = this.claimPayload(Op.Bulk, length);
      copyBytes(source, start, this.frame, to, length);
    }
  }

  /** Writes latin1 text as a bulk string or as raw bytes. */
  text(op: Op.Bulk | Op.Raw, text: string): void {
    const { length } = text;
    if (length > WHOLE_BULK_MAX_BYTES) {
      const { region, start } = Slice.of(text);
      if (op === Op.Bulk) this.bulk(region, start, length);
      else this.pieces(op, region, start, length);
    } else if (op === Op.Raw) {
      const to = this.continueRun(length);
      writeText(text, this.frame, to);
      this.endRun(to + length);
    } else if (this.encodesAtOnce === true) {
      const to = this.beginBulk(length);
      writeText(text, this.frame, to);
      this.endRun(writeCrlf(this.frame, to + length));
    } else {
      const to = this.claimPayload(op, length);
      writeText(text, this.frame, to);
    }
  }

  /** Writes a simple string, in which a line break becomes a space. */
  status(text: string): void {
    if (text.length > SHORT_STATUS_MAX_LENGTH) {
      this.text(Op.Raw, `+${text.replace(/[\r\n]/g, ' ')}\r\n`);
      return;
    }
    let to = this.continueRun(1 + text.length + CRLF_BYTES);
    const { bytes } = this.frame;
    bytes[to++] = PLUS;
    for (let index = 0; index < text.length; index++) {
      const code = text.charCodeAt(index);
      bytes[to++] = code === CR || code === LF ? SPACE : code;
    }
    this.endRun(writeCrlf(this.frame, to));
  }

  /** Bytes that are RESP already. */
  resp(source: Region, start: number, length: number): void {
    for (let done = 0; done < length; ) {
      const to = this.continueRun(1);
      const pieceBytes = Math.min(length - done, this.frameBytes - to);
      copyBytes(source, start + done, this.frame, to, pieceBytes);
      this.endRun(to + pieceBytes);
      done += pieceBytes;
    }
  }

  /** Writes any number of bytes, as many operations as it takes. */
  pieces(op: Op.Raw | Op.Shared, source: Region, start: number, length: number): void {
    for (let done = 0; done < length; ) {
      const roomBytes = this.frameBytes - this.position - SHORT_OP_BYTES;
      const pieceBytes = Math.min(length - done, roomBytes > 0 ? roomBytes : this.frameBytes - SHORT_OP_BYTES);
      const to = this.claimPayload(op, pieceBytes);
      copyBytes(source, start + done, this.frame, to, pieceBytes);
      done += pieceBytes;
    }
  }

  /** Shows each waiting frame to `visit`, oldest first, and keeps them. */
  peek(visit: (frame: Region, length: number) => void): void {
    for (const { region, length } of this.filled) visit(region, length);
    if (this.position > 0) visit(this.frame, this.position);
  }

  /** Offers the waiting frames to `take`, oldest first, until it refuses one. Returns whether none is left. */
  drain(take: (frame: Region, length: number) => boolean): boolean {
    const { filled } = this;
    if (filled.length > 0) {
      let taken = 0;
      for (; taken < filled.length && take(filled[taken].region, filled[taken].length); taken++) {
        this.takenBytes += filled[taken].length;
        this.spares.release(filled[taken].region);
      }
      filled.splice(0, taken);
      if (filled.length > 0) return false;
    }
    if (this.position > 0 && !take(this.frame, this.position)) return false;
    this.takenBytes += this.position;
    this.earlierBytes += this.position;
    this.position = 0;
    this.runEnd = NO_RUN;
    return true;
  }

  /** Writes the header of a bulk string in a run, and returns where its bytes go. */
  private beginBulk(length: number): number {
    const at = this.continueRun(NUMBER_LINE_MAX_BYTES + length + CRLF_BYTES);
    return writeNumberLine(this.frame, at, DOLLAR, length);
  }

  private longBulk(source: Region, start: number, length: number): void {
    if (!this.encodesAtOnce) {
      this.opWith(Op.BulkHeader, length);
      this.pieces(Op.Raw, source, start, length);
      this.op(Op.LineEnd);
      return;
    }
    const headerAt = this.continueRun(NUMBER_LINE_MAX_BYTES + WHOLE_BULK_MAX_BYTES);
    this.endRun(writeNumberLine(this.frame, headerAt, DOLLAR, length));
    this.resp(source, start, length);
    const endAt = this.continueRun(CRLF_BYTES);
    this.endRun(writeCrlf(this.frame, endAt));
  }

  /** Returns where up to `maxBytes` of RESP may be written, which `endRun` must then be told the end of. */
  private continueRun(maxBytes: number): number {
    const { position } = this;
    if (position === this.runEnd && position + maxBytes <= this.frameBytes) return position;
    this.runStart = this.claimPayload(Op.Raw, maxBytes);
    return this.runStart;
  }

  private endRun(end: number): void {
    this.position = this.runEnd = end;
    this.frame.view.setInt32(this.runStart - OPERAND_BYTES, end - this.runStart, true);
  }

  private claimPayload(op: Op, length: number): number {
    const at = this.claim(SHORT_OP_BYTES + length);
    const { view } = this.frame;
    view.setUint8(at, op);
    view.setInt32(at + OP_BYTES, length, true);
    return at + SHORT_OP_BYTES;
  }

  private claim(sizeBytes: number): number {
    // `onFrameFilled` may write an Abort, and leave too little of the new frame.
    while (this.position + sizeBytes > this.frameBytes) this.startFrame();
    const at = this.position;
    this.position = at + sizeBytes;
    return at;
  }

  private startFrame(): void {
    this.filled.push(new Slice().set(this.frame, 0, this.position));
    this.earlierBytes += this.position;
    this.position = 0;
    this.runEnd = NO_RUN;
    this.frame = this.spares.borrow(this.frameBytes);
    this.onFrameFilled();
  }
}
