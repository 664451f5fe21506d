import { ByteBuffer } from '../bytes/byte-buffer.ts';
import { Region } from '../bytes/region.ts';
import { Slice } from '../bytes/slice.ts';
import { ENCODING_MARGIN_BYTES, encodeReplies, RespOutput } from '../protocol/reply-encoder.ts';
import { REPLY_FRAME_BYTES } from '../protocol/reply-frame.ts';
import type { Protocol } from '../protocol/resp.ts';

/** The messages of a batch as RESP in one protocol, one after the other. */
class Encodings {
  private readonly buffer = new ByteBuffer();
  private readonly latest = new Slice();
  isUpToDate = false;

  constructor(private readonly protocol: Protocol) {}

  encode({ region, length }: ByteBuffer, scratch: RespOutput): Slice {
    const { buffer } = this;
    if (this.isUpToDate) return this.latest;
    const start = buffer.length;
    for (let at = 0; at < length; ) {
      scratch.length = 0;
      at = encodeReplies(region, at, length, this.protocol, scratch);
      buffer.appendRange(scratch.region, 0, scratch.length);
    }
    this.isUpToDate = true;
    return this.latest.set(buffer.region, start, buffer.length - start);
  }

  get sizeBytes(): number {
    return this.buffer.length;
  }

  clear(): void {
    this.buffer.clear();
    this.latest.set(this.buffer.region, 0, 0);
    this.isUpToDate = false;
  }
}

/**
 * The messages that go to many connections. Each is encoded once for each protocol, right behind the one before it, so
 * a connection that gets a run of them needs no copy of its own.
 */
export class SharedMessages {
  /** The reply operations of the current message. */
  readonly operations = new ByteBuffer();
  private readonly scratch = new RespOutput(Region.allocate(REPLY_FRAME_BYTES + ENCODING_MARGIN_BYTES));
  private readonly resp2 = new Encodings(2);
  private readonly resp3 = new Encodings(3);

  get encodedBytes(): number {
    return this.resp2.sizeBytes + this.resp3.sizeBytes;
  }

  begin(): void {
    this.operations.clear();
    this.resp2.isUpToDate = this.resp3.isUpToDate = false;
  }

  /** The current message. The Slice is used again, but its bytes stay until `forgetEncodings`. */
  encode(protocol: Protocol): Slice {
    return (protocol === 2 ? this.resp2 : this.resp3).encode(this.operations, this.scratch);
  }

  forgetEncodings(): void {
    this.resp2.clear();
    this.resp3.clear();
  }
}
