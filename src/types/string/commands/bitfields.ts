/** Strings as rows of integers of any width up to 64 bits. */

import { byteOfBit, readBits, writeBits } from '../../../bytes/bits.ts';
import { Slice } from '../../../bytes/slice.ts';
import type { Args } from '../../../core/command/args.ts';
import type { Call } from '../../../core/command/call.ts';
import { Flag, family } from '../../../core/command/command.ts';
import { CommandError, SYNTAX_ERROR } from '../../../core/command/errors.ts';
import { firstKey } from '../../../core/command/key-specs.ts';
import { INT64_MAX, narrow } from '../../../numbers/int64.ts';
import { StringValue } from '../string-value.ts';
import { stringOf } from '../whole-strings.ts';
import { readBitOffset } from './bit-offsets.ts';
import { editString } from './editing.ts';

interface FieldType {
  readonly width: number;
  readonly min: bigint;
  readonly max: bigint;
  wrap(width: number, value: bigint): bigint;
}

interface Operation {
  readonly verb: string;
  readonly type: FieldType;
  readonly position: number;
  readonly operand: bigint;
  readonly overflow: string;
}

/** A field of 64 bits need not start at a byte. */
const MAX_FIELD_BYTES = 9;
const OPERAND_COUNTS = new Map(Object.entries({ get: 2, set: 3, incrby: 3, overflow: 1 }));
const OVERFLOW_POLICIES = ['wrap', 'sat', 'fail'];
const BAD_TYPE = new CommandError(
  'ERR Invalid bitfield type. Use something like i16 u8. Note that u64 is not supported but i64 is.',
);

const FIELD_TYPES = new Map<string, FieldType>();
for (let width = 1; width <= 64; width++) {
  const half = 1n << BigInt(width - 1);
  FIELD_TYPES.set(`i${width}`, { width, min: -half, max: half - 1n, wrap: BigInt.asIntN });
  if (width < 64) FIELD_TYPES.set(`u${width}`, { width, min: 0n, max: 2n * half - 1n, wrap: BigInt.asUintN });
}

function readOperations(call: Call): Operation[] {
  const { args } = call;
  const operations: Operation[] = [];
  let overflow = 'wrap';
  for (let at = 2; at < args.count; ) {
    const verb = args.word(at);
    const operandCount = OPERAND_COUNTS.get(verb);
    if (operandCount === undefined || at + operandCount >= args.count) throw SYNTAX_ERROR;
    if (verb === 'overflow') {
      overflow = args.word(at + 1);
      if (!OVERFLOW_POLICIES.includes(overflow)) throw new CommandError('ERR Invalid OVERFLOW type specified');
    } else {
      const type = FIELD_TYPES.get(args.text(at + 1));
      if (type === undefined) throw BAD_TYPE;
      const position = readBitOffset(call, at + 2, type.width);
      operations.push({ verb, type, position, operand: verb === 'get' ? 0n : BigInt(args.int64(at + 3)), overflow });
    }
    at += 1 + operandCount;
  }
  return operations;
}

function onlyReads(args: Args): boolean {
  let at = 2;
  while (args.is(at, 'get') || args.is(at, 'overflow')) at += 1 + (OPERAND_COUNTS.get(args.word(at)) ?? 0);
  return at === args.count;
}

/** Redis's 64-bit arithmetic takes some negative operands of SET for too large rather than too small. */
function seemsTooLarge({ verb, type, operand }: Operation): boolean {
  return verb === 'set' && (type.min === 0n || type.max - operand > INT64_MAX);
}

/** What a write leaves in its field, or undefined if it must fail. */
function nextValue(operation: Operation, current: bigint): bigint | undefined {
  const { verb, type, operand, overflow } = operation;
  const exact = verb === 'set' ? operand : current + operand;
  if (exact >= type.min && exact <= type.max) return exact;
  if (overflow === 'fail') return undefined;
  if (overflow === 'wrap') return type.wrap(type.width, exact);
  return exact > type.max || seemsTooLarge(operation) ? type.max : type.min;
}

/** Replies to each operation, and returns how many fields changed. */
function apply({ reply }: Call, operations: Operation[], string: StringValue | undefined): number {
  const bytes = string?.bytes ?? new Slice();
  let changeCount = 0;
  reply.array(operations.length);
  for (const operation of operations) {
    const { verb, type, position } = operation;
    const current = type.wrap(type.width, readBits(bytes, position, type.width));
    const next = verb === 'get' ? current : nextValue(operation, current);
    if (next === undefined) {
      reply.null();
      continue;
    }
    reply.integer(narrow(verb === 'set' ? current : next));
    if (next === current || string === undefined) continue;
    const from = byteOfBit(position);
    writeBits(string.bytesToChange(from, from + MAX_FIELD_BYTES), position, type.width, next);
    changeCount++;
  }
  return changeCount;
}

function bitfield(call: Call): void {
  const { db, args, command } = call;
  const key = args.bytes(1);
  const operations = readOperations(call);
  const length = operations.reduce(
    (most, { verb, position, type }) =>
      verb === 'get' ? most : Math.max(most, byteOfBit(position + type.width - 1) + 1),
    0,
  );
  if (length === 0) {
    apply(call, operations, db.read(key, StringValue));
    return;
  }
  if (command.flags & Flag.Readonly) throw new CommandError('ERR BITFIELD_RO only supports the GET subcommand');
  const grows = (stringOf(db.lookUp(key, true))?.length ?? 0) < length;
  const value = editString(db, key, length);
  // Growth is a change even when every write fails.
  value.edit.changed('setbit', Math.max(apply(call, operations, value), Number(grows)));
}

export const bitfieldCommands = family({ group: 'bitmap', categories: ['bitmap'] }, [
  {
    name: 'bitfield',
    arity: -2,
    flags: Flag.Write | Flag.DenyOom,
    keys: firstKey('RW', 'access', 'update', 'variable_flags'),
    since: '3.2.0',
    syntax:
      'key [GET encoding offset | [OVERFLOW <WRAP | SAT | FAIL>] <SET encoding offset value | INCRBY encoding offset increment> ...]',
    summary: 'Reads, sets and increments integers of any width at any bit offset in a string.',
    findKeys: (args) => [{ index: 1, flags: onlyReads(args) ? ['RO', 'access'] : ['RW', 'access', 'update'] }],
    run: bitfield,
  },
  {
    name: 'bitfield_ro',
    arity: -2,
    flags: Flag.Readonly | Flag.Fast,
    keys: firstKey('RO', 'access'),
    since: '6.0.0',
    syntax: 'key [GET encoding offset ...]',
    summary: 'Reads integers of any width at any bit offset in a string.',
    run: bitfield,
  },
]);
