import { copyBytes, type Region, writeText } from '../bytes/region.ts';
import { LONG_OP_BYTES, OP_BYTES, Op, SHORT_OP_BYTES } from './reply-frame.ts';
import {
  ASTERISK,
  COLON,
  DOLLAR,
  DOUBLE_MAX_BYTES,
  EQUALS,
  GREATER_THAN,
  OPEN_PARENTHESIS,
  PERCENT,
  type Protocol,
  TILDE,
  VERTICAL_BAR,
  writeCrlf,
  writeDouble,
  writeNull,
  writeNumberLine,
  writeOk,
} from './resp.ts';

/** More than any operation adds to the bytes that it carries; a double as a bulk string is the longest. */
export const ENCODING_MARGIN_BYTES = DOUBLE_MAX_BYTES;

/** Where encoded bytes go. */
export class RespOutput {
  length = 0;

  constructor(readonly region: Region) {}
}

/**
 * Encodes the operations from `start` on as RESP, and returns the offset of the first that it did not take: the
 * end, one that steers the connection, or one that does not fit in the output.
 */
export function encodeReplies(
  frame: Region,
  start: number,
  end: number,
  protocol: Protocol,
  output: RespOutput,
): number {
  const { view } = frame;
  const target = output.region;
  const limit = target.sizeBytes - ENCODING_MARGIN_BYTES;
  let to = output.length;
  let at = start;
  while (at < end && to <= limit) {
    const op: Op = view.getUint8(at);
    if (op === Op.Bulk || op === Op.Raw) {
      const length = view.getInt32(at + OP_BYTES, true);
      if (to + length > limit) break;
      if (op === Op.Bulk) to = writeNumberLine(target, to, DOLLAR, length);
      copyBytes(frame, at + SHORT_OP_BYTES, target, to, length);
      to = op === Op.Bulk ? writeCrlf(target, to + length) : to + length;
      at += SHORT_OP_BYTES + length;
    } else if (op <= Op.LineEnd) {
      to = encodeConstant(op, protocol, target, to);
      at += OP_BYTES;
    } else if (op >= Op.Integer && op <= Op.BigNumberHeader) {
      to = encodeNumber(op, view.getInt32(at + OP_BYTES, true), protocol, target, to);
      at += SHORT_OP_BYTES;
    } else if (op === Op.Double) {
      to = writeDouble(target, to, view.getFloat64(at + OP_BYTES, true), protocol);
      at += LONG_OP_BYTES;
    } else {
      break;
    }
  }
  output.length = to;
  return at;
}

function put(text: string, target: Region, to: number): number {
  writeText(text, target, to);
  return to + text.length;
}

function encodeConstant(op: Op, protocol: Protocol, target: Region, to: number): number {
  switch (op) {
    case Op.Ok:
      return writeOk(target, to);
    case Op.Null:
      return writeNull(target, to, protocol);
    case Op.NullArray:
      return put(protocol === 2 ? '*-1\r\n' : '_\r\n', target, to);
    case Op.True:
      return put(protocol === 2 ? ':1\r\n' : '#t\r\n', target, to);
    case Op.False:
      return put(protocol === 2 ? ':0\r\n' : '#f\r\n', target, to);
    default:
      return writeCrlf(target, to);
  }
}

function encodeNumber(op: Op, operand: number, protocol: Protocol, target: Region, to: number): number {
  const isOld = protocol === 2;
  switch (op) {
    case Op.Integer:
      return writeNumberLine(target, to, COLON, operand);
    case Op.Array:
      return writeNumberLine(target, to, ASTERISK, operand);
    case Op.Map:
      return isOld ? writeNumberLine(target, to, ASTERISK, operand * 2) : writeNumberLine(target, to, PERCENT, operand);
    case Op.Set:
      return writeNumberLine(target, to, isOld ? ASTERISK : TILDE, operand);
    case Op.Push:
      return writeNumberLine(target, to, isOld ? ASTERISK : GREATER_THAN, operand);
    case Op.Attribute:
      return writeNumberLine(target, to, VERTICAL_BAR, operand);
    case Op.VerbatimHeader:
      return writeNumberLine(target, to, EQUALS, operand);
    case Op.BigNumberHeader:
      if (isOld) break;
      target.bytes[to] = OPEN_PARENTHESIS;
      return to + 1;
  }
  return writeNumberLine(target, to, DOLLAR, operand);
}
