/**
 * Replies leave the core as a stream of typed operations, which the thread that owns the socket turns into RESP2 or
 * RESP3. For a ring, the stream is cut into frames of at most REPLY_FRAME_BYTES; no operation straddles two, and a
 * long string travels as a header, pieces and a line end. Operands are little-endian and unaligned.
 *
 *     op │ nothing, or a 32-bit operand, or a 64-bit operand, or a 32-bit length and that many bytes
 */
export enum Op {
  // With no operand.
  Ok,
  Null,
  NullArray,
  True,
  False,
  LineEnd,
  /** Closes the connection once its output is written. */
  Close,
  /** Closes the connection and drops its output. */
  Abort,
  /** Empties the shared buffer. */
  BeginShared,
  /** Sends the current connection the operations in the shared buffer. */
  DeliverShared,
  /** Applies the ConnectionSettings that the shared buffer holds as JSON. */
  Configure,
  /** The connection is moving away: no more output follows, and it stops reading once the rest is written. */
  Release,
  /** Follows the replies to the read that this thread is timing. */
  Sampled,

  // With a 32-bit operand.
  Integer,
  Array,
  /** A map of so many pairs; a flat array in RESP2. */
  Map,
  Set,
  Push,
  Attribute,
  BulkHeader,
  /** Starts a verbatim string of so many bytes, its format included. For RESP3 alone. */
  VerbatimHeader,
  /** Starts a number of so many digits; a bulk string in RESP2. */
  BigNumberHeader,
  Protocol,
  /** Turns the limits for unauthenticated clients on (1) or off (0). */
  Restrict,
  /** Starts a connection that has moved here. With 1, its input goes on from the bytes in the shared buffer. */
  Resume,

  // With a 64-bit operand.
  /** A slot and its generation: the connection that the following operations are for. */
  Target,
  /** A thread and a ticket: sends that thread a duplicate of the connection's descriptor. */
  Duplicate,
  Double,

  // With a length and bytes.
  Bulk,
  /** Bytes that are the same in both protocols. */
  Raw,
  /** Appends to the shared buffer, which holds one message for many connections. */
  Shared,
}

export const OP_BYTES = 1;
export const OPERAND_BYTES = 4;
export const SHORT_OP_BYTES = OP_BYTES + OPERAND_BYTES;
export const LONG_OP_BYTES = OP_BYTES + 2 * OPERAND_BYTES;

export const REPLY_FRAME_BYTES = 64 * 1024;
/** The longest string that travels as one Bulk operation. */
export const WHOLE_BULK_MAX_BYTES = 8 * 1024;
