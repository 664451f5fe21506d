/**
 * RedisJSON's encoding 4: CBOR (RFC 8949) of definite lengths, with the typed arrays of RFC 8746 in little-endian order.
 *
 *     item:  major type: 3 bits │ a number below 24, or 24 to 27 for one of 1, 2, 4 or 8 bytes after: 5 bits │ content
 */

import { ByteBuffer } from '../../../bytes/byte-buffer.ts';
import type { Slice } from '../../../bytes/slice.ts';
import { RdbReader } from '../../../core/rdb/reader.ts';
import type { Int64 } from '../../../numbers/int64.ts';
import { writeInt64 } from '../../../numbers/int64.ts';
import { MAX_DEPTH } from '../limits.ts';
import type { JsonNode } from '../node.ts';
import { ArrayKind, appendFloats, markAs } from '../text/number-arrays.ts';
import { formatFloat } from '../text/numbers.ts';
import type { JsonText } from '../text/parser.ts';
import { parseStored } from '../text/parser.ts';
import { Byte } from '../text/scanning.ts';
import { appendQuoted, unquoted } from '../text/strings.ts';

enum Major {
  Unsigned,
  Negative,
  Bytes,
  Text,
  Array,
  Map,
  Tag,
  Simple,
}

enum Simple {
  False = 20,
  True,
  Null,
  Half = 25,
  Single,
  Double,
}

const FIRST_WIDE_INFO = 24;
const LAST_WIDE_INFO = 27;

interface TypedArray {
  readonly tag: number;
  readonly kind: ArrayKind;
  readonly itemBytes: number;
  read(view: DataView, at: number): Int64;
}

function halfOf(bits: number): number {
  const [exponent, fraction] = [(bits >> 10) & 0x1f, bits & 0x3ff];
  const magnitude = exponent === 0 ? fraction * 2 ** -24 : (fraction + 0x400) * 2 ** (exponent - 25);
  return exponent === 0x1f ? Number.NaN : bits & 0x8000 ? -magnitude : magnitude;
}

const single = new DataView(new ArrayBuffer(4));

function brainOf(bits: number): number {
  single.setUint32(0, bits * 0x1_0000);
  return single.getFloat32(0);
}

/** For a value that the kind holds exactly. */
function shortBitsOf(kind: ArrayKind, value: number): number {
  // So scaled, a 32-bit float has a half's exponent, and below the normal range too.
  single.setFloat32(0, kind === ArrayKind.Half ? value * 2 ** -112 : value);
  const bits = single.getUint32(0);
  return kind === ArrayKind.Half ? ((bits >>> 16) & 0x8000) | ((bits >>> 13) & 0x7fff) : bits >>> 16;
}

const { Integer } = ArrayKind;
/** The first of each kind is the one that is written. */
const TYPED_ARRAYS: readonly TypedArray[] = [
  { tag: 79, kind: Integer, itemBytes: 8, read: (view, at) => view.getBigInt64(at, true) },
  { tag: 78, kind: Integer, itemBytes: 4, read: (view, at) => view.getInt32(at, true) },
  { tag: 77, kind: Integer, itemBytes: 2, read: (view, at) => view.getInt16(at, true) },
  { tag: 72, kind: Integer, itemBytes: 1, read: (view, at) => view.getInt8(at) },
  { tag: 71, kind: Integer, itemBytes: 8, read: (view, at) => view.getBigUint64(at, true) },
  { tag: 70, kind: Integer, itemBytes: 4, read: (view, at) => view.getUint32(at, true) },
  { tag: 69, kind: Integer, itemBytes: 2, read: (view, at) => view.getUint16(at, true) },
  { tag: 64, kind: Integer, itemBytes: 1, read: (view, at) => view.getUint8(at) },
  { tag: 84, kind: ArrayKind.Half, itemBytes: 2, read: (view, at) => halfOf(view.getUint16(at, true)) },
  { tag: 0x1_0000, kind: ArrayKind.Brain, itemBytes: 2, read: (view, at) => brainOf(view.getUint16(at, true)) },
  { tag: 85, kind: ArrayKind.Single, itemBytes: 4, read: (view, at) => view.getFloat32(at, true) },
  { tag: 86, kind: ArrayKind.Double, itemBytes: 8, read: (view, at) => view.getFloat64(at, true) },
];

class CborReader {
  readonly out = new ByteBuffer();
  hasMarks = false;

  constructor(private readonly input: RdbReader) {}

  value(depth: number): void {
    const { input, out } = this;
    const lead = input.byte();
    const major: Major = lead >> 5;
    if (major === Major.Simple) return void out.appendText(this.simple(lead & 0x1f));
    const argument = this.argument(lead);
    if (major === Major.Unsigned) out.appendText(String(argument));
    else if (major === Major.Negative) out.appendText(String(-1n - BigInt(argument)));
    else if (major === Major.Text) appendQuoted(out, input.raw(Number(argument)));
    else if (major === Major.Tag) this.typedArray(Number(argument));
    else if (major === Major.Bytes || depth + 1 >= MAX_DEPTH) this.fail();
    else this.container(major === Major.Map, Number(argument), depth + 1);
  }

  private fail(): never {
    return this.input.fail('an item is not valid here');
  }

  private argument(lead: number): Int64 {
    const info = lead & 0x1f;
    if (info < FIRST_WIDE_INFO) return info;
    if (info > LAST_WIDE_INFO) this.fail();
    const { region, start, length } = this.input.raw(1 << (info - FIRST_WIDE_INFO));
    return length === 8 ? region.view.getBigUint64(start) : region.bytes.readUIntBE(start, length);
  }

  private content(major: Major): Slice {
    const lead = this.input.byte();
    return lead >> 5 === major ? this.input.raw(Number(this.argument(lead))) : this.fail();
  }

  private finite(value: number): number {
    return Number.isFinite(value) ? value : this.fail();
  }

  private simple(info: Simple): string {
    if (info >= Simple.False && info <= Simple.Null) return ['false', 'true', 'null'][info - Simple.False];
    if (info < Simple.Half || info > Simple.Double) this.fail();
    const { region, start } = this.input.raw(1 << (info - FIRST_WIDE_INFO));
    const { view } = region;
    if (info === Simple.Half) return formatFloat(this.finite(halfOf(view.getUint16(start))));
    return formatFloat(this.finite(info === Simple.Single ? view.getFloat32(start) : view.getFloat64(start)));
  }

  private container(isObject: boolean, count: number, depth: number): void {
    const { out } = this;
    const start = out.length;
    out.appendByte(isObject ? Byte.OpenObject : Byte.OpenArray);
    for (let index = 0; index < count; index++) {
      if (index > 0) out.appendByte(Byte.Comma);
      if (isObject) {
        appendQuoted(out, this.content(Major.Text));
        out.appendByte(Byte.Colon);
      }
      this.value(depth);
    }
    out.appendByte(isObject ? Byte.CloseObject : Byte.CloseArray);
    if (!isObject && markAs(ArrayKind.Mixed, out.region, start)) this.hasMarks = true;
  }

  private typedArray(tag: number): void {
    const { kind, itemBytes, read } = TYPED_ARRAYS.find((array) => array.tag === tag) ?? this.fail();
    const { region, start, length } = this.content(Major.Bytes);
    if (length % itemBytes !== 0) this.fail();
    const itemAt = (index: number) => read(region.view, start + index * itemBytes);
    const count = length / itemBytes;
    if (kind !== Integer) {
      const values = Float64Array.from({ length: count }, (_, index) => this.finite(itemAt(index) as number));
      if (appendFloats(this.out, kind, values)) this.hasMarks = true;
      return;
    }
    this.out.appendByte(Byte.OpenArray);
    for (let index = 0; index < count; index++) this.out.appendText(`${index > 0 ? ',' : ''}${itemAt(index)}`);
    this.out.appendByte(Byte.CloseArray);
  }
}

/** Throws RdbError, or a CommandError if what it holds is no JSON. */
export function readCbor(bytes: Slice): JsonText {
  const input = RdbReader.ofBytes(bytes);
  const reader = new CborReader(input);
  reader.value(0);
  if (input.leftBytes > 0) input.fail('bytes follow the value');
  return parseStored(reader.out.toSlice(), reader.hasMarks);
}

function writeHead(out: ByteBuffer, major: Major, argument: Int64): void {
  if (argument < FIRST_WIDE_INFO) return void out.appendByte((major << 5) | Number(argument));
  const power = argument < 2 ** 8 ? 0 : argument < 2 ** 16 ? 1 : argument < 2 ** 32 ? 2 : 3;
  out.appendByte((major << 5) | (FIRST_WIDE_INFO + power));
  const at = out.extend(1 << power);
  if (power === 3) out.region.view.setBigUint64(at, BigInt(argument));
  else out.region.bytes.writeUIntBE(Number(argument), at, 1 << power);
}

function writeText(out: ByteBuffer, text: Slice): void {
  writeHead(out, Major.Text, text.length);
  out.append(text);
}

function writeTypedArray(out: ByteBuffer, array: JsonNode, { tag, kind, itemBytes }: TypedArray): void {
  writeHead(out, Major.Tag, tag);
  writeHead(out, Major.Bytes, array.count * itemBytes);
  for (let element = array.firstChild; element; element = element.nextSibling) {
    const at = out.extend(itemBytes);
    const { view } = out.region;
    if (kind === Integer) writeInt64(view, at, element.integer as Int64);
    else if (kind === ArrayKind.Double) view.setFloat64(at, element.number, true);
    else if (kind === ArrayKind.Single) view.setFloat32(at, element.number, true);
    else view.setUint16(at, shortBitsOf(kind, element.number), true);
  }
}

function writeScalar(out: ByteBuffer, node: JsonNode): void {
  const { type } = node;
  if (type === 'string') return void writeText(out, node.string);
  if (type === 'null') return void writeHead(out, Major.Simple, Simple.Null);
  if (type === 'boolean') return void writeHead(out, Major.Simple, node.isTrue ? Simple.True : Simple.False);
  if (type === 'integer') {
    const value = BigInt(node.integer ?? node.text.toString());
    return void writeHead(out, value < 0 ? Major.Negative : Major.Unsigned, value < 0 ? -1n - value : value);
  }
  out.appendByte((Major.Simple << 5) | Simple.Double);
  const at = out.extend(8);
  out.region.view.setFloat64(at, node.number);
}

export function writeCbor(out: ByteBuffer, node: JsonNode): void {
  if (!node.isContainer) return void writeScalar(out, node);
  const kind = node.isArray && node.kind;
  const typed = TYPED_ARRAYS.find((array) => array.kind === kind);
  if (typed) return void writeTypedArray(out, node, typed);
  writeHead(out, node.isObject ? Major.Map : Major.Array, node.count);
  for (let child = node.firstChild; child; child = child.nextSibling) {
    if (node.isObject) writeText(out, unquoted(child.nameText));
    writeCbor(out, child);
  }
}
