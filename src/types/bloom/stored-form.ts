/**
 * RedisBloom's two forms of a Bloom filter. In an RDB file, encoding 4 is these items; 2 and 3 lack the expansion.
 *
 *     items │ layers │ options │ expansion │ (capacity │ error rate │ probes │ bits per item │ bits │ power │ table │ items) …
 *
 * The header of SCANDUMP has the same fields, packed and little-endian, at the offsets below.
 */

import { Slice } from '../../bytes/slice.ts';
import type { KeyRecord } from '../../core/keyspace/key-record.ts';
import type { Pieces } from '../../core/keyspace/type-definition.ts';
import type { ValueLoad } from '../../core/keyspace/value-load.ts';
import type { RdbType } from '../../core/rdb/format.ts';
import type { RdbOutput } from '../../core/rdb/writer.ts';
import type { Capture } from '../../core/structures/capture.ts';
import { SketchReader, SketchWriter } from '../probabilistic/storing.ts';
import { BloomFilter, type BloomLayer, type BloomShape, sizeOfBloom } from './bloom-filter.ts';
import { BLOOM_TYPE_NAME, BloomValue } from './bloom-value.ts';

const ID = { name: BLOOM_TYPE_NAME, version: 4 };
const OLD_VERSIONS = [2, 3];
const OLD_EXPANSION = 2;
/** Both are above what the smallest error rate of a double leads to. */
const MAX_LAYERS = 2048;
const MAX_PROBES = 2048;
const ALL_OPTIONS = 15;

enum Header {
  ItemCount = 0,
  LayerCount = 8,
  Options = 12,
  Expansion = 16,
  End = 20,
}

enum LayerHeader {
  SizeBytes = 0,
  BitCount = 8,
  ItemCount = 16,
  ErrorRate = 24,
  BitsPerItem = 32,
  ProbeCount = 40,
  Capacity = 44,
  Power = 52,
  End = 53,
}

function isSoundLayer({
  sizeBytes,
  probeCount,
  itemCount,
  capacity,
  errorRate,
  bitsPerItem,
  power,
}: BloomLayer): boolean {
  const hasBits = sizeBytes > 0 && 2 ** power <= sizeBytes * 8 && probeCount > 0 && probeCount <= MAX_PROBES;
  const hasCounts = capacity > 0 && Number.isSafeInteger(capacity) && Number.isSafeInteger(itemCount);
  return hasBits && hasCounts && errorRate > 0 && errorRate < 1 && bitsPerItem > 0 && Number.isFinite(bitsPerItem);
}

function isSound({ itemCount, options, expansion, layers }: BloomShape): boolean {
  const hasSettings = options <= ALL_OPTIONS && expansion < 2 ** 32 && Number.isSafeInteger(itemCount);
  return hasSettings && layers.length > 0 && layers.length <= MAX_LAYERS && layers.every(isSoundLayer);
}

export function saveBloom(record: KeyRecord, _type: RdbType, out: RdbOutput, pieces?: Pieces): Capture | undefined {
  const filter = new BloomFilter(record);
  const { shape, tables } = filter;
  const items = new SketchWriter(filter, ID, out, pieces);
  for (const field of [shape.itemCount, tables.length, shape.options, shape.expansion]) items.integer(field);
  for (const [index, layer] of shape.layers.entries()) {
    items.integer(layer.capacity);
    items.double(layer.errorRate);
    items.integer(layer.probeCount);
    items.double(layer.bitsPerItem);
    items.integer(layer.sizeBytes * 8);
    items.integer(layer.power);
    items.table(tables[index]);
    items.integer(layer.itemCount);
  }
  return items.finish();
}

export function loadBloom(load: ValueLoad): undefined {
  const items = new SketchReader(load, 'a Bloom filter', [...OLD_VERSIONS, ID.version]);
  const [itemCount, layerCount, options] = [items.number(), items.number(1, MAX_LAYERS), items.number()];
  const expansion = load.moduleVersion === ID.version ? items.number() : OLD_EXPANSION;
  const contents: Slice[] = [];
  const layers = Array.from({ length: layerCount }, () => {
    const [capacity, errorRate, probeCount, bitsPerItem] = [
      items.number(),
      items.double(),
      items.number(),
      items.double(),
    ];
    const [sizeBytes, power] = [Math.ceil(items.number() / 8), items.number()];
    contents.push(items.table(sizeBytes));
    return { capacity, errorRate, probeCount, bitsPerItem, sizeBytes, power, itemCount: items.number() };
  });
  items.end();
  const shape = { itemCount, options, expansion, layers };
  items.require(isSound(shape));
  items.requireRoom(sizeOfBloom(shape));
  const filter = BloomFilter.create(load.begin(BloomValue).record, shape);
  for (const [index, { at }] of filter.tables.entries()) filter.write(at, contents[index]);
}

export function encodeBloomHeader({ itemCount, options, expansion, layers }: BloomShape): Slice {
  const header = Buffer.alloc(Header.End + layers.length * LayerHeader.End);
  header.writeBigUInt64LE(BigInt(itemCount), Header.ItemCount);
  header.writeUInt32LE(layers.length, Header.LayerCount);
  header.writeUInt32LE(options, Header.Options);
  header.writeUInt32LE(expansion, Header.Expansion);
  for (const [index, layer] of layers.entries()) {
    const part = header.subarray(Header.End + index * LayerHeader.End);
    part.writeBigUInt64LE(BigInt(layer.sizeBytes), LayerHeader.SizeBytes);
    part.writeBigUInt64LE(BigInt(layer.sizeBytes * 8), LayerHeader.BitCount);
    part.writeBigUInt64LE(BigInt(layer.itemCount), LayerHeader.ItemCount);
    part.writeDoubleLE(layer.errorRate, LayerHeader.ErrorRate);
    part.writeDoubleLE(layer.bitsPerItem, LayerHeader.BitsPerItem);
    part.writeUInt32LE(layer.probeCount, LayerHeader.ProbeCount);
    part.writeBigUInt64LE(BigInt(layer.capacity), LayerHeader.Capacity);
    part.writeUInt8(layer.power, LayerHeader.Power);
  }
  return Slice.over(header);
}

/** Undefined for a damaged one. */
export function decodeBloomHeader(bytes: Slice): BloomShape | undefined {
  const header = bytes.toBuffer();
  const layerCount = (header.length - Header.End) / LayerHeader.End;
  if (layerCount < 1 || layerCount > MAX_LAYERS || layerCount !== header.readUInt32LE(Header.LayerCount))
    return undefined;
  const long = (at: number) => Number(header.readBigUInt64LE(at));
  const layers: BloomLayer[] = [];
  for (let at: number = Header.End; at < header.length; at += LayerHeader.End) {
    const sizeBytes = long(at + LayerHeader.SizeBytes);
    if (sizeBytes !== Math.ceil(long(at + LayerHeader.BitCount) / 8)) return undefined;
    layers.push({
      sizeBytes,
      itemCount: long(at + LayerHeader.ItemCount),
      errorRate: header.readDoubleLE(at + LayerHeader.ErrorRate),
      bitsPerItem: header.readDoubleLE(at + LayerHeader.BitsPerItem),
      probeCount: header.readUInt32LE(at + LayerHeader.ProbeCount),
      capacity: long(at + LayerHeader.Capacity),
      power: header[at + LayerHeader.Power],
    });
  }
  const [options, expansion] = [header.readUInt32LE(Header.Options), header.readUInt32LE(Header.Expansion)];
  const shape = { itemCount: long(Header.ItemCount), options, expansion, layers };
  return isSound(shape) ? shape : undefined;
}
