/**
 * The frame that Redis gives the value of a module's type.
 *
 *     value:  id: a length │ (kind of item: a length │ item) … │ End
 *     id:     nine characters of the type's name, 6 bits each │ the version of its encoding: 10 bits
 */
import { Slice } from '../../bytes/slice.ts';
import type { Int64 } from '../../numbers/int64.ts';
import { DOUBLE_BYTES } from './format.ts';
import type { RdbReader } from './reader.ts';
import type { RdbOutput } from './writer.ts';

const NAME_ALPHABET = 'ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_';
const NAME_LENGTH = 9;
const CHARACTER_BITS = 6n;
const VERSION_BITS = 10n;
const FLOAT_BYTES = 4;

enum Item {
  End,
  Signed,
  Unsigned,
  Float,
  Double,
  String,
}

export interface ModuleId {
  readonly name: string;
  readonly version: number;
}

export function readModuleId(reader: RdbReader): ModuleId {
  let bits = BigInt.asUintN(64, BigInt(reader.integer()));
  const version = Number(BigInt.asUintN(Number(VERSION_BITS), bits));
  let name = '';
  for (bits >>= VERSION_BITS; name.length < NAME_LENGTH; bits >>= CHARACTER_BITS) {
    name = NAME_ALPHABET[Number(bits % BigInt(NAME_ALPHABET.length))] + name;
  }
  return { name, version };
}

/** Passes all that follows the id. */
export function skipModuleItems(reader: RdbReader): void {
  const text = new Slice();
  for (let item = reader.length(); item !== Item.End; item = reader.length()) {
    if (item === Item.String) reader.skimString(0, text);
    else if (item === Item.Float) reader.skip(FLOAT_BYTES);
    else if (item === Item.Double) reader.skip(DOUBLE_BYTES);
    else reader.integer();
  }
}

/** Writes the id, and then items until `end`. */
export class ModuleWriter {
  constructor(
    private readonly out: RdbOutput,
    { name, version }: ModuleId,
  ) {
    let bits = 0n;
    for (const character of name) bits = (bits << CHARACTER_BITS) | BigInt(NAME_ALPHABET.indexOf(character));
    out.length((bits << VERSION_BITS) | BigInt(version));
  }

  /** Signed or not: Redis writes both alike. */
  integer(value: Int64): void {
    this.out.length(Item.Unsigned);
    this.out.length(value);
  }

  float(value: number): void {
    const bytes = Slice.allocate(FLOAT_BYTES);
    bytes.region.view.setFloat32(bytes.start, value, true);
    this.out.length(Item.Float);
    this.out.raw(bytes);
  }

  double(value: number): void {
    this.out.length(Item.Double);
    this.out.double(value);
  }

  string(bytes: Slice): void {
    this.out.length(Item.String);
    this.out.string(bytes);
  }

  /** Begins a string that the caller writes with `Pieces.stringPiece`. */
  beginStringInPieces(): void {
    this.out.length(Item.String);
  }

  /** Begins a string whose bytes the caller writes raw. */
  protected beginString(length: number): void {
    this.out.length(Item.String);
    this.out.length(length);
  }

  end(): void {
    this.out.length(Item.End);
  }
}

/** Reads the items that follow the id. One of another kind than was asked for is damage. */
export class ModuleReader {
  constructor(readonly reader: RdbReader) {}

  /** Taken as signed. */
  integer(): Int64 {
    return this.expect(Item.Unsigned).integer();
  }

  float(): number {
    const { region, start } = this.expect(Item.Float).raw(FLOAT_BYTES);
    return region.view.getFloat32(start, true);
  }

  double(): number {
    return this.expect(Item.Double).double();
  }

  string(): Slice {
    return this.expect(Item.String).string();
  }

  end(): void {
    this.expect(Item.End);
  }

  private expect(item: Item): RdbReader {
    const { reader } = this;
    return reader.length() === item ? reader : reader.fail("a module's value has an item of the wrong kind");
  }
}
