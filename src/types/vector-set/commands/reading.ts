/** The commands that read a vector set without searching it. */
import type { Slice } from '../../../bytes/slice.ts';
import type { Call } from '../../../core/command/call.ts';
import { CommandError, wrongArgumentCount } from '../../../core/command/errors.ts';
import { replyWithPick, replyWithPicks, type Sampled } from '../../../core/command/random-picks.ts';
import type { Ref } from '../../../core/memory/ref.ts';
import { distanceOf } from '../../../core/structures/hnsw/distances.ts';
import { NO_NODE, type NodeId } from '../../../core/structures/hnsw/nodes.ts';
import { INT64_MAX } from '../../../numbers/int64.ts';
import { QUANTISATION_NAMES, Quantisation } from '../quantisation.ts';
import type { VectorSet } from '../vector-set.ts';
import { VectorSetValue } from '../vector-set-value.ts';

const NO_SUCH_KEY = new CommandError('ERR key does not exist');
const BAD_OPTION = new CommandError('ERR invalid option');
const BAD_PICK_COUNT = new CommandError('ERR COUNT value is not an integer');
const BAD_RANGE_COUNT = new CommandError('ERR invalid COUNT value');
const BAD_START = new CommandError('ERR invalid start range format');
const BAD_END = new CommandError('ERR invalid end range format');
const MISPLACED_END = new CommandError("ERR '-' can only be used as first argument, '+' only as second");

function readSet({ db, args }: Call): VectorSet | undefined {
  return db.read(args.bytes(1), VectorSetValue)?.set;
}

/** Replies with null if the element is missing. */
function withElement(call: Call, reply: (set: VectorSet, id: NodeId) => void): void {
  const set = readSet(call);
  const id = set?.find(call.args.bytes(2)) ?? NO_NODE;
  if (set && id !== NO_NODE) reply(set, id);
  else call.reply.null();
}

export function replyWithVector(call: Call): void {
  const { args, reply } = call;
  if (!args.range(3).every((option) => option.is('raw'))) throw BAD_OPTION;
  withElement(call, (set, id) => {
    const { format } = set;
    const vector = set.vectorOf(id);
    if (args.count === 3) {
      reply.array(format.dimensions);
      for (const value of format.decode(vector)) reply.double(value);
      return;
    }
    const hasRange = format.quantisation === Quantisation.Int8;
    reply.array(hasRange ? 4 : 3);
    reply.status(QUANTISATION_NAMES[format.quantisation]);
    reply.bulk(format.componentsOf(vector));
    reply.double(format.lengthOf(vector));
    if (hasRange) reply.double(format.rangeOf(vector));
  });
}

export function replyWithLinks(call: Call): void {
  const { args, reply } = call;
  const withScores = args.is(3, 'withscores');
  if (args.count > (withScores ? 4 : 3)) throw wrongArgumentCount('VLINKS');
  withElement(call, (set, id) => {
    const { nodes } = set.graph;
    reply.array(nodes.levelOf(id) + 1);
    for (let layer = nodes.levelOf(id); layer >= 0; layer--) {
      const links = nodes.linksOf(id, layer);
      if (withScores) reply.map(links.count);
      else reply.array(links.count);
      for (let index = 0; index < links.count; index++) {
        reply.bulk(set.nameOf(links.idAt(index)));
        if (withScores) reply.double(Math.fround(1 - distanceOf(links.distanceAt(index)) / 2));
      }
    }
  });
}

export function replyWithInfo(call: Call): void {
  const { reply } = call;
  const set = readSet(call);
  if (set === undefined) {
    reply.nullArray();
    return;
  }
  const { settings, graph } = set;
  const figures = Object.entries({
    'hnsw-m': settings.linkCount,
    'vector-dim': settings.dimensions,
    'projection-input-dim': settings.inputDimensions,
    size: set.size,
    'max-level': graph.nodes.levelOf(graph.entry),
    'attributes-count': set.attributedCount,
    'vset-uid': set.serial,
    'hnsw-max-node-uid': set.addedCount,
  });
  reply.map(1 + figures.length);
  reply.status('quant-type');
  reply.status(QUANTISATION_NAMES[settings.quantisation]);
  for (const [name, figure] of figures) {
    reply.status(name);
    reply.integer(figure);
  }
}

function namesOf({ size, names }: VectorSet): Sampled<void> {
  return {
    size,
    forEach: (visit) => names.forEach(0, size, visit),
    draw: () => names.draw(),
    show: (entry, visit) => visit(names.nameOf(entry as Ref)),
  };
}

export function replyWithRandom(call: Call): void {
  const { db, args, reply } = call;
  if (args.count > 3) throw wrongArgumentCount('VRANDMEMBER');
  if (args.count === 2) {
    const set = readSet(call);
    replyWithPick(reply, set && namesOf(set));
    return;
  }
  const count = args.integerBetween(2, -INT64_MAX, INT64_MAX, BAD_PICK_COUNT);
  const set = count === 0 ? undefined : readSet(call);
  replyWithPicks(reply, db.store.random, set && namesOf(set), count);
}

/** `-`, `+`, or a name after `[` or `(`. */
function isRangeEnd(end: Slice): boolean {
  return end.length > 1 ? '[('.includes(end.head(1).toString()) : end.is('-') || end.is('+');
}

export function replyWithRange(call: Call): void {
  const { args, reply } = call;
  if (args.count > 5) throw wrongArgumentCount('VRANGE');
  const limit = args.count > 4 ? args.integer(4, BAD_RANGE_COUNT) : -1;
  const [start, end] = args.range(2, 4);
  if (!isRangeEnd(start)) throw BAD_START;
  if (!isRangeEnd(end)) throw BAD_END;
  if (start.is('+') || end.is('-')) throw MISPLACED_END;
  const set = readSet(call);
  if (set === undefined) {
    reply.array(0);
    return;
  }
  const from = start.is('-') ? 0 : set.names.countUpTo(start.sub(1), start.head(1).is('('));
  const to = end.is('+') ? set.size : set.names.countUpTo(end.sub(1), end.head(1).is('['));
  const count = Math.min(Math.max(to - from, 0), limit < 0 ? set.size : limit);
  reply.array(count);
  set.names.forEach(from, from + count, (name) => reply.bulk(name));
}

export function replyWithSize(call: Call): void {
  call.reply.integer(readSet(call)?.size ?? 0);
}

export function replyWithDimensions(call: Call): void {
  const set = readSet(call);
  if (set === undefined) throw NO_SUCH_KEY;
  call.reply.integer(set.settings.dimensions);
}

export function replyWithAttributes(call: Call): void {
  withElement(call, (set, id) => call.reply.bulkOrNull(set.attributesOf(id)));
}

export function replyWithMembership(call: Call): void {
  call.reply.boolean((readSet(call)?.find(call.args.bytes(2)) ?? NO_NODE) !== NO_NODE);
}
