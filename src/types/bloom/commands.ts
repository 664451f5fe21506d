/** The BF commands. They take RedisBloom's type, which every new filter has, and also a filter that is a string. */

import { Slice } from '../../bytes/slice.ts';
import type { Config } from '../../config/config.ts';
import type { Call } from '../../core/command/call.ts';
import { CommandError, WRONG_TYPE } from '../../core/command/errors.ts';
import type { KeyRecord } from '../../core/keyspace/key-record.ts';
import { chunkAfter, HEADER_POSITION, loadChunk } from '../probabilistic/chunks.ts';
import {
  createKey,
  FILTER_TOO_LARGE,
  ITEM_EXISTS,
  NOT_FOUND,
  replyToEach,
  requireArity,
} from '../probabilistic/handling.ts';
import { MAX_SKETCH_BYTES } from '../probabilistic/sketch.ts';
import { maxStringBytes } from '../string/commands/editing.ts';
import { StringValue } from '../string/string-value.ts';
import {
  Addition,
  BloomFilter,
  BloomOption,
  type BloomSettings,
  type BloomShape,
  shapeBloom,
  sizeOfBloom,
} from './bloom-filter.ts';
import { BloomValue } from './bloom-value.ts';
import { defaultBloomSettings, readInsertion, readReservation } from './settings.ts';
import { decodeBloomHeader, encodeBloomHeader } from './stored-form.ts';
import { StringFilter } from './string-filter.ts';
import { StringJournal } from './string-journal.ts';

type AnyFilter = BloomFilter | StringFilter;

const FULL = new CommandError('ERR non scaling filter is full');
const BAD_DATA = new CommandError('ERR received bad data');
const IS_A_STRING = new CommandError('ERR this filter is stored as a string: copy it with GET and SET');

const FACTS: { word: string; title: string; of(filter: AnyFilter): number | null }[] = [
  { word: 'capacity', title: 'Capacity', of: (filter) => filter.capacity },
  { word: 'size', title: 'Size', of: (filter) => filter.sizeBytes },
  { word: 'filters', title: 'Number of filters', of: (filter) => filter.layerCount },
  { word: 'items', title: 'Number of items inserted', of: (filter) => filter.itemCount },
  { word: 'expansion', title: 'Expansion rate', of: (filter) => filter.expansion || null },
];

function asFilter(record: KeyRecord | undefined): AnyFilter | undefined {
  if (record?.type === BloomValue.type) return new BloomFilter(record);
  return record?.type === StringValue.type ? StringFilter.open(new StringValue(record)) : undefined;
}

function readFilter({ db, args }: Call): AnyFilter | undefined {
  const record = db.find(args.bytes(1));
  const filter = asFilter(record);
  if (record && !filter) throw WRONG_TYPE;
  return filter;
}

function editFilter({ db, args }: Call): AnyFilter | undefined {
  const key = args.bytes(1);
  const record = db.findForWrite(key);
  if (record === undefined) return undefined;
  if (record.type !== StringValue.type) return new BloomFilter(db.editFound(key, record, BloomValue).record);
  const filter = StringFilter.open(db.editFound(key, record, StringValue));
  if (filter === undefined) throw WRONG_TYPE;
  return filter;
}

function requireTyped(filter: AnyFilter | undefined): BloomFilter {
  if (filter instanceof BloomFilter) return filter;
  throw filter ? IS_A_STRING : NOT_FOUND;
}

function createFilter(call: Call, shape: BloomShape): BloomFilter {
  if (sizeOfBloom(shape) > MAX_SKETCH_BYTES) throw FILTER_TOO_LARGE;
  return createKey(call, BloomValue, (record) => BloomFilter.create(record, shape));
}

/** The settings are propagated in full, because the directives may differ where and when the command is replayed. */
function reserve(call: Call, settings: BloomSettings): BloomFilter {
  const filter = createFilter(call, shapeBloom(settings));
  const { errorRate, capacity, expansion } = settings;
  call.propagate(['BF.RESERVE', call.args.bytes(1), String(errorRate), capacity, 'EXPANSION', expansion]);
  return filter;
}

function reserveToAdd(call: Call, settings: BloomSettings): BloomFilter {
  const filter = reserve(call, settings);
  call.propagateAsReceived();
  return filter;
}

const isRefusal = (addition: Addition | undefined) => addition === Addition.Full || addition === Addition.TooLarge;

function addEach({ args }: Call, from: number, add: (item: Slice) => Addition): Addition[] {
  const additions: Addition[] = [];
  for (let at = from; at < args.count && !isRefusal(additions.at(-1)); at++) additions.push(add(args.bytes(at)));
  return additions;
}

/** Adds the arguments from `from` on, and stops at a refusal. */
function addItems(call: Call, filter: AnyFilter, from: number): Addition[] {
  if (filter instanceof BloomFilter) return addEach(call, from, (item) => filter.add(item));
  const journal = call.isPropagating ? new StringJournal(call.args.bytes(1), filter.sizeBytes) : undefined;
  const maxBytes = maxStringBytes(call);
  filter.journal = journal;
  const additions = addEach(call, from, (item) => {
    const addition = filter.add(item, maxBytes);
    if (addition === Addition.Added) filter.string.edit.changed('bf.add');
    return addition;
  });
  journal?.propagate(call, filter.string.bytes);
  return additions;
}

function replyWithAddition({ reply }: Call, addition: Addition): void {
  if (isRefusal(addition)) reply.error((addition === Addition.Full ? FULL : FILTER_TOO_LARGE).message);
  else reply.boolean(addition === Addition.Added);
}

function replyWithAdditions(call: Call, additions: Addition[]): void {
  call.reply.array(additions.length);
  for (const addition of additions) replyWithAddition(call, addition);
}

export function bloomReserve(call: Call, config: Config): void {
  const settings = readReservation(call.args, config);
  if (editFilter(call)) throw ITEM_EXISTS;
  reserve(call, settings);
  call.reply.ok();
}

export function bloomAdd(call: Call, config: Config): void {
  const filter = editFilter(call) ?? reserveToAdd(call, defaultBloomSettings(config));
  replyWithAddition(
    call,
    filter instanceof BloomFilter ? filter.add(call.args.bytes(2)) : addItems(call, filter, 2)[0],
  );
}

export function bloomAddMany(call: Call, config: Config): void {
  replyWithAdditions(call, addItems(call, editFilter(call) ?? reserveToAdd(call, defaultBloomSettings(config)), 2));
}

export function bloomInsert(call: Call, config: Config): void {
  const { itemsAt, settings } = readInsertion(call.args, config);
  const filter = editFilter(call) ?? (settings && reserveToAdd(call, settings));
  if (filter === undefined) throw NOT_FOUND;
  replyWithAdditions(call, addItems(call, filter, itemsAt));
}

export function bloomExists({ db, args, reply }: Call): void {
  reply.boolean(asFilter(db.find(args.bytes(1)))?.has(args.bytes(2)) ?? false);
}

export function bloomExistsMany(call: Call): void {
  const { db, args, reply } = call;
  const filter = asFilter(db.find(args.bytes(1)));
  replyToEach(call, (at) => reply.boolean(filter?.has(args.bytes(at)) ?? false));
}

export function bloomCount(call: Call): void {
  call.reply.integer(readFilter(call)?.itemCount ?? 0);
}

export function bloomInfo(call: Call): void {
  const { args, reply } = call;
  requireArity(call, args.count <= 3);
  const filter = readFilter(call);
  if (filter === undefined) throw NOT_FOUND;
  const facts = FACTS.filter(({ word }) => args.count === 2 || args.is(2, word));
  if (facts.length === 0) throw new CommandError('Invalid information value');
  const hasTitles = facts.length > 1 || reply.protocol === 3;
  if (hasTitles) reply.map(facts.length);
  else reply.array(1);
  for (const fact of facts) {
    if (hasTitles) reply.status(fact.title);
    reply.value(fact.of(filter));
  }
}

/** As C's `%g` prints a number below 1. */
function formatRate(rate: number): string {
  const rounded = Number(rate.toPrecision(6));
  return rounded >= 1e-4 ? String(rounded) : rounded.toExponential().replace(/-(\d)$/, '-0$1');
}

export function bloomDebug(call: Call): void {
  const { args, reply } = call;
  requireArity(call, args.count === 2);
  const { shape } = requireTyped(readFilter(call));
  const hashBits = shape.options & BloomOption.WideHashes ? 64 : 32;
  reply.array(1 + shape.layers.length);
  reply.text(`size:${shape.itemCount}`);
  for (const { sizeBytes, probeCount, capacity, itemCount, errorRate } of shape.layers) {
    const bits = `bytes:${sizeBytes} bits:${sizeBytes * 8} hashes:${probeCount} hashwidth:${hashBits}`;
    reply.text(`${bits} capacity:${capacity} size:${itemCount} ratio:${formatRate(errorRate)}`);
  }
}

export function bloomScanDump(call: Call): void {
  const { args, reply } = call;
  const filter = requireTyped(readFilter(call));
  const position = args.integer(2, new CommandError('Second argument must be numeric'));
  const chunk = position === 0 ? encodeBloomHeader(filter.shape) : chunkAfter(filter, filter.tables, position);
  reply.array(2);
  reply.integer(position === 0 ? HEADER_POSITION : chunk ? position + chunk.length : 0);
  reply.bulk(chunk ?? new Slice());
}

export function bloomLoadChunk(call: Call): void {
  const position = call.args.integer(2, new CommandError('ERR Second argument must be numeric'));
  const chunk = call.args.bytes(3);
  const found = editFilter(call);
  if (found === undefined && position === HEADER_POSITION) {
    const shape = decodeBloomHeader(chunk);
    if (shape === undefined) throw BAD_DATA;
    createFilter(call, shape);
  } else {
    const filter = requireTyped(found);
    if (position <= 0 || position < chunk.length) throw BAD_DATA;
    const outcome = loadChunk(filter, filter.tables, position, chunk);
    if (outcome === 'outside') throw new CommandError('ERR invalid offset - no link found');
    if (outcome === 'too long') throw new CommandError('ERR invalid chunk - Too big for current filter');
  }
  call.reply.ok();
}
