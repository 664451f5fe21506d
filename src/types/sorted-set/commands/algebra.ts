/** Unions, intersections and differences. A plain set may be an input, with 1 as every score. */
import type { Slice } from '../../../bytes/slice.ts';
import type { Args } from '../../../core/command/args.ts';
import type { Call } from '../../../core/command/call.ts';
import { type Declaration, Flag } from '../../../core/command/command.ts';
import { CommandError, SYNTAX_ERROR, WRONG_TYPE } from '../../../core/command/errors.ts';
import { countedKeys, keyAt } from '../../../core/command/key-specs.ts';
import { Options, parsed } from '../../../core/command/options.ts';
import { KeyRecord } from '../../../core/keyspace/key-record.ts';
import { fillOrRelease } from '../../../core/structures/large-value.ts';
import { formatDouble } from '../../../numbers/double.ts';
import { SetValue } from '../../set/set-value.ts';
import type { Visit } from '../members.ts';
import { ScoreTable } from '../score-table.ts';
import { SortedSetValue } from '../sorted-set-value.ts';
import { replyWithSpan } from './ranges.ts';

const BAD_WEIGHT = new CommandError('ERR weight value is not a float');
const NEGATIVE_LIMIT = new CommandError("ERR LIMIT can't be negative");
const PLAIN_SCORE = 1;
/** ZINTERCARD looks at its limit after this many members. */
const BATCH_SIZE = 512;

type Input = Pick<SortedSetValue, 'size' | 'has' | 'scoreOf' | 'scan'>;

const NO_INPUT: Input = { size: 0, has: () => false, scoreOf: () => undefined, scan: () => 0 };

function openInput({ db }: Call, key: Slice): Input {
  const found = db.find(key);
  if (found === undefined) return NO_INPUT;
  const record = new KeyRecord(db.store).open(found.ref);
  if (record.type === SortedSetValue.type) return new SortedSetValue(record);
  if (record.type !== SetValue.type) throw WRONG_TYPE;
  const set = new SetValue(record);
  return {
    size: set.size,
    has: (member) => set.has(member),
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

function visitAll(input: Input, visit: Visit): void {
  input.scan(0, Number.POSITIVE_INFINITY, visit);
}

/** Opposite infinities, and an infinity times zero, count as zero. */
function orZero(score: number): number {
  return Number.isNaN(score) ? 0 : score;
}

interface Aggregate {
  weigh(score: number, weight: number): number;
  combine(total: number, weighed: number): number;
}

const SUM: Aggregate = { weigh: (score, weight) => score * weight, combine: (total, next) => orZero(total + next) };
const COUNT: Aggregate = { ...SUM, weigh: (_, weight) => weight };
const AGGREGATES = new Map<string, Aggregate>([
  ['sum', SUM],
  ['min', { ...SUM, combine: (total, next) => (Number.isNaN(next) || total <= next ? total : next) }],
  ['max', { ...SUM, combine: (total, next) => (Number.isNaN(next) || total >= next ? total : next) }],
  ['count', COUNT],
]);

function readAggregate(args: Args, at: number): Aggregate {
  const aggregate = AGGREGATES.get(args.word(at));
  if (aggregate === undefined) throw SYNTAX_ERROR;
  return aggregate;
}

interface Term {
  readonly input: Input;
  readonly weight: number;
}

/** The order matters even to a union, since rounding makes a sum depend on it. */
function smallestFirst(terms: readonly Term[]): Term[] {
  return terms.toSorted((a, b) => a.input.size - b.input.size);
}

type Operation = (result: ScoreTable, terms: readonly Term[], aggregate: Aggregate) => void;

const unite: Operation = (result, terms, { weigh, combine }) => {
  result.entries.expect(terms.reduce((most, { input }) => Math.max(most, input.size), 0));
  for (const { input, weight } of smallestFirst(terms)) {
    visitAll(input, (member, score) => result.merge(member, orZero(weigh(score, weight)), combine));
  }
};

const intersect: Operation = (result, terms, { weigh, combine }) => {
  const [smallest, ...others] = smallestFirst(terms);
  visitAll(smallest.input, (member, score) => {
    let total = orZero(weigh(score, smallest.weight));
    for (const { input, weight } of others) {
      const other = input.scoreOf(member);
      if (other === undefined) return;
      total = combine(total, weigh(other, weight));
    }
    result.add(member, total);
  });
};

/** Each input costs the lesser of its own size and the first one's: the larger are asked, and the smaller are walked. */
const subtract: Operation = (result, terms) => {
  const [first, ...others] = terms.map(({ input }) => input);
  const larger = others.filter(({ size }) => size >= first.size);
  visitAll(first, (member, score) => {
    for (const input of larger) if (input.has(member)) return;
    result.add(member, score);
  });
  for (const input of others) if (input.size < first.size) visitAll(input, (member) => result.remove(member));
};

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

/** The result is a draft for the key in the first argument. */
function compute(call: Call, operation: Operation, isStore: boolean): [SortedSetValue, withScores: boolean, Aggregate] {
  const { db, args } = call;
  const countAt = isStore ? 2 : 1;
  const inputs = openInputs(call, countAt);
  const options = readOptions(args, countAt + 1 + inputs.length, inputs.length, operation !== subtract, isStore);
  const terms: Term[] = [];
  for (const input of inputs) terms.push({ input, weight: options.weights?.[terms.length] ?? 1 });
  const aggregate = options.aggregate ?? SUM;
  const result = db.draft(args.bytes(1), SortedSetValue);
  fillOrRelease(new ScoreTable(db.store), (table) => {
    operation(table, terms, aggregate);
    if (isStore) result.adoptOrPack(table);
    else result.adopt(table);
  });
  return [result, options.withscores ?? false, aggregate];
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
    operation === subtract ? '' : ' [WEIGHTS weight [weight ...]] [AGGREGATE <SUM | MIN | MAX | COUNT>]';
  const replying: Declaration = {
    name,
    arity: -3,
    flags: Flag.Readonly,
    keys: [countedKeys(1, 'RO', 'access')],
    since: '6.2.0',
    syntax: `numkeys key [key ...]${weighting} [WITHSCORES]`,
    summary: `Gives ${what}.`,
    run(call) {
      const [result, withScores] = compute(call, operation, false);
      replyWithSpan(call.reply, result, result.whole, false, withScores);
    },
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
      const [result, , aggregate] = compute(call, operation, true);
      const { size } = result;
      call.reply.integer(size);
      call.db.install(result, call.command.name);
      if (aggregate !== COUNT || !call.isPropagating) return;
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
  const [smallest, ...others] = inputs.sort((a, b) => a.size - b.size);
  let count = 0;
  let cursor = 0;
  do {
    cursor = smallest.scan(cursor, Math.min(BATCH_SIZE, limit), (member) => {
      for (const input of others) if (!input.has(member)) return;
      if (count < limit) count++;
    });
  } while (cursor !== 0 && count < limit);
  call.reply.integer(count);
}

export const algebraCommands: Declaration[] = [
  ...operationCommands('zunion', unite, '2.0.0', 'the members that are in any of several sorted sets'),
  ...operationCommands('zinter', intersect, '2.0.0', 'the members that are in all of several sorted sets'),
  ...operationCommands('zdiff', subtract, '6.2.0', 'the members of a sorted set that are in none of the others'),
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
