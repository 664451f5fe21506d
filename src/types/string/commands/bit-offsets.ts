import { byteOfBit } from '../../../bytes/bits.ts';
import type { Call } from '../../../core/command/call.ts';
import { CommandError } from '../../../core/command/errors.ts';
import { parseInt64 } from '../../../numbers/int64.ts';
import { maxStringBytes } from './editing.ts';

const BAD_OFFSET = new CommandError('ERR bit offset is not an integer or out of range');
const NUMBER_SIGN = 0x23;

/** Given the width of a field, it also reads "#n", the offset of the nth such field. */
export function readBitOffset(call: Call, index: number, fieldWidth = 0): number {
  const text = call.args.bytes(index);
  const countsFields = fieldWidth > 0 && text.length > 0 && text.at(0) === NUMBER_SIGN;
  const count = parseInt64(countsFields ? text.sub(1) : text);
  if (count === undefined || count < 0) throw BAD_OFFSET;
  const offset = Number(count) * (countsFields ? fieldWidth : 1);
  if (byteOfBit(offset) >= maxStringBytes(call)) throw BAD_OFFSET;
  return offset;
}
