/** The commands that change a vector set. As in Redis, they raise no keyspace event of their own. */
import type { Args } from '../../../core/command/args.ts';
import type { Call } from '../../../core/command/call.ts';
import { CommandError, wrongArgumentCount } from '../../../core/command/errors.ts';
import { bytes, flag, Options, parsed } from '../../../core/command/options.ts';
import { EventClass } from '../../../core/keyspace/event-class.ts';
import { NO_NODE, type NodeId } from '../../../core/structures/hnsw/nodes.ts';
import { fillMatrix, MAX_MATRIX_CELLS } from '../projection.ts';
import { Quantisation } from '../quantisation.ts';
import { DEFAULT_LINK_COUNT, MAX_LINK_COUNT, MIN_LINK_COUNT, type Settings, VectorSet } from '../vector-set.ts';
import { VectorSetValue } from '../vector-set-value.ts';
import { BAD_VECTOR, dimensionMismatch, readVector, reduce, WIDTH_OPTION } from './arguments.ts';

const DEFAULT_WIDTH = 200;
const BAD_LINK_COUNT = new CommandError('ERR invalid M');
const BAD_OPTION = new CommandError('ERR invalid option after element');
const OTHER_QUANTISATION = new CommandError('ERR asked quantization mismatch with existing vector set');
const OTHER_LINK_COUNT = new CommandError('ERR asked M value mismatch with existing vector set');
const NOT_REDUCED = new CommandError('ERR cannot add projection to existing set without projection');
const MATRIX_TOO_LARGE = new CommandError(
  `ERR the dimensions before and after REDUCE may multiply to at most ${MAX_MATRIX_CELLS}`,
);

/** Gives its place among the arguments, since of these options the last one counts. */
const QUANTISATION_OPTION = parsed((_, at) => at, { valueCount: 0 });
const OPTIONS = new Options(
  {
    cas: flag(),
    noquant: QUANTISATION_OPTION,
    q8: QUANTISATION_OPTION,
    bin: QUANTISATION_OPTION,
    ef: WIDTH_OPTION,
    m: parsed((args, at) => args.integerBetween(at, MIN_LINK_COUNT, MAX_LINK_COUNT, BAD_LINK_COUNT)),
    setattr: bytes(),
  },
  { unknown: () => BAD_OPTION },
);

function readAddition(args: Args) {
  const isReduced = args.is(2, 'reduce');
  const { values, end } = readVector(args, isReduced ? 4 : 2);
  const dimensions = isReduced ? args.integerBetween(3, 1, values.length, BAD_VECTOR) : values.length;
  if (end === args.count) throw wrongArgumentCount('VADD');
  const { noquant = 0, q8 = 0, bin = 0, m, ef = DEFAULT_WIDTH, setattr } = OPTIONS.read(args, end + 1);
  const otherQuantisation = noquant > bin ? Quantisation.Float32 : Quantisation.Binary;
  const settings: Settings = {
    quantisation: q8 >= Math.max(noquant, bin) ? Quantisation.Int8 : otherQuantisation,
    dimensions,
    inputDimensions: isReduced ? values.length : 0,
    linkCount: m ?? DEFAULT_LINK_COUNT,
  };
  return { values, name: args.bytes(end), settings, width: ef, attributes: setattr };
}

function checkSettings(asked: Settings, values: Float32Array, set: VectorSet): void {
  const { quantisation, linkCount, dimensions, inputDimensions } = set.settings;
  if (asked.quantisation !== quantisation) throw OTHER_QUANTISATION;
  if (asked.linkCount !== linkCount) throw OTHER_LINK_COUNT;
  const isReduced = asked.inputDimensions > 0;
  const fits = inputDimensions > 0 ? isReduced && asked.dimensions === dimensions : values.length === dimensions;
  if (!fits) throw dimensionMismatch(values, set);
  if (isReduced && inputDimensions === 0) throw NOT_REDUCED;
}

function create({ db, args }: Call, settings: Settings): VectorSetValue {
  const { dimensions, inputDimensions } = settings;
  if (dimensions * inputDimensions > MAX_MATRIX_CELLS) throw MATRIX_TOO_LARGE;
  const value = db.create(args.bytes(1), VectorSetValue);
  const set = value.hold(new VectorSet(db.store, settings));
  if (inputDimensions > 0) fillMatrix(set.allocateMatrix(), inputDimensions);
  return value;
}

/** Redis neither logs nor replicates the VADD of an element that exists, and so loses its new vector. This does. */
export function add(call: Call): void {
  const { db, args, reply } = call;
  const { values, name, settings, width, attributes } = readAddition(args);
  const existing = db.edit(args.bytes(1), VectorSetValue);
  if (existing) checkSettings(settings, values, existing.set);
  const { set, edit } = existing ?? create(call, settings);
  const { size } = set;
  const id = set.put(name, set.format.encode(settings.inputDimensions > 0 ? reduce(values, set) : values), width);
  edit.touched(undefined, 1);
  if (!existing) db.notify(EventClass.New, 'new', edit.key);
  if (attributes) set.setAttributes(id, attributes);
  reply.boolean(set.size > size);
}

function changeElement({ db, args, reply }: Call, change: (set: VectorSet, id: NodeId) => void): void {
  const value = db.edit(args.bytes(1), VectorSetValue);
  const id = value?.set.find(args.bytes(2)) ?? NO_NODE;
  if (value && id !== NO_NODE) {
    change(value.set, id);
    value.edit.touched(undefined, 1);
  }
  reply.boolean(id !== NO_NODE);
}

export function remove(call: Call): void {
  changeElement(call, (set, id) => set.remove(id));
}

export function setAttributes(call: Call): void {
  changeElement(call, (set, id) => set.setAttributes(id, call.args.bytes(3)));
}
