import type { Call } from '../../../core/command/call.ts';
import { type Declaration, Flag, family } from '../../../core/command/command.ts';
import { CommandError, NUMKEYS_NOT_POSITIVE } from '../../../core/command/errors.ts';
import { countedKeys, keyAt, keysFrom } from '../../../core/command/key-specs.ts';
import { Options, parsed } from '../../../core/command/options.ts';
import { DIFFERENCE, INTERSECTION, type Operands, type Operation, UNION, visitCommon } from '../combining.ts';
import { SetValue } from '../set-value.ts';
import { replyWithMembers } from './members.ts';

const TOO_FEW_KEYS = new CommandError("ERR Number of keys can't be greater than number of args");
const NEGATIVE_LIMIT = new CommandError("ERR LIMIT can't be negative");
const SINTERCARD_OPTIONS = new Options({ limit: parsed((args, at) => args.natural(at, NEGATIVE_LIMIT)) });

function readOperands({ db, args }: Call, from: number, to = args.count): Operands {
  return args.range(from, to).map((key) => db.read(key, SetValue));
}

function replyWithResult(call: Call, operation: Operation): void {
  const { db, args, reply } = call;
  const operands = readOperands(call, 1);
  if (operation.canStream(operands)) {
    const end = reply.begin('set');
    let count = 0;
    operation.forEach(operands, (member) => {
      reply.bulk(member);
      count++;
    });
    end(count);
  } else {
    const result = db.draft(args.bytes(1), SetValue);
    operation.store(operands, result);
    replyWithMembers(reply, result);
  }
}

function storeResult(call: Call, operation: Operation): void {
  const { db, args, reply, command } = call;
  const operands = readOperands(call, 2);
  const result = db.draft(args.bytes(1), SetValue);
  operation.store(operands, result);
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
    run: (call) => replyWithResult(call, INTERSECTION),
  },
  {
    ...QUERY,
    name: 'sunion',
    summary: 'Lists the members that are in any of the sets.',
    run: (call) => replyWithResult(call, UNION),
  },
  {
    ...QUERY,
    name: 'sdiff',
    summary: 'Lists the members of the first set that are in none of the others.',
    run: (call) => replyWithResult(call, DIFFERENCE),
  },
  {
    ...STORE,
    name: 'sinterstore',
    summary: 'Stores the members that are in all of the sets.',
    run: (call) => storeResult(call, INTERSECTION),
  },
  {
    ...STORE,
    name: 'sunionstore',
    summary: 'Stores the members that are in any of the sets.',
    run: (call) => storeResult(call, UNION),
  },
  {
    ...STORE,
    name: 'sdiffstore',
    summary: 'Stores the members of the first set that are in none of the others.',
    run: (call) => storeResult(call, DIFFERENCE),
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
