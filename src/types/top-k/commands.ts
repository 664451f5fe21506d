import type { Call } from '../../core/command/call.ts';
import { CommandError } from '../../core/command/errors.ts';
import { parseInt64 } from '../../numbers/int64.ts';
import { createKey, recordToEdit, recordToRead, replyToEach, requireArity } from '../probabilistic/handling.ts';
import { MAX_SKETCH_BYTES } from '../probabilistic/sketch.ts';
import { MAX_TOP_K, sizeOfTopK, TopK } from './top-k.ts';
import { TopKValue } from './top-k-value.ts';

const refusal = (reason: string) => new CommandError(`TopK: ${reason}`);
const MISSING = refusal('key does not exist');
const TOO_LARGE = refusal('Insufficient memory to create topk data structure');
const BAD_DECAY = refusal("invalid decay value. must be '<= 1' & '> 0'");
const BAD_AMOUNT = `TopK: increment must be an integer greater or equal to 0${' '.repeat(28)}and smaller or equal to 100,000`;
const MAX_AMOUNT = 100_000;
const DEFAULTS = { width: 8, depth: 7, decay: 0.9 };

const readTopK = (call: Call) => new TopK(recordToRead(call, TopKValue, MISSING));

/** Every `step`th argument from the third on is an item. */
function openToAdd(call: Call, step: number): TopK {
  const { args } = call;
  const topK = new TopK(recordToEdit(call, TopKValue, MISSING));
  let nameBytes = 0;
  for (let at = 2; at < args.count; at += step) nameBytes += args.bytes(at).length;
  if (!topK.reserve(nameBytes)) throw TOO_LARGE;
  return topK;
}

export function topKReserve(call: Call): void {
  const { db, args } = call;
  requireArity(call, args.count === 3 || args.count === 6);
  if (db.findForWrite(args.bytes(1))) throw refusal('key already exists');
  const size = (at: number, name: string) => args.integerBetween(at, 1, 2 ** 32 - 1, refusal(`invalid ${name}`));
  const k = size(2, 'k');
  const settings =
    args.count === 3
      ? { k, ...DEFAULTS }
      : { k, width: size(3, 'width'), depth: size(4, 'depth'), decay: args.double(5, BAD_DECAY) };
  if (settings.decay <= 0 || settings.decay > 1) throw BAD_DECAY;
  if (k > MAX_TOP_K || sizeOfTopK(settings) > MAX_SKETCH_BYTES) throw TOO_LARGE;
  createKey(call, TopKValue, (record) => TopK.create(record, settings));
  call.reply.ok();
}

export function topKAdd(call: Call): void {
  const topK = openToAdd(call, 1);
  replyToEach(call, (at) => call.reply.bulkOrNull(topK.increase(call.args.bytes(at), 1)));
}

/** A bad amount ends the command, and the items before it stay. */
export function topKIncrement(call: Call): void {
  const { args, reply } = call;
  requireArity(call, args.count % 2 === 0);
  const topK = openToAdd(call, 2);
  const amounts: number[] = [];
  for (let at = 3; at < args.count; at += 2) {
    const amount = parseInt64(args.bytes(at));
    if (typeof amount !== 'number' || amount < 0 || amount > MAX_AMOUNT) break;
    amounts.push(amount);
  }
  const isCut = amounts.length < args.count / 2 - 1;
  reply.array(amounts.length + Number(isCut));
  for (const [index, amount] of amounts.entries()) reply.bulkOrNull(topK.increase(args.bytes(2 + 2 * index), amount));
  if (isCut) reply.error(BAD_AMOUNT);
}

export function topKQuery(call: Call): void {
  const topK = readTopK(call);
  replyToEach(call, (at) => call.reply.boolean(topK.has(call.args.bytes(at))));
}

export function topKCount(call: Call): void {
  const topK = readTopK(call);
  replyToEach(call, (at) => call.reply.integer(topK.estimate(call.args.bytes(at))));
}

export function topKList(call: Call): void {
  const { args, reply } = call;
  requireArity(call, args.count <= 3);
  const hasCounts = args.count === 3;
  if (hasCounts && !args.is(2, 'withcount')) throw new CommandError('WITHCOUNT keyword expected');
  const entries = readTopK(call).entries.filter(({ count }) => count > 0);
  reply.array(entries.length * (hasCounts ? 2 : 1));
  for (const { name, count } of entries.sort((a, b) => b.count - a.count)) {
    reply.bulk(name);
    if (hasCounts) reply.integer(count);
  }
}

export function topKInfo(call: Call): void {
  const { reply } = call;
  const topK = readTopK(call);
  reply.map(4);
  for (const name of ['k', 'width', 'depth'] as const) {
    reply.status(name);
    reply.integer(topK[name]);
  }
  reply.status('decay');
  reply.double(topK.decay);
}
