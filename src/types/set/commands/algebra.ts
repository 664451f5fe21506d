/** The commands that combine sets. A missing key is an empty set. */
import type { Slice } from '../../../bytes/slice.ts';
import type { Call } from '../../../core/command/call.ts';
import { type Declaration, Flag, family } from '../../../core/command/command.ts';
import { CommandError, NUMKEYS_NOT_POSITIVE } from '../../../core/command/errors.ts';
import { countedKeys, keyAt, keysFrom } from '../../../core/command/key-specs.ts';
import { Options, parsed } from '../../../core/command/options.ts';
import type { VisitMember } from '../set-encodings.ts';
import { SetValue } from '../set-value.ts';
import { replyWithMembers } from './members.ts';

const TOO_FEW_KEYS = new CommandError("ERR Number of keys can't be greater than number of args");
const NEGATIVE_LIMIT = new CommandError("ERR LIMIT can't be negative");
const SINTERCARD_OPTIONS = new Options({ limit: parsed((args, at) => args.natural(at, NEGATIVE_LIMIT)) });
/** How many members an intersection looks at before it checks its limit again. */
const SCAN_STEP = 64;

type Operands = readonly (SetValue | undefined)[];
/** Fills `result`, which is empty. */
type Operation = (operands: Operands, result: SetValue) => void;

function readOperands({ db, args }: Call, from: number, to = args.count): Operands {
  return args.range(from, to).map((key) => db.read(key, SetValue));
}

function present(operands: Operands): SetValue[] {
  return operands.filter((set) => set !== undefined);
}

function isInAll(sets: readonly SetValue[], member: Slice): boolean {
  for (const set of sets) if (!set.has(member)) return false;
  return true;
}

function isInAny(sets: readonly SetValue[], member: Slice): boolean {
  for (const set of sets) if (set.has(member)) return true;
  return false;
}

/** Visits the members that all sets share, up to `limit` of them, and counts them. */
function visitCommon(operands: Operands, visit?: VisitMember, limit = Number.POSITIVE_INFINITY): number {
  if (operands.includes(undefined)) return 0;
  // The smaller a set, the likelier it is to rule a member out.
  const [smallest, ...others] = present(operands).sort((a, b) => a.size - b.size);
  let count = 0;
  const test = (member: Slice): void => {
    if (count === limit || !isInAll(others, member)) return;
    count++;
    visit?.(member);
  };
  let cursor = 0;
  do cursor = smallest.scan(cursor, SCAN_STEP, test);
  while (cursor !== 0 && count < limit);
  return count;
}

const intersect: Operation = (operands, result) => visitCommon(operands, (member) => result.add(member));

const unite: Operation = (operands, result) => {
  for (const set of operands)
    set?.forEach((member) => {
      result.add(member);
    });
};

/** Either looks each member of the first set up in the others, or copies it and strikes theirs out: whichever is less. */
const subtract: Operation = ([first, ...rest], result) => {
  if (first === undefined) return;
  const others = present(rest).sort((a, b) => b.size - a.size);
  const lookUpCost = Math.floor((first.size * (others.length + 1)) / 2);
  if (lookUpCost <= others.reduce((total, { size }) => total + size, first.size)) {
    first.forEach((member) => {
      if (!isInAny(others, member)) result.add(member);
    });
  } else {
    unite([first], result);
    for (const set of others)
      if (!result.isVacant)
        set.forEach((member) => {
          result.delete(member);
        });
  }
};

function replyWithResult(call: Call, operation: Operation): void {
  const { db, args, reply } = call;
  const operands = readOperands(call, 1);
  const result = db.draft(args.bytes(1), SetValue);
  operation(operands, result);
  replyWithMembers(reply, result);
}

function storeResult(call: Call, operation: Operation): void {
  const { db, args, reply, command } = call;
  const operands = readOperands(call, 2);
  const result = db.draft(args.bytes(1), SetValue);
  operation(operands, result);
  reply.integer(result.size);
  db.install(result, command.name);
}

const QUERY = {
  arity: -2,
  flags: Flag.Readonly,
  keys: [keysFrom(1, {}, 'RO', 'access')],
  since: '1.0.0',
  tips: ['nondeterministic_output_order'],
  syntax: 'key [key ...]',
} satisfies Partial<Declaration>;

const STORE = {
  arity: -3,
  flags: Flag.Write | Flag.DenyOom,
  keys: [keyAt(1, 'OW', 'update'), keysFrom(2, {}, 'RO', 'access')],
  since: '1.0.0',
  syntax: 'destination key [key ...]',
} satisfies Partial<Declaration>;

export const setAlgebraCommands = family({ group: 'set', categories: ['set'] }, [
  {
    ...QUERY,
    name: 'sinter',
    summary: 'Lists the members that are in all of the sets.',
    run(call) {
      const { reply } = call;
      const operands = readOperands(call, 1);
      const end = reply.begin('set');
      end(visitCommon(operands, (member) => reply.bulk(member)));
    },
  },
  {
    ...QUERY,
    name: 'sunion',
    summary: 'Lists the members that are in any of the sets.',
    run: (call) => replyWithResult(call, unite),
  },
  {
    ...QUERY,
    name: 'sdiff',
    summary: 'Lists the members of the first set that are in none of the others.',
    run: (call) => replyWithResult(call, subtract),
  },
  {
    ...STORE,
    name: 'sinterstore',
    summary: 'Stores the members that are in all of the sets.',
    run: (call) => storeResult(call, intersect),
  },
  {
    ...STORE,
    name: 'sunionstore',
    summary: 'Stores the members that are in any of the sets.',
    run: (call) => storeResult(call, unite),
  },
  {
    ...STORE,
    name: 'sdiffstore',
    summary: 'Stores the members of the first set that are in none of the others.',
    run: (call) => storeResult(call, subtract),
  },
  {
    name: 'sintercard',
    arity: -3,
    flags: Flag.Readonly,
    keys: [countedKeys(1, 'RO', 'access')],
    since: '7.0.0',
    syntax: 'numkeys key [key ...] [LIMIT limit]',
    summary: 'Counts the members that are in all of the sets, up to a limit.',
    run(call) {
      const { args, reply } = call;
      const keyCount = args.natural(1, NUMKEYS_NOT_POSITIVE);
      if (keyCount === 0) throw NUMKEYS_NOT_POSITIVE;
      const keysEnd = 2 + keyCount;
      if (keysEnd > args.count) throw TOO_FEW_KEYS;
      const { limit } = SINTERCARD_OPTIONS.read(args, keysEnd);
      reply.integer(visitCommon(readOperands(call, 2, keysEnd), undefined, limit || undefined));
    },
  },
]);
