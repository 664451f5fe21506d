/** Acting on a string only if it is, or is not, what the client last saw. */

import type { Slice } from '../../../bytes/slice.ts';
import { xxh3 } from '../../../bytes/xxh3.ts';
import type { Call } from '../../../core/command/call.ts';
import { Flag, family } from '../../../core/command/command.ts';
import { CommandError, wrongArgumentCount } from '../../../core/command/errors.ts';
import { firstKey } from '../../../core/command/key-specs.ts';
import { type Found, Options, parsed } from '../../../core/command/options.ts';
import { StringValue } from '../string-value.ts';
import { readString, stringOf } from '../whole-strings.ts';

export interface Comparison {
  readonly operand: Slice;
  /** The operand's index among the arguments. */
  readonly at: number;
  readonly isDigest: boolean;
  readonly wantsMatch: boolean;
}

const DIGEST_LENGTH = 16;

function comparison(traits: Pick<Comparison, 'isDigest' | 'wantsMatch'>) {
  return parsed<Comparison>((args, at) => ({ operand: args.bytes(at), at, ...traits }), { groups: ['comparison'] });
}

export const COMPARISON_OPTIONS = {
  ifeq: comparison({ isDigest: false, wantsMatch: true }),
  ifne: comparison({ isDigest: false, wantsMatch: false }),
  ifdeq: comparison({ isDigest: true, wantsMatch: true }),
  ifdne: comparison({ isDigest: true, wantsMatch: false }),
};

const DELEX_OPTIONS = new Options(COMPARISON_OPTIONS, {
  unknown: () => new CommandError('ERR Invalid condition. Use IFEQ, IFNE, IFDEQ, or IFDNE'),
});

export function comparisonAmong(options: Found<typeof COMPARISON_OPTIONS>): Comparison | undefined {
  return options.ifeq ?? options.ifne ?? options.ifdeq ?? options.ifdne;
}

function digestOf(value: Slice): string {
  return xxh3(value).toString(16).padStart(DIGEST_LENGTH, '0');
}

/** A missing value matches nothing. */
export function holdsFor({ operand, isDigest, wantsMatch }: Comparison, value: Slice | undefined): boolean {
  if (value === undefined) return !wantsMatch;
  if (!isDigest) return value.equals(operand) === wantsMatch;
  if (operand.length !== DIGEST_LENGTH) {
    throw new CommandError(`ERR must be exactly ${DIGEST_LENGTH} hexadecimal characters`);
  }
  return operand.is(digestOf(value)) === wantsMatch;
}

function meetsDeleteCondition({ db, args, command }: Call): boolean {
  if (args.count !== 4) throw wrongArgumentCount(command.name);
  const record = db.find(args.bytes(1));
  if (record === undefined) return false;
  if (record.type !== StringValue.type) {
    throw new CommandError('ERR Key should be of string type if conditions are specified');
  }
  return holdsFor(comparisonAmong(DELEX_OPTIONS.read(args, 2)) as Comparison, stringOf(record));
}

function deleteIf(call: Call, isAllowed: boolean): void {
  const key = call.args.bytes(1);
  const isDeleted = isAllowed && call.db.delete(key);
  if (isDeleted) call.propagate(['DEL', key]);
  call.reply.integer(Number(isDeleted));
}

export const stringComparingCommands = family({ group: 'string', categories: ['string'] }, [
  {
    name: 'digest',
    arity: 2,
    flags: Flag.Readonly | Flag.Fast,
    keys: firstKey('RO', 'access'),
    since: '8.4.0',
    syntax: 'key',
    summary: "Gives a 64-bit XXH3 hash of a key's string, in hexadecimal, for IFDEQ and IFDNE.",
    run({ db, args, reply }) {
      const value = readString(db, args.bytes(1));
      if (value === undefined) reply.null();
      else reply.text(digestOf(value));
    },
  },
  {
    name: 'delex',
    arity: -2,
    flags: Flag.Write | Flag.Fast,
    keys: firstKey('RW', 'delete', 'variable_flags'),
    since: '8.4.0',
    syntax: 'key [IFEQ ifeq-value | IFNE ifne-value | IFDEQ ifdeq-digest | IFDNE ifdne-digest]',
    summary: 'Deletes a key if its string, or the digest of that, meets a condition.',
    findKeys(args) {
      const compares = Object.keys(COMPARISON_OPTIONS).some((name) => args.is(2, name));
      return [{ index: 1, flags: [compares ? 'RW' : 'RM', 'delete'] }];
    },
    run: (call) => deleteIf(call, call.args.count === 2 || meetsDeleteCondition(call)),
  },
  {
    name: 'delifeq',
    arity: 3,
    flags: Flag.Write | Flag.Fast,
    keys: firstKey('RM', 'delete'),
    since: '9.0.0',
    syntax: 'key value',
    summary: 'Deletes a key if it holds this string. It comes from Valkey.',
    run(call) {
      const { db, args } = call;
      deleteIf(call, stringOf(db.findForWrite(args.bytes(1)))?.equals(args.bytes(2)) ?? false);
    },
  },
]);
