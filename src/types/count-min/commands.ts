import type { Args } from '../../core/command/args.ts';
import type { Call } from '../../core/command/call.ts';
import { CommandError } from '../../core/command/errors.ts';
import { INT64_MAX } from '../../numbers/int64.ts';
import {
  createKey,
  recordToEdit,
  recordToRead,
  replyToEach,
  replyWithFacts,
  requireArity,
} from '../probabilistic/handling.ts';
import { MAX_SKETCH_BYTES } from '../probabilistic/sketch.ts';
import { CountMin, MAX_COUNTER, sizeOfCountMin } from './count-min.ts';
import { CountMinValue } from './count-min-value.ts';

const refusal = (reason: string) => new CommandError(`CMS: ${reason}`);
const MISSING = refusal('key does not exist');
const NOT_A_NUMBER = refusal('Cannot parse number');

const readSketch = (call: Call, at = 1) => new CountMin(recordToRead(call, CountMinValue, MISSING, at));
const editSketch = (call: Call) => new CountMin(recordToEdit(call, CountMinValue, MISSING));

function requireVacancy({ db, args }: Call): void {
  if (db.findForWrite(args.bytes(1))) throw refusal('key already exists');
}

function create(call: Call, width: number, depth: number): void {
  if (sizeOfCountMin(width, depth) > MAX_SKETCH_BYTES) throw refusal('Insufficient memory to create the key');
  createKey(call, CountMinValue, (record) => CountMin.create(record, width, depth));
  call.reply.ok();
}

function readFraction(args: Args, at: number, error: CommandError): number {
  const fraction = args.double(at, error);
  if (fraction <= 0 || fraction >= 1) throw error;
  return fraction;
}

export function countMinOfSize(call: Call): void {
  const { args } = call;
  requireVacancy(call);
  const width = args.integerBetween(2, 1, INT64_MAX, refusal('invalid width'));
  create(call, width, args.integerBetween(3, 1, INT64_MAX, refusal('invalid depth')));
}

export function countMinOfErrors(call: Call): void {
  const { args } = call;
  requireVacancy(call);
  const error = readFraction(args, 2, refusal('invalid overestimation value'));
  const probability = readFraction(args, 3, refusal('invalid prob value'));
  create(call, Math.ceil(2 / error), Math.ceil(-Math.log2(probability)));
}

export function countMinIncrement(call: Call): void {
  const { args, reply } = call;
  requireArity(call, args.count % 2 === 0);
  const sketch = editSketch(call);
  for (let at = 3; at < args.count; at += 2) {
    if (args.integer(at, NOT_A_NUMBER) < 0) throw refusal('Number cannot be negative');
  }
  reply.array(args.count / 2 - 1);
  for (let at = 2; at < args.count; at += 2) {
    const count = sketch.increase(args.bytes(at), args.integer(at + 1));
    if (count === MAX_COUNTER) reply.error('CMS: INCRBY overflow');
    else reply.integer(count);
  }
}

export function countMinQuery(call: Call): void {
  const sketch = readSketch(call);
  replyToEach(call, (at) => call.reply.integer(sketch.estimate(call.args.bytes(at))));
}

export function countMinMerge(call: Call): void {
  const { args } = call;
  const target = editSketch(call);
  const count = args.integer(2, refusal('invalid numkeys'));
  if (count <= 0) throw refusal('Number of keys must be positive');
  const keysEnd = 3 + count;
  const weightsAt = args.range(3).findIndex((word) => word.is('weights')) + 3;
  const hasWeights = weightsAt >= 3;
  if (!hasWeights && args.count !== keysEnd) throw refusal('wrong number of keys');
  if (hasWeights && (weightsAt !== keysEnd || args.count !== keysEnd + 1 + count))
    throw refusal('wrong number of keys/weights');
  const weights: number[] = [];
  const sources = Array.from({ length: count }, (_, index) => {
    weights.push(hasWeights ? args.integer(weightsAt + 1 + index, refusal('invalid weight value')) : 1);
    const source = readSketch(call, 3 + index);
    if (source.width !== target.width || source.depth !== target.depth) throw refusal('width/depth is not equal');
    return source;
  });
  if (!target.merge(sources, weights)) throw refusal('MERGE overflow');
  call.reply.ok();
}

export function countMinInfo(call: Call): void {
  const { width, depth, total } = readSketch(call);
  replyWithFacts(call, { width, depth, count: total });
}
