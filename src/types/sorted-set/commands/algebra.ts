/** The commands for unions, intersections and differences. A plain set may be an input, with 1 as every score. */
import type { Slice } from '../../../bytes/slice.ts';
import type { Args } from '../../../core/command/args.ts';
import type { Call } from '../../../core/command/call.ts';
import { type Declaration, Flag } from '../../../core/command/command.ts';
import { CommandError, SYNTAX_ERROR, WRONG_TYPE } from '../../../core/command/errors.ts';
import { countedKeys, keyAt } from '../../../core/command/key-specs.ts';
import { Options, parsed } from '../../../core/command/options.ts';
import { KeyRecord } from '../../../core/keyspace/key-record.ts';
import { formatDouble } from '../../../numbers/double.ts';
import { visitCommon } from '../../set/combining.ts';
import { SetValue } from '../../set/set-value.ts';
import {
  AGGREGATES,
  type Aggregate,
  COUNT,
  DIFFERENCE,
  INTERSECTION,
  type Input,
  type Operation,
  SUM,
  type Term,
  UNION,
} from '../combining.ts';
import { gather } from '../gathering.ts';
import { SortedSetValue } from '../sorted-set-value.ts';
import { replyWithRun } from './run-replies.ts';

const BAD_WEIGHT = new CommandError('ERR weight value is not a float');
const NEGATIVE_LIMIT = new CommandError("ERR LIMIT can't be negative");
const PLAIN_SCORE = 1;

const NO_INPUT: Input = {
  size: 0,
  table: undefined,
  has: () => false,
  scoreOf: () => undefined,
  scoreAt: () => undefined,
  scan: () => 0,
};

function openInput({ db }: Call, key: Slice): Input {
  const found = db.find(key);
  if (found === undefined) return NO_INPUT;
  const record = new KeyRecord(db.store).open(found.ref);
  if (record.type === SortedSetValue.type) return new SortedSetValue(record);
  if (record.type !== SetValue.type) throw WRONG_TYPE;
  const set = new SetValue(record);
  return {
    size: set.size,
    table: set.table,
    has: (member) => set.has(member),
    scoreAt: () => PLAIN_SCORE,
    scoreOf: (member) => (set.has(member) ? PLAIN_SCORE : undefined),
    scan: (cursor, count, visit) => set.scan(cursor, count, (member) => visit(member, PLAIN_SCORE)),
  };
}

function openInputs(call: Call, countAt: number): Input[] {
  const { args, command } = call;
  const count = args.integer(countAt);
  if (count < 1) throw new CommandError(`ERR at least 1 input key is needed for '${command.name}' command`);
  if (countAt + count >= args.count) throw SYNTAX_ERROR;
  const inputs: Input[] = [];
  for (let at = countAt + 1; at <= countAt + count; at++) inputs.push(openInput(call, args.bytes(at)));
  return inputs;
}

function readAggregate(args: Args, at: number): Aggregate {
  const aggregate = AGGREGATES.get(args.word(at));
  if (aggregate === undefined) throw SYNTAX_ERROR;
  return aggregate;
}

interface CombiningOptions {
  weights?: number[];
  aggregate?: Aggregate;
  withscores?: boolean;
}

/** WEIGHTS takes as many values as there are inputs, which no fixed table of options could say. */
function readOptions(
  args: Args,
  from: number,
  inputCount: number,
  isWeighted: boolean,
  isStore: boolean,
): CombiningOptions {
  const options: CombiningOptions = { weights: undefined, aggregate: undefined, withscores: false };
  for (let at = from; at < args.count; at++) {
    if (isWeighted && args.is(at, 'weights') && at + inputCount < args.count) {
      options.weights = [];
      while (options.weights.length < inputCount) options.weights.push(args.double(++at, BAD_WEIGHT));
    } else if (isWeighted && args.is(at, 'aggregate') && at + 1 < args.count) {
      options.aggregate = readAggregate(args, ++at);
    } else if (!isStore && args.is(at, 'withscores')) {
      options.withscores = true;
    } else {
      throw SYNTAX_ERROR;
    }
  }
  return options;
}

interface Request {
  readonly terms: readonly Term[];
  readonly aggregate: Aggregate;
  readonly withScores: boolean;
}

function readRequest(call: Call, operation: Operation, isStore: boolean): Request {
  const countAt = isStore ? 2 : 1;
  const inputs = openInputs(call, countAt);
  const options = readOptions(call.args, countAt + 1 + inputs.length, inputs.length, operation !== DIFFERENCE, isStore);
  const terms: Term[] = [];
  for (const input of inputs) terms.push({ input, weight: options.weights?.[terms.length] ?? 1 });
  return { terms, aggregate: options.aggregate ?? SUM, withScores: options.withscores ?? false };
}

function replyWithResult(call: Call, operation: Operation): void {
  const { db, reply } = call;
  const { terms, aggregate, withScores } = readRequest(call, operation, false);
  gather(db.store, (members) => {
    operation(members, terms, aggregate);
    const ordering = members.sort();
    if (withScores) reply.pairs(members.size);
    else reply.array(members.size);
    ordering.forEachRun((run) => replyWithRun(reply, members.arena, run, withScores));
  });
}

/** The result is a draft for the key in the first argument. */
function draftResult({ db, args }: Call, operation: Operation, { terms, aggregate }: Request): SortedSetValue {
  return SortedSetValue.draft(db, args.bytes(1), (members) => operation(members, terms, aggregate));
}

/** For an aggregate that a replica on Redis 7 or Valkey would not know. */
function propagateResult(call: Call, result: SortedSetValue): void {
  const key = call.args.bytes(1);
  call.propagate(['DEL', key]);
  result.forEach((member, score) => {
    call.propagate(['ZADD', key, formatDouble(score), member]);
  });
}

function operationCommands(name: string, operation: Operation, storeSince: string, what: string): Declaration[] {
  const weighting =
    operation === DIFFERENCE ? '' : ' [WEIGHTS weight [weight ...]] [AGGREGATE <SUM | MIN | MAX | COUNT>]';
  const replying: Declaration = {
    name,
    arity: -3,
    flags: Flag.Readonly,
    keys: [countedKeys(1, 'RO', 'access')],
    since: '6.2.0',
    syntax: `numkeys key [key ...]${weighting} [WITHSCORES]`,
    summary: `Gives ${what}.`,
    run: (call) => replyWithResult(call, operation),
  };
  const storing: Declaration = {
    name: `${name}store`,
    arity: -4,
    flags: Flag.Write | Flag.DenyOom,
    keys: [keyAt(1, 'OW', 'update'), countedKeys(2, 'RO', 'access')],
    since: storeSince,
    syntax: `destination numkeys key [key ...]${weighting}`,
    summary: `Stores ${what}.`,
    run(call) {
      const request = readRequest(call, operation, true);
      const result = draftResult(call, operation, request);
      const { size } = result;
      call.reply.integer(size);
      call.db.install(result, call.command.name);
      if (request.aggregate !== COUNT || !call.isPropagating) return;
      if (size > 0) propagateResult(call, result);
      else call.propagate(['DEL', call.args.bytes(1)]);
    },
  };
  return [replying, storing];
}

const ZINTERCARD_OPTIONS = new Options({ limit: parsed((args, at) => args.natural(at, NEGATIVE_LIMIT)) });

function countIntersection(call: Call): void {
  const inputs = openInputs(call, 1);
  const limit = ZINTERCARD_OPTIONS.read(call.args, 2 + inputs.length).limit || Number.POSITIVE_INFINITY;
  call.reply.integer(visitCommon(inputs, undefined, limit));
}

export const algebraCommands: Declaration[] = [
  ...operationCommands('zunion', UNION, '2.0.0', 'the members that are in any of several sorted sets'),
  ...operationCommands('zinter', INTERSECTION, '2.0.0', 'the members that are in all of several sorted sets'),
  ...operationCommands('zdiff', DIFFERENCE, '6.2.0', 'the members of a sorted set that are in none of the others'),
  {
    name: 'zintercard',
    arity: -3,
    flags: Flag.Readonly,
    keys: [countedKeys(1, 'RO', 'access')],
    since: '7.0.0',
    syntax: 'numkeys key [key ...] [LIMIT limit]',
    summary: 'Counts the members that are in all of several sorted sets.',
    run: countIntersection,
  },
];
