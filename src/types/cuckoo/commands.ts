import type { Config } from '../../config/config.ts';
import {
  MAX_BUCKET_SIZE,
  MAX_CUCKOO_ITERATIONS,
  MAX_FILTER_CAPACITY,
  MAX_FILTER_EXPANSION,
} from '../../config/directives/probabilistic.ts';
import { isReplaying } from '../../core/clients/client.ts';
import type { Call } from '../../core/command/call.ts';
import { CommandError } from '../../core/command/errors.ts';
import { flag, Options, parsed } from '../../core/command/options.ts';
import { chunkAfter, HEADER_POSITION, loadChunk } from '../probabilistic/chunks.ts';
import {
  createKey,
  FILTER_TOO_LARGE,
  ITEM_EXISTS,
  NOT_FOUND,
  recordToRead,
  replyToEach,
  replyWithFacts,
  requireArity,
  UNKNOWN_ARGUMENT,
} from '../probabilistic/handling.ts';
import { MAX_SKETCH_BYTES } from '../probabilistic/sketch.ts';
import { CuckooFilter, type CuckooShape, sizeOfCuckoo } from './cuckoo-filter.ts';
import { CuckooValue } from './cuckoo-value.ts';
import { decodeCuckooHeader, encodeCuckooHeader } from './stored-form.ts';

interface Settings {
  readonly capacity: number;
  readonly bucketsize?: number;
  readonly maxiterations?: number;
  readonly expansion?: number;
}

const BAD_CAPACITY = new CommandError('Bad capacity');
const INVALID_POSITION = new CommandError('Invalid position');

function ranged(name: string, min: number, max: number) {
  return parsed((args, at) => {
    const value = args.integer(at, new CommandError(`Couldn't parse ${name}`));
    if (value < min || value > max) throw new CommandError(`${name}: value must be in the range [${min}, ${max}]`);
    return value;
  });
}

const RESERVE_OPTIONS = new Options({
  bucketsize: ranged('BUCKETSIZE', 1, MAX_BUCKET_SIZE),
  maxiterations: ranged('MAXITERATIONS', 1, MAX_CUCKOO_ITERATIONS),
  expansion: ranged('EXPANSION', 0, MAX_FILTER_EXPANSION),
});
const INSERT_OPTIONS = new Options({
  capacity: parsed((args, at) => args.integer(at, BAD_CAPACITY)),
  nocreate: flag(),
});

const roundUpToPowerOfTwo = (value: number) => (value <= 1 ? value : 2 ** (32 - Math.clz32(value - 1)));

function requireCapacity(capacity: number, bucketSize: number, least: string): void {
  if (capacity < 2 * bucketSize || capacity > MAX_FILTER_CAPACITY)
    throw new CommandError(`Capacity must be in the range [${least}, ${MAX_FILTER_CAPACITY}]`);
}

/** A key of another type counts as missing. */
function findFilter({ db, args }: Call): CuckooFilter | undefined {
  const record = db.find(args.bytes(1));
  return record?.type === CuckooValue.type ? CuckooFilter.open(record) : undefined;
}

/** Likewise. */
function findFilterToEdit({ db, args }: Call, missing: string): CuckooFilter {
  const record = db.findForWrite(args.bytes(1));
  if (record?.type !== CuckooValue.type) throw new CommandError(missing);
  return CuckooFilter.open(db.editFound(args.bytes(1), record, CuckooValue).record);
}

function editFilter({ db, args }: Call): CuckooFilter | undefined {
  const value = db.edit(args.bytes(1), CuckooValue);
  return value && CuckooFilter.open(value.record);
}

const readFilter = (call: Call) => CuckooFilter.open(recordToRead(call, CuckooValue, NOT_FOUND));

function createFilter(call: Call, shape: CuckooShape): CuckooFilter {
  if (sizeOfCuckoo(shape) > MAX_SKETCH_BYTES) throw FILTER_TOO_LARGE;
  return createKey(call, CuckooValue, (record) => CuckooFilter.create(record, shape));
}

/** The settings are propagated in full, because the directives may differ where and when the command is replayed. */
function reserve(call: Call, config: Config, settings: Settings): CuckooFilter {
  const {
    capacity,
    bucketsize: bucketSize = config.get('cf-bucket-size'),
    maxiterations: maxIterations = config.get('cf-max-iterations'),
    expansion = config.get('cf-expansion-factor'),
  } = settings;
  const filter = createFilter(call, {
    itemCount: 0,
    deletionCount: 0,
    tableCount: 1,
    bucketCount: roundUpToPowerOfTwo(Math.max(Math.floor(capacity / bucketSize), 1)),
    bucketSize,
    maxIterations,
    expansion: roundUpToPowerOfTwo(expansion),
  });
  const options = ['BUCKETSIZE', bucketSize, 'MAXITERATIONS', maxIterations, 'EXPANSION', expansion];
  call.propagate(['CF.RESERVE', call.args.bytes(1), capacity, ...options]);
  return filter;
}

/** Without a `capacity`, the filter must exist. */
function openToAdd(call: Call, config: Config, capacity: number | undefined): CuckooFilter {
  const found = editFilter(call);
  if (found) {
    if (found.tables.length < config.get('cf-max-expansions') || isReplaying(call.client)) return found;
    throw new CommandError('Maximum expansions reached');
  }
  if (capacity === undefined) throw NOT_FOUND;
  const filter = reserve(call, config, { capacity });
  call.propagateAsReceived();
  return filter;
}

export function cuckooReserve(call: Call, config: Config): void {
  const { args } = call;
  requireArity(call, args.count % 2 === 1);
  const capacity = args.integer(2, BAD_CAPACITY);
  const options = RESERVE_OPTIONS.read(args, 3);
  requireCapacity(capacity, options.bucketsize ?? config.get('cf-bucket-size'), '2 * BUCKETSIZE');
  if (editFilter(call)) throw ITEM_EXISTS;
  reserve(call, config, { ...options, capacity });
  call.reply.ok();
}

export function cuckooAdd(call: Call, config: Config, isOnlyIfNew: boolean): void {
  const filter = openToAdd(call, config, config.get('cf-initial-size'));
  const item = call.args.bytes(2);
  const isWanted = !(isOnlyIfNew && filter.has(item));
  if (isWanted && !filter.add(item)) throw new CommandError('Filter is full');
  call.reply.boolean(isWanted);
}

export function cuckooInsert(call: Call, config: Config, isOnlyIfNew: boolean): void {
  const { args, reply } = call;
  const { capacity = config.get('cf-initial-size'), nocreate } = INSERT_OPTIONS.readLeading(args, 2);
  if (!isReplaying(call.client)) requireCapacity(capacity, config.get('cf-bucket-size'), 'cf-bucket-size * 2');
  const itemsAt = INSERT_OPTIONS.end + 1;
  requireArity(call, itemsAt < args.count);
  if (!args.is(itemsAt - 1, 'items')) throw UNKNOWN_ARGUMENT;
  const filter = openToAdd(call, config, nocreate ? undefined : capacity);
  const outcomes = args.range(itemsAt).map((item) => (isOnlyIfNew && filter.has(item) ? 0 : filter.add(item) ? 1 : -1));
  reply.array(outcomes.length);
  for (const outcome of outcomes) {
    if (reply.protocol === 3 && !isOnlyIfNew) reply.boolean(outcome === 1);
    else reply.integer(outcome);
  }
}

export function cuckooExists(call: Call): void {
  call.reply.boolean(findFilter(call)?.has(call.args.bytes(2)) ?? false);
}

export function cuckooExistsMany(call: Call): void {
  const filter = findFilter(call);
  replyToEach(call, (at) => call.reply.boolean(filter?.has(call.args.bytes(at)) ?? false));
}

export function cuckooCount(call: Call): void {
  call.reply.integer(findFilter(call)?.count(call.args.bytes(2)) ?? 0);
}

export function cuckooDelete(call: Call): void {
  call.reply.boolean(findFilterToEdit(call, 'Not found').delete(call.args.bytes(2)));
}

export function cuckooCompact(call: Call): void {
  requireArity(call, call.args.count === 2);
  findFilterToEdit(call, 'Cuckoo filter was not found').compact(true);
  call.reply.ok();
}

export function cuckooInfo(call: Call): void {
  const { shape, length } = readFilter(call);
  replyWithFacts(call, {
    Size: length,
    'Number of buckets': shape.bucketCount,
    'Number of filters': shape.tableCount,
    'Number of items inserted': shape.itemCount,
    'Number of items deleted': shape.deletionCount,
    'Bucket size': shape.bucketSize,
    'Expansion rate': shape.expansion,
    'Max iterations': shape.maxIterations,
  });
}

export function cuckooDebug(call: Call): void {
  requireArity(call, call.args.count === 2);
  const { bucketSize, bucketCount, itemCount, deletionCount, tableCount, maxIterations, expansion } =
    readFilter(call).shape;
  const counts = `buckets:${bucketCount} items:${itemCount} deletes:${deletionCount} filters:${tableCount}`;
  call.reply.text(`bktsize:${bucketSize} ${counts} max_iterations:${maxIterations} expansion:${expansion}`);
}

export function cuckooScanDump(call: Call): void {
  const { args, reply } = call;
  const position = args.natural(2, INVALID_POSITION);
  const filter = readFilter(call);
  const { shape, tables } = filter;
  const next = position === 0 ? encodeCuckooHeader(shape) : chunkAfter(filter, tables, position);
  const chunk = shape.itemCount === 0 ? undefined : next;
  reply.array(2);
  reply.integer(chunk === undefined ? 0 : position === 0 ? HEADER_POSITION : position + chunk.length);
  reply.bulkOrNull(chunk);
}

export function cuckooLoadChunk(call: Call): void {
  const position = call.args.integer(2, INVALID_POSITION);
  if (position === 0) throw INVALID_POSITION;
  const chunk = call.args.bytes(3);
  const filter = editFilter(call);
  if (position === HEADER_POSITION) {
    if (filter) throw ITEM_EXISTS;
    const shape = decodeCuckooHeader(chunk);
    if (shape === undefined) throw new CommandError('Invalid header');
    createFilter(call, shape);
  } else {
    if (filter === undefined) throw NOT_FOUND;
    if (loadChunk(filter, filter.tables, position, chunk) !== 'loaded') throw new CommandError("Couldn't load chunk!");
  }
  call.reply.ok();
}
