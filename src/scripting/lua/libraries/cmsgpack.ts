/** MessagePack as Redis's scripts know it: the format of 2013, with no binary or extension types. */
import { type Arguments, checkRoom, longAt, stringAt } from '../arguments.ts';
import { argumentError, libraryError } from '../errors.ts';
import { spend, TextBuilder } from '../meter.ts';
import { truncate } from '../number-text.ts';
import { Table } from '../table.ts';
import type { Value } from '../values.ts';
import { decodeFloat, decodeInteger, Endian, encodeFloat, encodeInteger } from './binary.ts';
import type { Library } from './library.ts';

/** The first byte of a value. Where a type has several sizes, the tags for each doubling follow the one named. */
enum Tag {
  TinyMap = 0x80,
  TinyArray = 0x90,
  TinyString = 0xa0,
  Nil = 0xc0,
  False = 0xc2,
  True = 0xc3,
  Float32 = 0xca,
  Float64 = 0xcb,
  Uint8 = 0xcc,
  Uint64 = 0xcf,
  Int8 = 0xd0,
  Extension = 0xd4,
  String8 = 0xd9,
  Array16 = 0xdc,
  Map16 = 0xde,
  TinyNegative = 0xe0,
}

const TINY_COUNT_LIMIT = 16;
const TINY_STRING_LIMIT = 32;
/** A table that is nested deeper is packed as nil, which also ends cycles. */
const MAX_PACKED_DEPTH = 16;
const MAX_UNPACKED_DEPTH = 4000;

const byte = String.fromCharCode;

function fitsIn(sizeBytes: number, value: number): boolean {
  const range = sizeBytes === 4 ? 2 ** 32 : 1 << (sizeBytes * 8);
  return sizeBytes === 8 || (value < 0 ? value >= -range / 2 : value < range);
}

/** A tag and a number, in the least size from `leastBytes` up that holds it. */
function sized(firstTag: Tag, leastBytes: number, value: number): string {
  let doublings = 0;
  while (!fitsIn(leastBytes << doublings, value)) doublings++;
  return byte(firstTag + doublings) + encodeInteger(value, leastBytes << doublings, Endian.Big);
}

function packNumber(value: number): string {
  if (truncate(value) === value) {
    if (value >= Tag.TinyNegative - 0x100 && value < Tag.TinyMap) return byte(value & 0xff);
    return sized(value < 0 ? Tag.Int8 : Tag.Uint8, 1, value);
  }
  if (Math.fround(value) === value) return byte(Tag.Float32) + encodeFloat(value, 4, Endian.Big);
  return byte(Tag.Float64) + encodeFloat(value, 8, Endian.Big);
}

function packTable(table: Table, output: TextBuilder, depth: number): void {
  const count = table.count();
  if (count === table.countFromOne()) {
    output.add(count < TINY_COUNT_LIMIT ? byte(Tag.TinyArray + count) : sized(Tag.Array16, 2, count));
    for (let key = 1; key <= count; key++) packValue(table.get(key), output, depth);
  } else {
    output.add(count < TINY_COUNT_LIMIT ? byte(Tag.TinyMap + count) : sized(Tag.Map16, 2, count));
    table.walk((key, value) => {
      packValue(key, output, depth);
      packValue(value, output, depth);
    });
  }
}

function packValue(value: Value, output: TextBuilder, depth: number): void {
  if (typeof value === 'string') {
    output.add(
      value.length < TINY_STRING_LIMIT ? byte(Tag.TinyString + value.length) : sized(Tag.String8, 1, value.length),
    );
    output.add(value);
  } else if (typeof value === 'number') output.add(packNumber(value));
  else if (typeof value === 'boolean') output.add(byte(value ? Tag.True : Tag.False));
  else if (value instanceof Table && depth < MAX_PACKED_DEPTH) packTable(value, output, depth + 1);
  else output.add(byte(Tag.Nil));
}

function pack(...args: Arguments): string {
  if (args.length === 0) throw argumentError(0, 'MessagePack pack needs input.');
  const output = new TextBuilder();
  for (const value of args) packValue(value, output, 0);
  return output.finish();
}

class Unpacker {
  constructor(
    private readonly data: string,
    public at: number,
  ) {}

  value(depth = 0): Value {
    spend(1);
    const tag = this.data.charCodeAt(this.skip(1));
    if (tag < Tag.TinyMap) return tag;
    if (tag < Tag.TinyArray) return this.map(tag - Tag.TinyMap, depth + 1);
    if (tag < Tag.TinyString) return this.array(tag - Tag.TinyArray, depth + 1);
    if (tag < Tag.Nil) return this.string(tag - Tag.TinyString);
    if (tag >= Tag.TinyNegative) return tag - 0x100;
    if (tag >= Tag.Map16) return this.map(this.integer(2 << (tag - Tag.Map16)), depth + 1);
    if (tag >= Tag.Array16) return this.array(this.integer(2 << (tag - Tag.Array16)), depth + 1);
    if (tag >= Tag.String8) return this.string(this.integer(1 << (tag - Tag.String8)));
    if (tag >= Tag.Int8 && tag < Tag.Extension) return this.integer(1 << (tag - Tag.Int8), true);
    // Redis reads the widest unsigned integer as signed.
    if (tag >= Tag.Uint8 && tag < Tag.Int8) return this.integer(1 << (tag - Tag.Uint8), tag === Tag.Uint64);
    if (tag === Tag.Float32 || tag === Tag.Float64) return this.float(4 << (tag - Tag.Float32));
    if (tag === Tag.False || tag === Tag.True) return tag === Tag.True;
    if (tag === Tag.Nil) return undefined;
    throw libraryError('Bad data format in input.');
  }

  /** Returns where the bytes start. */
  private skip(sizeBytes: number): number {
    if (this.at + sizeBytes > this.data.length) throw libraryError('Missing bytes in input.');
    this.at += sizeBytes;
    return this.at - sizeBytes;
  }

  private integer(sizeBytes: number, isSigned = false): number {
    return decodeInteger(this.data, this.skip(sizeBytes), sizeBytes, Endian.Big, isSigned);
  }

  private float(sizeBytes: number): number {
    return decodeFloat(this.data, this.skip(sizeBytes), sizeBytes, Endian.Big);
  }

  private string(length: number): string {
    return this.data.slice(this.skip(length), this.at);
  }

  private table(depth: number): Table {
    if (depth > MAX_UNPACKED_DEPTH) throw libraryError('stack overflow (in function mp_decode_to_lua_array)');
    return new Table();
  }

  private array(length: number, depth: number): Table {
    const table = this.table(depth);
    for (let key = 1; key <= length; key++) table.set(key, this.value(depth));
    return table;
  }

  private map(count: number, depth: number): Table {
    const table = this.table(depth);
    for (let done = 0; done < count; done++) table.set(this.value(depth), this.value(depth));
    return table;
  }
}

/** Unless it is to unpack everything, the first result is the offset to go on from, or -1 at the end. */
function unpack(args: Arguments, limit: number, offset: number): Value[] {
  const data = stringAt(args, 1);
  if (offset < 0 || limit < 0) {
    throw libraryError(`Invalid request to unpack with offset of ${offset | 0} and limit of ${data.length}.`);
  }
  if (offset > data.length) throw libraryError(`Start offset ${offset | 0} greater than input length ${data.length}.`);
  const wantsAll = limit === 0 && offset === 0;
  const unpacker = new Unpacker(data, offset);
  const values: Value[] = [];
  while (unpacker.at < data.length && (wantsAll || values.length < limit)) {
    checkRoom(values.length + 2, 'too many return values at once; use unpack_one or unpack_limit instead.');
    values.push(unpacker.value());
  }
  return wantsAll ? values : [unpacker.at === data.length ? -1 : unpacker.at, ...values];
}

export const cmsgpackLibrary: Library = {
  _NAME: 'cmsgpack',
  _VERSION: 'lua-cmsgpack 0.4.0',
  pack,
  unpack: (...args) => unpack(args, 0, 0),
  unpack_one: (...args) => unpack(args, 1, longAt(args, 2, 0)),
  unpack_limit: (...args) => unpack(args, longAt(args, 2), longAt(args, 3, 0)),
};
