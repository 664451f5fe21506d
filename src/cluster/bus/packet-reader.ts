import { decode, expect } from './decoder.ts';
import { HEADER, MAX_PACKET_BYTES, SIGNATURE } from './layout.ts';
import { type Message, MessageType } from './message.ts';

/** Enough to tell the length and the type. */
const PREFIX_BYTES = HEADER.rumorCount;
/** A heartbeat with as many rumors and extensions as its counts allow is smaller than this. */
const MAX_CONTROL_BYTES = 16 * 1024 ** 2;

function lengthOf(bytes: Buffer): number {
  expect(bytes.toString('latin1', 0, SIGNATURE.length) === SIGNATURE, 'the wrong signature');
  const length = bytes.readUInt32BE(HEADER.length);
  const type = bytes.readUInt16BE(HEADER.type);
  const isBounded = type in MessageType && type !== MessageType.Publish && type !== MessageType.ShardPublish;
  expect(length >= HEADER.end && length <= (isBounded ? MAX_CONTROL_BYTES : MAX_PACKET_BYTES), 'an impossible length');
  return length;
}

/** Cuts a stream into packets. It holds only the bytes that have arrived, whatever length a packet claims. */
export class PacketReader {
  heldBytes = 0;
  private chunks: Buffer[] = [];
  private neededBytes = PREFIX_BYTES;

  /** The messages that this chunk completes. Throws MalformedPacket, after which the stream is of no more use. */
  *read(chunk: Buffer): Generator<Message> {
    this.chunks.push(chunk);
    this.heldBytes += chunk.length;
    if (this.heldBytes < this.neededBytes) return;
    let rest = this.chunks.length === 1 ? chunk : Buffer.concat(this.chunks);
    for (;;) {
      this.neededBytes = rest.length < PREFIX_BYTES ? PREFIX_BYTES : lengthOf(rest);
      if (rest.length < this.neededBytes) break;
      const message = decode(rest.subarray(0, this.neededBytes));
      rest = rest.subarray(this.neededBytes);
      if (message) yield message;
    }
    this.chunks = rest.length > 0 ? [rest] : [];
    this.heldBytes = rest.length;
  }
}
