/**
 * A SnapshotSink's calls as bytes, on their way from the core to the writer. They are never stored.
 *
 *     Database, Usage    kind │ 4 bytes                  what they say holds until they come again
 *     Expiry, Earliest   kind │ 8 bytes                  these apply to the next key alone
 *     Whole              kind │ type │ key │ value
 *     Open               kind │ type │ key │ id: 4 bytes │ element count: 4 bytes
 *     Element            kind │ id: 4 bytes │ number: 8 bytes │ first │ second
 *     Close              kind │ id: 4 bytes
 *
 * A run of bytes follows its length, which takes 4 bytes.
 */
import { ByteBuffer } from '../../bytes/byte-buffer.ts';
import { EMPTY_REGION } from '../../bytes/region.ts';
import { Slice } from '../../bytes/slice.ts';
import { readInt64, writeInt64 } from '../../numbers/int64.ts';
import { NEVER } from '../../types/hash/hash-fields.ts';
import { KeyHead, type SnapshotSink } from './sink.ts';

enum Kind {
  Database,
  Usage,
  Expiry,
  Earliest,
  Whole,
  Open,
  Element,
  Close,
}

const WORD_BYTES = 4;
const LONG_BYTES = 8;
/** More than a record takes, with those that qualify it, apart from its runs of bytes. */
const OVERHEAD_BYTES = 64;
const CHUNK_BYTES = 96 * 1024;

export class RecordEncoder implements SnapshotSink {
  private buffer = new ByteBuffer();
  private dbIndex = 0;
  private usage = 0;
  private flushedBytes = 0;

  /** `send` takes a chunk of whole records, and gives an empty buffer for the next. */
  constructor(private readonly send: (chunk: ByteBuffer) => ByteBuffer) {}

  get totalBytes(): number {
    return this.flushedBytes + this.buffer.length;
  }

  whole(head: KeyHead, value: Slice): void {
    this.makeRoom(head.key.length + value.length);
    this.head(Kind.Whole, head);
    this.bytes(value);
  }

  open(id: number, head: KeyHead, elementCount: number): void {
    this.makeRoom(head.key.length);
    this.head(Kind.Open, head);
    this.word(id);
    this.word(elementCount);
  }

  element(id: number, first: Slice, second: Slice, number: number): void {
    this.makeRoom(first.length + second.length);
    this.byte(Kind.Element);
    this.word(id);
    this.buffer.region.view.setFloat64(this.advance(LONG_BYTES), number, true);
    this.bytes(first);
    this.bytes(second);
  }

  close(id: number): void {
    this.makeRoom(0);
    this.byte(Kind.Close);
    this.word(id);
  }

  flush(): void {
    this.flushedBytes += this.buffer.length;
    if (this.buffer.length > 0) this.buffer = this.send(this.buffer);
  }

  private makeRoom(sizeBytes: number): void {
    const neededBytes = sizeBytes + OVERHEAD_BYTES;
    if (this.buffer.length + neededBytes <= this.buffer.region.sizeBytes) return;
    this.flush();
    this.buffer.reserve(Math.max(neededBytes, CHUNK_BYTES), 0);
  }

  private head(kind: Kind, { dbIndex, usage, expiry, earliestMs, type, key }: KeyHead): void {
    const { view } = this.buffer.region;
    if (dbIndex !== this.dbIndex) {
      this.dbIndex = dbIndex;
      this.byte(Kind.Database);
      this.word(dbIndex);
    }
    if (usage !== this.usage) {
      this.usage = usage;
      this.byte(Kind.Usage);
      this.word(usage);
    }
    if (expiry !== undefined) {
      this.byte(Kind.Expiry);
      writeInt64(view, this.advance(LONG_BYTES), expiry);
    }
    if (earliestMs !== NEVER) {
      this.byte(Kind.Earliest);
      view.setFloat64(this.advance(LONG_BYTES), earliestMs, true);
    }
    this.byte(kind);
    this.byte(type);
    this.bytes(key);
  }

  private advance(sizeBytes: number): number {
    const at = this.buffer.length;
    this.buffer.length = at + sizeBytes;
    return at;
  }

  private byte(byte: number): void {
    this.buffer.region.bytes[this.advance(1)] = byte;
  }

  private word(word: number): void {
    this.buffer.region.view.setUint32(this.advance(WORD_BYTES), word, true);
  }

  private bytes(bytes: Slice): void {
    this.word(bytes.length);
    bytes.copyTo(this.buffer.region, this.advance(bytes.length));
  }
}

export class RecordDecoder {
  private readonly head = new KeyHead();
  private readonly first = new Slice();
  private readonly second = new Slice();
  private region = EMPTY_REGION;
  private at = 0;

  constructor(private readonly sink: SnapshotSink) {}

  decode({ region, start, end }: Slice): void {
    const { head, sink } = this;
    this.region = region;
    for (this.at = start; this.at < end; ) {
      const kind = region.bytes[this.at++];
      if (kind === Kind.Whole || kind === Kind.Open) this.key(kind);
      else if (kind === Kind.Element) this.element();
      else if (kind === Kind.Expiry) head.expiry = readInt64(region.view, this.advance(LONG_BYTES));
      else if (kind === Kind.Earliest) head.earliestMs = this.double();
      else if (kind === Kind.Database) head.dbIndex = this.word();
      else if (kind === Kind.Usage) head.usage = this.word();
      else sink.close(this.word());
    }
  }

  private key(kind: Kind): void {
    const { head, sink } = this;
    head.type = this.region.bytes[this.at++];
    this.bytes(head.key);
    if (kind === Kind.Whole) sink.whole(head, this.bytes(this.first));
    else sink.open(this.word(), head, this.word());
    head.expiry = undefined;
    head.earliestMs = NEVER;
  }

  private element(): void {
    const id = this.word();
    const number = this.double();
    this.sink.element(id, this.bytes(this.first), this.bytes(this.second), number);
  }

  private advance(sizeBytes: number): number {
    const { at } = this;
    this.at = at + sizeBytes;
    return at;
  }

  private word(): number {
    return this.region.view.getUint32(this.advance(WORD_BYTES), true);
  }

  private double(): number {
    return this.region.view.getFloat64(this.advance(LONG_BYTES), true);
  }

  private bytes(into: Slice): Slice {
    const length = this.word();
    return into.set(this.region, this.advance(length), length);
  }
}
