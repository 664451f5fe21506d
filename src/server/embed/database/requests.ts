/** Commands as JavaScript values, and as RESP. */
import { inspect } from 'node:util';
import type { ByteBuffer } from '../../../bytes/byte-buffer.ts';
import {
  ASTERISK,
  CRLF_BYTES,
  DOLLAR,
  NUMBER_LINE_MAX_BYTES,
  writeCrlf,
  writeNumberLine,
} from '../../../protocol/resp.ts';
import type { Argument, Command } from '../api.d.ts';

/** As `client-query-buffer-limit` has it by default. Offsets in a request are 32-bit. */
const MAX_COMMAND_BYTES = 1024 ** 3;
const MOST_BYTES_PER_CHARACTER = 3;
/** Up to here a loop beats a call into Node. */
const LOOP_MAX_LENGTH = 48;
const FIRST_NON_ASCII = 0x80;
const BRIEFLY = { depth: 0, maxArrayLength: 3, maxStringLength: 40 };

/** Not `instanceof`, which fails for one from outside a test runner's sandbox. */
const isBytes = (value: unknown): value is Uint8Array =>
  ArrayBuffer.isView(value) && (value as Uint8Array).BYTES_PER_ELEMENT === 1;

/** Comes before anything is written, so that a bad value never leaves half of a batch or a transaction behind. */
export function checkCommand(command: Command): void {
  if (!Array.isArray(command) || typeof command[0] !== 'string') {
    throw new TypeError(`A command is its name and then its arguments, not ${inspect(command, BRIEFLY)}`);
  }
  let length = 0;
  for (let index = 0; index < command.length; index++) {
    const word: unknown = command[index];
    if (typeof word === 'string' || isBytes(word)) length += word.length;
    else if (typeof word !== 'number' && typeof word !== 'bigint') {
      const kinds = 'a string, a number, a bigint or a Buffer';
      throw new TypeError(`Argument ${index} of ${command[0]} must be ${kinds}, not ${inspect(word, BRIEFLY)}`);
    }
  }
  if (length * MOST_BYTES_PER_CHARACTER <= MAX_COMMAND_BYTES) return;
  const sizeBytes = command.reduce<number>((sum, word) => sum + Buffer.byteLength(isBytes(word) ? word : `${word}`), 0);
  if (sizeBytes > MAX_COMMAND_BYTES) throw new RangeError(`A command can have 1 GB, and this ${command[0]} has more`);
}

export function appendCommand(output: ByteBuffer, command: Command): void {
  output.reserve(NUMBER_LINE_MAX_BYTES);
  output.length = writeNumberLine(output.region, output.length, ASTERISK, command.length);
  for (let index = 0; index < command.length; index++) appendWord(output, command[index]);
}

function appendWord(output: ByteBuffer, word: Argument): void {
  if (typeof word === 'object') {
    const to = beginBulk(output, word.length);
    output.region.bytes.set(word, to);
    output.length = writeCrlf(output.region, to + word.length);
    return;
  }
  const text = typeof word === 'string' ? word : `${word}`;
  if (text.length <= LOOP_MAX_LENGTH && appendAscii(output, text)) return;
  const sizeBytes = Buffer.byteLength(text);
  const to = beginBulk(output, sizeBytes);
  output.region.bytes.write(text, to, sizeBytes);
  output.length = writeCrlf(output.region, to + sizeBytes);
}

/** Returns false, and adds nothing, if the text is not ASCII. */
function appendAscii(output: ByteBuffer, text: string): boolean {
  let to = beginBulk(output, text.length);
  const { bytes } = output.region;
  for (let index = 0; index < text.length; index++) {
    const code = text.charCodeAt(index);
    if (code >= FIRST_NON_ASCII) return false;
    bytes[to++] = code;
  }
  output.length = writeCrlf(output.region, to);
  return true;
}

/** Returns where the bytes go. */
function beginBulk(output: ByteBuffer, sizeBytes: number): number {
  output.reserve(NUMBER_LINE_MAX_BYTES + sizeBytes + CRLF_BYTES);
  return writeNumberLine(output.region, output.length, DOLLAR, sizeBytes);
}
