import { Region } from '../bytes/region.ts';
import { ENCODING_MARGIN_BYTES, encodeReplies, RespOutput } from './reply-encoder.ts';
import { LONG_OP_BYTES, OP_BYTES, Op, REPLY_FRAME_BYTES, SHORT_OP_BYTES } from './reply-frame.ts';
import type { ReplyWriter } from './reply-writer.ts';
import type { Protocol } from './resp.ts';

let scratch: RespOutput | undefined;

function operationBytes({ view }: Region, at: number): number {
  const op: Op = view.getUint8(at);
  if (op >= Op.Bulk) return SHORT_OP_BYTES + view.getInt32(at + OP_BYTES, true);
  if (op >= Op.Target) return LONG_OP_BYTES;
  return op >= Op.Integer ? SHORT_OP_BYTES : OP_BYTES;
}

/** How many bytes of RESP a connection will get for the waiting operations from a place on, which names a connection. */
export function replyBytesFrom(writer: ReplyWriter, place: number, slot: number, protocol: Protocol): number {
  let skippedBytes = place - writer.takenBytes;
  let sizeBytes = 0;
  let isAddressed = false;
  if (skippedBytes < 0) return 0;
  scratch ??= new RespOutput(Region.allocate(REPLY_FRAME_BYTES + 2 * ENCODING_MARGIN_BYTES));
  const output = scratch;
  writer.peek((frame, length) => {
    for (let at = skippedBytes; at < length; ) {
      output.length = 0;
      const next = encodeReplies(frame, at, length, protocol, output);
      const isLongRun = next === at && frame.bytes[at] === Op.Raw;
      if (isAddressed) sizeBytes += isLongRun ? operationBytes(frame, at) - SHORT_OP_BYTES : output.length;
      if (frame.bytes[at] === Op.Target) isAddressed = frame.view.getInt32(at + OP_BYTES, true) === slot;
      at = next > at ? next : at + operationBytes(frame, at);
    }
    skippedBytes = Math.max(skippedBytes - length, 0);
  });
  return sizeBytes;
}
