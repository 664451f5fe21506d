/** Strings as rows of integers of any width up to 64 bits. */

import { byteOfBit } from '../../../bytes/bits.ts';
import { Slice } from '../../../bytes/slice.ts';
import type { Args } from '../../../core/command/args.ts';
import type { Call } from '../../../core/command/call.ts';
import { Flag, family } from '../../../core/command/command.ts';
import { CommandError, SYNTAX_ERROR } from '../../../core/command/errors.ts';
import { firstKey } from '../../../core/command/key-specs.ts';
import type { Int64 } from '../../../numbers/int64.ts';
import { addInt64, INT64_MAX } from '../../../numbers/int64.ts';
import type { FieldType } from '../field-types.ts';
import { fieldTypeNamed } from '../field-types.ts';
import { StringValue } from '../string-value.ts';
import { readBitOffset } from './bit-offsets.ts';

const VERBS = ['get', 'set', 'incrby', 'overflow'] as const;
const OVERFLOW_POLICIES = ['wrap', 'sat', 'fail'] as const;
type Verb = (typeof VERBS)[number];

interface Operation {
  readonly verb: Verb;
  readonly type: FieldType;
  readonly position: number;
  readonly operand: Int64;
  readonly overflow: (typeof OVERFLOW_POLICIES)[number];
}

/** A field of 64 bits need not start at a byte. */
const MAX_FIELD_BYTES = 9;
const BAD_TYPE = new CommandError(
  'ERR Invalid bitfield type. Use something like i16 u8. Note that u64 is not supported but i64 is.',
);
const BAD_OVERFLOW = new CommandError('ERR Invalid OVERFLOW type specified');

function operandCountOf(verb: Verb): number {
  if (verb === 'overflow') return 1;
  return verb === 'get' ? 2 : 3;
}

function readOperations(call: Call): Operation[] {
  const { args } = call;
  const operations: Operation[] = [];
  let overflow: Operation['overflow'] = 'wrap';
  for (let at = 2; at < args.count; ) {
    const verb = args.among(at, VERBS);
    if (verb === undefined || at + operandCountOf(verb) >= args.count) throw SYNTAX_ERROR;
    if (verb === 'overflow') {
      const policy = args.among(at + 1, OVERFLOW_POLICIES);
      if (policy === undefined) throw BAD_OVERFLOW;
      overflow = policy;
    } else {
      const type = fieldTypeNamed(args.bytes(at + 1));
      if (type === undefined) throw BAD_TYPE;
      const position = readBitOffset(call, at + 2, type.width);
      operations.push({ verb, type, position, operand: verb === 'get' ? 0 : args.int64(at + 3), overflow });
    }
    at += 1 + operandCountOf(verb);
  }
  return operations;
}

function onlyReads(args: Args): boolean {
  let at = 2;
  while (args.is(at, 'get') || args.is(at, 'overflow')) at += 1 + operandCountOf(args.among(at, VERBS) as Verb);
  return at === args.count;
}

/** Redis's 64-bit arithmetic takes some negative operands of SET for too large rather than too small. */
function seemsTooLarge({ verb, type, operand }: Operation): boolean {
  return verb === 'set' && (!type.isSigned || BigInt(type.max) - BigInt(operand) > INT64_MAX);
}

/** What a write leaves in its field, or undefined if it must fail. */
function nextValue(operation: Operation, current: Int64): Int64 | undefined {
  const { verb, type, operand, overflow } = operation;
  const exact = verb === 'set' ? operand : (addInt64(current, operand) ?? BigInt(current) + BigInt(operand));
  if (exact >= type.min && exact <= type.max) return exact;
  if (overflow === 'fail') return undefined;
  if (overflow === 'wrap') return type.wrap(exact);
  return exact > type.max || seemsTooLarge(operation) ? type.max : type.min;
}

/** Replies to each operation, and returns how many fields changed. */
function apply({ reply }: Call, operations: Operation[], string: StringValue | undefined): number {
  const bytes = string?.bytes ?? new Slice();
  let changeCount = 0;
  reply.array(operations.length);
  for (const operation of operations) {
    const { verb, type, position } = operation;
    const current = type.read(bytes, position);
    const next = verb === 'get' ? current : nextValue(operation, current);
    if (next === undefined) {
      reply.null();
      continue;
    }
    reply.integer(verb === 'set' ? current : next);
    if (next === current || string === undefined) continue;
    const from = byteOfBit(position);
    type.write(string.bytesToChange(from, from + MAX_FIELD_BYTES), position, next);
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
  const value = db.editOrCreate(key, StringValue);
  const grows = value.bytes.length < length;
  value.growTo(length);
  // Growth is a change even when every write fails.
  value.edit.changed('setbit', Math.max(apply(call, operations, value), Number(grows)));
}

export const bitfieldCommands = family({ group: 'bitmap', categories: ['bitmap'] }, [
  {
    name: 'bitfield',
    arity: -2,
    flags: Flag.Write | Flag.DenyOom | Flag.Brief,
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
