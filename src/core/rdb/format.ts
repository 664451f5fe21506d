/**
 * The RDB format, as Redis and Valkey write it.
 *
 *     file:     "REDIS" + 4 digits, or "VALKEY" + 3 │ item │ … │ End │ CRC-64 of all before it: 8 bytes, or zeros
 *     item:     an opcode with its operands, or:  type │ key │ value
 *     payload:  type │ value │ version: 2 bytes │ CRC-64: 8 bytes                          (DUMP and RESTORE)
 *
 *     length:   00xxxxxx │ 01xxxxxx + 1 byte │ 0x80 + 4 bytes │ 0x81 + 8 bytes             (big-endian)
 *     string:   length │ bytes,  or 0xC0 to 0xC2 + an integer of 1, 2 or 4 bytes,  or 0xC3 │ packed length │ length │ LZF
 *
 * Everything of a fixed width is little-endian, except lengths and stream ids.
 */

/** What Redis 7.2 and later and Valkey all load. */
export const PORTABLE_VERSION = 11;
/** Needed for hash fields that expire. */
export const FIELD_EXPIRY_VERSION = 12;
/** Needed for a stream's idempotent producers. */
const PRODUCER_VERSION = 13;
/** That of Redis 8.8. */
export const NEWEST_REDIS_VERSION = 14;
/** Valkey 9 numbers its versions from here, and gives the types after 21 its own meanings. */
export const VALKEY_VERSION = 80;
export const FIRST_VERSION_WITH_CHECKSUM = 5;

export const SIGNATURE_BYTES = 9;
export const CHECKSUM_BYTES = 8;
export const TIME_BYTES = 8;
export const DOUBLE_BYTES = 8;

export function isKnownVersion(version: number): boolean {
  return version <= NEWEST_REDIS_VERSION || version === VALKEY_VERSION;
}

export enum Lead {
  Length14 = 0x40,
  Length32 = 0x80,
  Length64 = 0x81,
  Int8 = 0xc0,
  Int16 = 0xc1,
  Int32 = 0xc2,
  Lzf = 0xc3,
}

export enum Opcode {
  /** In Redis, a module's data about the next key; in Valkey, a slot migration under way. */
  Extension = 243,
  SlotInfo = 244,
  Function = 245,
  PrereleaseFunction = 246,
  ModuleAux = 247,
  Idle = 248,
  Frequency = 249,
  Aux = 250,
  ResizeDb = 251,
  ExpiryMs = 252,
  ExpirySeconds = 253,
  SelectDb = 254,
  End = 255,
}

export enum RdbType {
  String = 0,
  List = 1,
  Set = 2,
  SortedSetWithTextScores = 3,
  Hash = 4,
  SortedSet = 5,
  PrereleaseModule = 6,
  Module = 7,
  HashZipmap = 9,
  ListZiplist = 10,
  SetIntset = 11,
  SortedSetZiplist = 12,
  HashZiplist = 13,
  ListOfZiplists = 14,
  Stream = 15,
  HashListpack = 16,
  SortedSetListpack = 17,
  ListOfNodes = 18,
  StreamWithCounters = 19,
  SetListpack = 20,
  StreamWithActiveTimes = 21,
  /** Valkey 9 uses the number for its own hash with expiries. */
  PrereleaseHashWithExpiry = 22,
  PrereleaseHashListpackWithExpiry = 23,
  HashWithExpiry = 24,
  HashListpackWithExpiry = 25,
  StreamWithProducers = 26,
  StreamWithReleasedEntries = 27,
  Array = 28,
}

/** The version that a file or a payload needs in order to hold a type. */
export function versionFor(type: RdbType): number {
  if (type <= RdbType.StreamWithActiveTimes) return PORTABLE_VERSION;
  if (type <= RdbType.HashListpackWithExpiry) return FIELD_EXPIRY_VERSION;
  return type === RdbType.StreamWithProducers ? PRODUCER_VERSION : NEWEST_REDIS_VERSION;
}

/** What a node of a list holds. */
export enum NodeKind {
  Element = 1,
  Listpack = 2,
}
