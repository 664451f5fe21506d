/**
 * A snapshot's content as bytes, on its way from the core to the writer. They are never stored.
 *
 * A type's calls on an RdbOutput become records, and the writer makes the same calls on an RdbWriter, so it is there
 * that strings are compressed. A value follows its Key at once. One that comes in pieces is opened with an id instead,
 * other keys may come between its pieces, and the writer holds them until it is closed.
 *
 *     Database, Usage        kind │ 4 bytes          what they say holds until they come again
 *     Expiry                 kind │ 8 bytes          for the next key alone
 *     Key, Open              kind │ type │ key       Open takes the id that is selected
 *     Select                 kind │ id: 4 bytes      whose records follow, or DIRECT
 *     Close                  kind
 *     Byte, Length, Place    kind │ 4 bytes
 *     Time, LongLength, Double   kind │ 8 bytes
 *     Raw, String            kind │ bytes
 *     StringPiece            kind │ place: 4 bytes │ bytes
 *
 * A run of bytes follows its length, which takes 4 bytes.
 */

import { ByteBuffer } from '../../bytes/byte-buffer.ts';
import { EMPTY_REGION } from '../../bytes/region.ts';
import { Slice } from '../../bytes/slice.ts';
import type { Expiry } from '../../core/keyspace/key-record.ts';
import type { Pieces } from '../../core/keyspace/type-definition.ts';
import { RdbType } from '../../core/rdb/format.ts';
import type { RdbOutput, RdbWriter } from '../../core/rdb/writer.ts';
import type { Int64 } from '../../numbers/int64.ts';
import { readInt64, writeInt64 } from '../../numbers/int64.ts';
import type { HeldValue } from './held-value.ts';
import type { SnapshotFile } from './snapshot-file.ts';

enum Kind {
  String,
  Key,
  Expiry,
  Length,
  Double,
  Raw,
  Byte,
  Time,
  LongLength,
  Database,
  Usage,
  Select,
  Open,
  Close,
  Place,
  StringPiece,
}

/** The id of the values that go straight into the file. */
const DIRECT = 0;
const WORD_BYTES = 4;
const LONG_BYTES = 8;
/** More than a record takes, with those that qualify it, apart from its run of bytes. */
const OVERHEAD_BYTES = 64;
const CHUNK_BYTES = 96 * 1024;

/** In place of an RDB type, for a value that is written as commands. */
export const AS_COMMANDS = 0xff;

/** What precedes a value. One is used again for each key. */
export class KeyHead {
  dbIndex = 0;
  type: RdbType | typeof AS_COMMANDS = RdbType.String;
  readonly key = new Slice();
  expiry: Expiry = undefined;
  usage = 0;
}

/** Gathers records into chunks. */
export class RecordEncoder {
  /** For values that are written whole. */
  readonly direct = new ValueRecords(this, DIRECT);
  private buffer = new ByteBuffer();
  private dbIndex = 0;
  private usage = 0;
  private selectedId = DIRECT;
  private lastId = DIRECT;
  private flushedBytes = 0;

  /** `send` takes a chunk of whole records, and gives an empty buffer for the next. */
  constructor(private readonly send: (chunk: ByteBuffer) => ByteBuffer) {}

  get totalBytes(): number {
    return this.flushedBytes + this.buffer.length;
  }

  /** Begins a value that is written whole, to `direct`. */
  key(head: KeyHead): void {
    this.head(DIRECT, Kind.Key, head);
  }

  /** Begins a value that the writer is to hold until it is closed. */
  open(head: KeyHead): ValueRecords {
    this.head(++this.lastId, Kind.Open, head);
    return new ValueRecords(this, this.lastId);
  }

  flush(): void {
    this.flushedBytes += this.buffer.length;
    if (this.buffer.length > 0) this.buffer = this.send(this.buffer);
  }

  /** Begins a record of the value with this id, and makes room for it with a run of so many bytes. */
  begin(id: number, kind: Kind, sizeBytes = 0): this {
    this.enter(id, sizeBytes);
    return this.byte(kind);
  }

  word(word: number): this {
    this.buffer.region.view.setUint32(this.advance(WORD_BYTES), word, true);
    return this;
  }

  int64(value: Int64): void {
    writeInt64(this.buffer.region.view, this.advance(LONG_BYTES), value);
  }

  double(value: number): void {
    this.buffer.region.view.setFloat64(this.advance(LONG_BYTES), value, true);
  }

  bytes(bytes: Slice): void {
    this.word(bytes.length);
    bytes.copyTo(this.buffer.region, this.advance(bytes.length));
  }

  private enter(id: number, sizeBytes: number): void {
    const neededBytes = sizeBytes + OVERHEAD_BYTES;
    if (this.buffer.length + neededBytes > this.buffer.region.sizeBytes) {
      this.flush();
      this.buffer.reserve(Math.max(neededBytes, CHUNK_BYTES), 0);
    }
    if (id !== this.selectedId) this.byte(Kind.Select).word(id);
    this.selectedId = id;
  }

  private head(id: number, kind: Kind, { dbIndex, usage, expiry, type, key }: KeyHead): void {
    this.enter(id, key.length);
    if (dbIndex !== this.dbIndex) this.byte(Kind.Database).word(dbIndex);
    if (usage !== this.usage) this.byte(Kind.Usage).word(usage);
    if (expiry !== undefined) this.byte(Kind.Expiry).int64(expiry);
    this.dbIndex = dbIndex;
    this.usage = usage;
    this.byte(kind).byte(type).bytes(key);
  }

  private advance(sizeBytes: number): number {
    const at = this.buffer.length;
    this.buffer.length = at + sizeBytes;
    return at;
  }

  private byte(byte: number): this {
    this.buffer.region.bytes[this.advance(1)] = byte;
    return this;
  }
}

/** What a type writes one value to. */
export class ValueRecords implements RdbOutput, Pieces {
  constructor(
    private readonly encoder: RecordEncoder,
    private readonly id: number,
  ) {}

  byte(byte: number): void {
    this.encoder.begin(this.id, Kind.Byte).word(byte);
  }

  raw(bytes: Slice): void {
    this.encoder.begin(this.id, Kind.Raw, bytes.length).bytes(bytes);
  }

  time(unixMs: Int64): void {
    this.encoder.begin(this.id, Kind.Time).int64(unixMs);
  }

  double(value: number): void {
    this.encoder.begin(this.id, Kind.Double).double(value);
  }

  length(value: Int64): void {
    if (typeof value === 'number' && value === value >>> 0) this.encoder.begin(this.id, Kind.Length).word(value);
    else this.encoder.begin(this.id, Kind.LongLength).int64(value);
  }

  string(bytes: Slice): void {
    this.encoder.begin(this.id, Kind.String, bytes.length).bytes(bytes);
  }

  moveTo(place: number): void {
    this.encoder.begin(this.id, Kind.Place).word(place);
  }

  stringPiece(place: number, bytes: Slice): void {
    this.encoder.begin(this.id, Kind.StringPiece, bytes.length).word(place).bytes(bytes);
  }

  close(): void {
    this.encoder.begin(this.id, Kind.Close);
  }
}

/** Writes records to a file. */
export class RecordDecoder {
  private readonly head = new KeyHead();
  private readonly run = new Slice();
  private readonly heldById = new Map<number, HeldValue>();
  private selectedId = DIRECT;
  /** The value that is selected, unless that is DIRECT. */
  private held: HeldValue | undefined = undefined;
  private region = EMPTY_REGION;
  private at = 0;

  constructor(private readonly file: SnapshotFile) {}

  decode({ region, start, end }: Slice): void {
    this.region = region;
    for (this.at = start; this.at < end; ) this.decodeOne(region.bytes[this.at++]);
    this.file.writeIfFull();
  }

  private get out(): RdbWriter {
    return this.held?.writer ?? this.file.out;
  }

  private decodeOne(kind: Kind): void {
    const { head } = this;
    if (kind === Kind.String) this.out.string(this.bytes(this.run));
    else if (kind === Kind.Key || kind === Kind.Open) this.key(kind);
    else if (kind === Kind.Expiry) head.expiry = this.int64();
    else if (kind === Kind.Length) this.out.length(this.word());
    else if (kind === Kind.Double) this.out.double(this.region.view.getFloat64(this.advance(LONG_BYTES), true));
    else if (kind === Kind.Raw) this.out.raw(this.bytes(this.run));
    else if (kind === Kind.Byte) this.out.byte(this.word());
    else if (kind === Kind.Time) this.out.time(this.int64());
    else if (kind === Kind.LongLength) this.out.length(this.int64());
    else if (kind === Kind.Database) head.dbIndex = this.word();
    else if (kind === Kind.Usage) head.usage = this.word();
    else if (kind === Kind.Select) this.select(this.word());
    else if (kind === Kind.Place) this.held?.moveTo(this.word());
    else if (kind === Kind.StringPiece) this.held?.addStringPiece(this.word(), this.bytes(this.run));
    else this.close();
  }

  private key(kind: Kind): void {
    const { head, file } = this;
    head.type = this.region.bytes[this.at++];
    this.bytes(head.key);
    if (kind === Kind.Key) {
      file.beginKey(head);
    } else {
      this.held = file.hold(head);
      this.heldById.set(this.selectedId, this.held);
    }
    head.expiry = undefined;
  }

  private select(id: number): void {
    this.selectedId = id;
    this.held = this.heldById.get(id);
  }

  private close(): void {
    this.heldById.delete(this.selectedId);
    this.file.writeHeld(this.held as HeldValue);
    this.held = undefined;
  }

  private advance(sizeBytes: number): number {
    const { at } = this;
    this.at = at + sizeBytes;
    return at;
  }

  private word(): number {
    return this.region.view.getUint32(this.advance(WORD_BYTES), true);
  }

  private int64(): Int64 {
    return readInt64(this.region.view, this.advance(LONG_BYTES));
  }

  private bytes(into: Slice): Slice {
    const length = this.word();
    return into.set(this.region, this.advance(length), length);
  }
}
