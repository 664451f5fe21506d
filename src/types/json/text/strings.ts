/** Between a string's own bytes and its canonical text. */

import { ByteBuffer } from '../../../bytes/byte-buffer.ts';
import { Slice } from '../../../bytes/slice.ts';
import { Byte } from './scanning.ts';

const SHORT_ESCAPES = { '"': '"', '\\': '\\', b: '\b', f: '\f', n: '\n', r: '\r', t: '\t' };
const UNICODE_ESCAPE_BYTES = 6;

/** By the letter after a backslash, the byte that it stands for, or 0. */
export const UNESCAPED = new Uint8Array(256);
const ESCAPES = Array.from({ length: 256 }, (_, byte) =>
  byte < Byte.Space ? `\\u${byte.toString(16).padStart(4, '0')}` : '',
);
for (const [letter, character] of Object.entries(SHORT_ESCAPES)) {
  UNESCAPED[letter.charCodeAt(0)] = character.charCodeAt(0);
  ESCAPES[character.charCodeAt(0)] = `\\${letter}`;
}

/** Without the quotes. */
export function appendEscaped(out: ByteBuffer, { region, start, end }: Slice): void {
  let copiedTo = start;
  for (let at = start; at < end; at++) {
    const escaped = ESCAPES[region.bytes[at]];
    if (escaped === '') continue;
    out.appendRange(region, copiedTo, at - copiedTo);
    out.appendText(escaped);
    copiedTo = at + 1;
  }
  out.appendRange(region, copiedTo, end - copiedTo);
}

export function appendQuoted(out: ByteBuffer, bytes: Slice): void {
  out.appendByte(Byte.Quote);
  appendEscaped(out, bytes);
  out.appendByte(Byte.Quote);
}

export function quoted(bytes: Slice): Slice {
  const out = new ByteBuffer();
  appendQuoted(out, bytes);
  return out.toSlice();
}

/** The bytes of the string whose canonical text this is. They are shared if it has no escape. */
export function unquoted(text: Slice): Slice {
  const { region, start, end } = text;
  const { bytes } = region;
  const inner = text.sub(1, text.length - 1);
  if (!inner.toBuffer().includes(Byte.Backslash)) return inner;
  const plain = Slice.allocate(inner.length);
  let length = 0;
  for (let at = start + 1; at < end - 1; at++) {
    let byte = bytes[at];
    if (byte === Byte.Backslash && bytes[at + 1] === Byte.U) {
      byte = Number.parseInt(bytes.toString('latin1', at + 2, at + UNICODE_ESCAPE_BYTES), 16);
      at += UNICODE_ESCAPE_BYTES - 1;
    } else if (byte === Byte.Backslash) {
      byte = UNESCAPED[bytes[++at]];
    }
    plain.region.bytes[plain.start + length++] = byte;
  }
  return plain.sub(0, length);
}
