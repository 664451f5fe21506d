import type { Region } from '../../bytes/region.ts';
import type { Slice } from '../../bytes/slice.ts';
import type { Int64 } from '../../numbers/int64.ts';
import { Op } from '../../protocol/reply-frame.ts';
import type { ReplyWriter } from '../../protocol/reply-writer.ts';
import type { ErrorCounts } from '../command/error-counts.ts';
import { type Aggregate, Reply } from '../command/reply.ts';
import type { Addressee, Outbox } from './outbox.ts';

const AGGREGATE_OPS = { array: Op.Array, map: Op.Map, set: Op.Set };

/** A Reply that writes typed operations, for the thread that owns the socket to encode. */
export class FrameReply extends Reply {
  /** With no addressee, the operations are not yet for anyone. */
  constructor(
    errorCounts: ErrorCounts,
    public outbox: Outbox,
    public addressee: Addressee | undefined,
  ) {
    super(errorCounts);
  }

  /** Not a getter: V8 keeps no counts for the calls below one, and would inline the rare ones into every handler. */
  writer(): ReplyWriter {
    const { outbox, addressee } = this;
    return addressee === undefined ? outbox.writer : outbox.to(addressee);
  }

  ok(): void {
    this.writer().ok();
  }

  status(text: string): void {
    this.writer().status(text);
  }

  integer(value: Int64): void {
    if (typeof value === 'number' && (value | 0) === value) this.writer().number(Op.Integer, value);
    else if (Number.isSafeInteger(value)) this.writer().longInteger(value as number);
    else this.writer().text(Op.Raw, `:${BigInt(value)}\r\n`);
  }

  bulk(bytes: Slice): void {
    this.writer().bulk(bytes.region, bytes.start, bytes.length);
  }

  text(text: string): void {
    this.writer().text(Op.Bulk, text);
  }

  double(value: number): void {
    this.writer().double(value, this.protocol);
  }

  override doubleText(digits: string): void {
    if (this.protocol === 2) this.text(digits);
    else this.writer().text(Op.Raw, `,${digits}\r\n`);
  }

  null(): void {
    this.writer().null(this.protocol);
  }

  nullArray(): void {
    this.writer().op(Op.NullArray);
  }

  boolean(value: boolean): void {
    this.writer().op(value ? Op.True : Op.False);
  }

  bigNumber(digits: string): void {
    this.framed(Op.BigNumberHeader, digits);
  }

  verbatim(text: string, format = 'txt'): void {
    if (this.protocol === 2) this.text(text);
    else this.framed(Op.VerbatimHeader, `${format}:${text}`);
  }

  array(length: number): void {
    // A count past 32 bits can be announced, as by SRANDMEMBER, though the client is closed long before its end.
    if ((length | 0) === length) this.writer().number(Op.Array, length);
    else this.writer().text(Op.Raw, `*${BigInt(length)}\r\n`);
  }

  map(pairCount: number): void {
    this.writer().collection(Op.Map, pairCount, this.protocol);
  }

  set(length: number): void {
    this.writer().collection(Op.Set, length, this.protocol);
  }

  push(length: number): void {
    this.writer().opWith(Op.Push, length);
  }

  attribute(pairCount: number): void {
    this.writer().opWith(Op.Attribute, pairCount);
  }

  begin(aggregate: Aggregate): (length: number) => void {
    return this.writer().opWithLater(AGGREGATE_OPS[aggregate]);
  }

  override resp(source: Region, start: number, length: number): void {
    this.writer().resp(source, start, length);
  }

  /** Bytes that go out as they are, such as a replication stream. */
  raw(bytes: Slice): void {
    this.writer().pieces(Op.Raw, bytes.region, bytes.start, bytes.length);
  }

  protected writeError(line: string): void {
    this.writer().text(Op.Raw, `-${line}\r\n`);
  }

  private framed(header: Op, text: string): void {
    const writer = this.writer();
    writer.opWith(header, text.length);
    writer.text(Op.Raw, text);
    writer.op(Op.LineEnd);
  }
}
