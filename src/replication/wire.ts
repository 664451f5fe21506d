/**
 * What a master sends in answer to PSYNC, whose offset is that of the first byte wanted, counted from 1:
 *
 *     +CONTINUE id │ stream
 *     +FULLRESYNC id offset │ $length │ RDB │ stream
 *     +FULLRESYNC id offset │ $EOF:mark │ RDB │ mark │ stream, once the replica has sent an acknowledgement
 *
 * SYNC gets the same without the first line. Empty lines before the RDB show that the master is alive.
 */
import { ByteBuffer } from '../bytes/byte-buffer.ts';
import type { Slice } from '../bytes/slice.ts';
import type { Args } from '../core/command/args.ts';
import { encodeCommand } from '../core/command/write-feed.ts';

export const MARKED_HEADER = '$EOF:';
export const MARK_BYTES = 40;
export const SIGN_OF_LIFE = '\n';

export function encodeRequest(args: Args): Slice {
  const buffer = new ByteBuffer();
  encodeCommand(args, buffer);
  return buffer.toSlice();
}

/** The bytes that have crossed replication links. */
export class Traffic {
  inputBytes = 0;
  outputBytes = 0;
}
