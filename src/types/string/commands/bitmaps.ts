import { byteOfBit, countBits, findBit, flipBit, getBit } from '../../../bytes/bits.ts';
import { BIT_OPERATIONS, type BitOperation, combineBits } from '../../../bytes/bitwise.ts';
import { Slice } from '../../../bytes/slice.ts';
import type { Args } from '../../../core/command/args.ts';
import type { Call } from '../../../core/command/call.ts';
import { Flag, family } from '../../../core/command/command.ts';
import { CommandError, SYNTAX_ERROR } from '../../../core/command/errors.ts';
import { firstKey, keyAt, keysFrom } from '../../../core/command/key-specs.ts';
import type { Database } from '../../../core/keyspace/database.ts';
import { StringValue } from '../string-value.ts';
import { readString, stringOf } from '../whole-strings.ts';
import { readBitOffset } from './bit-offsets.ts';
import { clampRange, editString } from './editing.ts';

const NOT_A_BIT = new CommandError('ERR bit is not an integer or out of range');
const FIRST_SOURCE_AT = 3;
const NEEDING_TWO_SOURCES = ['diff', 'diff1', 'andor'];
/** A replica that runs Redis 7 would not know these. */
const NEWER_OPERATORS = [...NEEDING_TWO_SOURCES, 'one'];

/** How many bits the indexes of a range count in. */
function readUnitBits(args: Args, at: number): number {
  if (at >= args.count || args.is(at, 'byte')) return 8;
  if (args.is(at, 'bit')) return 1;
  throw SYNTAX_ERROR;
}

function bitRange(value: Slice, start: number, end: number, unitBits: number): [from: number, to: number] {
  const [from, to] = clampRange(start, end, (value.length * 8) / unitBits);
  return [from * unitBits, to * unitBits];
}

function setBit(call: Call): void {
  const { db, args, reply } = call;
  const key = args.bytes(1);
  const position = readBitOffset(call, 2);
  const bit = args.integerBetween(3, 0, 1, NOT_A_BIT);
  const length = byteOfBit(position) + 1;
  const old = stringOf(db.findForWrite(key));
  const oldBit = old !== undefined ? getBit(old, position) : 0;
  if (old === undefined || old.length < length || oldBit !== bit) {
    const value = editString(db, key, length);
    if (oldBit !== bit) flipBit(value.bytesToChange(length - 1, length), position);
    value.edit.changed('setbit');
  }
  reply.integer(oldBit);
}

function countInRange({ db, args }: Call): number {
  if (args.count === 3 || args.count > 5) throw SYNTAX_ERROR;
  const [start, end] = args.count > 2 ? [args.int64(2), args.int64(3)] : [0, -1];
  const unitBits = readUnitBits(args, 4);
  const value = readString(db, args.bytes(1));
  if (value === undefined || (start < 0 && start > end)) return 0;
  return countBits(value, ...bitRange(value, Number(start), Number(end), unitBits));
}

function findInRange({ db, args }: Call): number {
  const bit = args.integer(2);
  if (bit !== 0 && bit !== 1) throw new CommandError('ERR The bit argument must be 1 or 0.');
  if (args.count > 6) throw SYNTAX_ERROR;
  const start = args.count > 3 ? args.integer(3) : 0;
  const unitBits = readUnitBits(args, 5);
  const end = args.count > 4 ? args.integer(4) : undefined;
  const value = readString(db, args.bytes(1));
  if (value === undefined) return bit === 1 ? -1 : 0;
  const [from, to] = bitRange(value, start, end ?? -1, unitBits);
  const position = findBit(value, bit, from, to);
  // With no end given, the string counts as followed by zeros.
  return position < 0 && bit === 0 && end === undefined && from < to ? to : position;
}

function readOperation(name: string, sourceCount: number): BitOperation {
  const operation = BIT_OPERATIONS.get(name);
  if (operation === undefined) throw SYNTAX_ERROR;
  if (name === 'not' && sourceCount > 1) {
    throw new CommandError('ERR BITOP NOT must be called with a single source key.');
  }
  if (sourceCount < 2 && NEEDING_TWO_SOURCES.includes(name)) {
    throw new CommandError(`ERR BITOP ${name.toUpperCase()} must be called with at least two source keys.`);
  }
  return operation;
}

function readSource(db: Database, key: Slice): Slice {
  return readString(db, key)?.sub(0) ?? new Slice();
}

/** Returns the key's new value. If that would be empty, it changes nothing. */
function storeCombined(
  db: Database,
  key: Slice,
  operation: BitOperation,
  sources: readonly Slice[],
): Slice | undefined {
  const length = sources.reduce((longest, source) => Math.max(longest, source.length), 0);
  if (length === 0) return undefined;
  const result = db.draft(key, StringValue);
  const bytes = result.resize(length, 0);
  combineBits(operation, sources, bytes);
  db.install(result, 'set');
  return bytes;
}

function combine(call: Call): void {
  const { db, args } = call;
  const name = args.word(1);
  const key = args.bytes(2);
  const operation = readOperation(name, args.count - FIRST_SOURCE_AT);
  const sources: Slice[] = [];
  for (let at = FIRST_SOURCE_AT; at < args.count; at++) sources.push(readSource(db, args.bytes(at)));
  const outcome = storeCombined(db, key, operation, sources);
  const hasChanged = outcome !== undefined || db.delete(key);
  if (hasChanged && NEWER_OPERATORS.includes(name))
    call.propagate(outcome !== undefined ? ['SET', key, outcome] : ['DEL', key]);
  call.reply.integer(outcome?.length ?? 0);
}

export const bitmapCommands = family({ group: 'bitmap', categories: ['bitmap'] }, [
  {
    name: 'setbit',
    arity: 4,
    flags: Flag.Write | Flag.DenyOom | Flag.Brief,
    keys: firstKey('RW', 'access', 'update'),
    since: '2.2.0',
    syntax: 'key offset value',
    summary: 'Sets or clears one bit of a string, and gives what it was.',
    run: setBit,
  },
  {
    name: 'getbit',
    arity: 3,
    flags: Flag.Readonly | Flag.Fast,
    keys: firstKey('RO', 'access'),
    since: '2.2.0',
    syntax: 'key offset',
    summary: 'Gives one bit of a string.',
    run(call) {
      const position = readBitOffset(call, 2);
      const value = readString(call.db, call.args.bytes(1));
      call.reply.integer(value !== undefined ? getBit(value, position) : 0);
    },
  },
  {
    name: 'bitcount',
    arity: -2,
    flags: Flag.Readonly,
    keys: firstKey('RO', 'access'),
    since: '2.6.0',
    syntax: 'key [start end [BYTE | BIT]]',
    summary: 'Counts the bits that are set in a string, or in a range of it.',
    run: (call) => call.reply.integer(countInRange(call)),
  },
  {
    name: 'bitpos',
    arity: -3,
    flags: Flag.Readonly,
    keys: firstKey('RO', 'access'),
    since: '2.8.7',
    syntax: 'key bit [start [end [BYTE | BIT]]]',
    summary: 'Gives the position of the first 0 or 1 in a string, or in a range of it.',
    run: (call) => call.reply.integer(findInRange(call)),
  },
  {
    name: 'bitop',
    arity: -4,
    flags: Flag.Write | Flag.DenyOom,
    keys: [keyAt(2, 'OW', 'update'), keysFrom(3, {}, 'RO', 'access')],
    since: '2.6.0',
    syntax: '<AND | OR | XOR | NOT | DIFF | DIFF1 | ANDOR | ONE> destkey key [key ...]',
    summary: 'Combines strings bit by bit and stores the outcome.',
    run: combine,
  },
]);
