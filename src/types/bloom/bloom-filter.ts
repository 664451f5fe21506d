/**
 * A scalable Bloom filter, bit for bit as RedisBloom has it.
 *
 *     block:  fields │ layer …
 *     layer:  fields │ bits, the lowest of each byte first
 *
 * An item has two hashes, a and b, and probe i is a + i·b in 64 bits, modulo the layer's bits. Items go into the last
 * layer. When that is full, a larger one with half its error rate is added, so the rates add up to twice the first.
 */

import { murmur32 } from '../../bytes/murmur32.ts';
import { murmur64WithSeed } from '../../bytes/murmur64.ts';
import type { Slice } from '../../bytes/slice.ts';
import { Word64 } from '../../bytes/word64.ts';
import type { KeyRecord } from '../../core/keyspace/key-record.ts';
import { MAX_SKETCH_BYTES, Sketch, type Table } from '../probabilistic/sketch.ts';

enum Field {
  ItemCount = 8,
  Options = 16,
  Expansion = 24,
  LastLayerAt = 32,
  End = 40,
}

enum LayerField {
  SizeBytes = 0,
  Modulus = 8,
  ProbeCount = 16,
  ItemCount = 24,
  Capacity = 32,
  ErrorRate = 40,
  BitsPerItem = 48,
  Power = 56,
  End = 64,
}

export enum BloomOption {
  /** Layers are not rounded up to a power of two. */
  Unrounded = 1,
  WideHashes = 4,
  NonScaling = 8,
}

export interface BloomSettings {
  readonly errorRate: number;
  readonly capacity: number;
  /** How many times the capacity of the layer before a new layer has, or 0 for a filter that does not scale. */
  readonly expansion: number;
}

export interface BloomLayer {
  readonly sizeBytes: number;
  readonly probeCount: number;
  readonly itemCount: number;
  readonly capacity: number;
  readonly errorRate: number;
  readonly bitsPerItem: number;
  /** Unless this is 0, the layer uses 2 to this power of bits. Only old versions of RedisBloom make such layers. */
  readonly power: number;
}

/** All of a filter but its bits. */
export interface BloomShape {
  readonly itemCount: number;
  readonly options: number;
  readonly expansion: number;
  readonly layers: readonly BloomLayer[];
}

export enum Addition {
  Added,
  Present,
  /** It does not scale, and is at its capacity. */
  Full,
  /** Another layer would pass a limit. */
  TooLarge,
}

const WIDE_SEED = Word64.of(0xc6a4_a793_5bd1_e995n);
const NARROW_SEED = 0x9747_b28c;
// biome-ignore lint/suspicious/noApproximativeNumericConstant: the number of probes depends on just these digits
const LN2 = 0.693147180559945;
const LN2_SQUARED = 0.480453013918201;
const TIGHTENING = 0.5;
/** What RedisBloom stores for a filter that does not scale. */
const UNUSED_EXPANSION = 2;

const first = new Word64();
const stride = new Word64();

/** The bytes of a layer that the probes last reached, by their offset in the block, and the bit of each. */
const probedOffsets: number[] = [];
const probedMasks: number[] = [];

/** For a number below 2^53. A multiplication is much quicker than a division, but its quotient may be one off. */
function reduce(number: number, modulus: number, inverse: number): number {
  const rest = number - Math.floor(number * inverse) * modulus;
  if (rest < 0) return rest + modulus;
  return rest < modulus ? rest : rest - modulus;
}

/** Exact for a modulus up to 2^36, since no step then passes 2^53. */
function remainder(high: number, low: number, modulus: number, inverse: number): number {
  const upper = reduce((high >>> 0) * 0x1_0000 + (low >>> 16), modulus, inverse);
  return reduce(upper * 0x1_0000 + (low & 0xffff), modulus, inverse);
}

function shapeLayer(capacity: number, errorRate: number): BloomLayer {
  const bitsPerItem = -Math.log(errorRate) / LN2_SQUARED;
  const sizeBytes = 8 * Math.ceil(Math.max(Math.floor(capacity * bitsPerItem), 1) / 64);
  return {
    sizeBytes,
    probeCount: Math.ceil(LN2 * bitsPerItem),
    itemCount: 0,
    capacity,
    errorRate,
    bitsPerItem,
    power: 0,
  };
}

export function shapeBloom({ errorRate, capacity, expansion }: BloomSettings): BloomShape {
  return {
    itemCount: 0,
    options: BloomOption.Unrounded | BloomOption.WideHashes | (expansion === 0 ? BloomOption.NonScaling : 0),
    expansion: expansion || UNUSED_EXPANSION,
    layers: [shapeLayer(capacity, expansion === 0 ? errorRate : errorRate * TIGHTENING)],
  };
}

export function sizeOfBloom({ layers }: BloomShape): number {
  return layers.reduce((sum, { sizeBytes }) => sum + LayerField.End + sizeBytes, Field.End as number);
}

export class BloomFilter extends Sketch {
  static create(record: KeyRecord, shape: BloomShape): BloomFilter {
    const filter = new BloomFilter(record, sizeOfBloom(shape));
    filter.set(Field.ItemCount, shape.itemCount);
    filter.set(Field.Options, shape.options);
    filter.set(Field.Expansion, shape.expansion);
    let at: number = Field.End;
    for (const layer of shape.layers) at = filter.startLayer(at, layer);
    return filter;
  }

  get itemCount(): number {
    return this.get(Field.ItemCount);
  }

  get sizeBytes(): number {
    return this.length;
  }

  get layerCount(): number {
    return this.tables.length;
  }

  get capacity(): number {
    return this.shape.layers.reduce((sum, { capacity }) => sum + capacity, 0);
  }

  get expansion(): number {
    return this.get(Field.Options) & BloomOption.NonScaling ? 0 : this.get(Field.Expansion);
  }

  get tables(): Table[] {
    const tables: Table[] = [];
    for (let at: number = Field.End; at < this.length; at = this.layerAfter(at)) {
      tables.push({ at: at + LayerField.End, length: this.get(at + LayerField.SizeBytes) });
    }
    return tables;
  }

  get shape(): BloomShape {
    const layers = this.tables.map(({ at, length }) => {
      const field = (offset: LayerField) => this.get(at - LayerField.End + offset);
      return {
        sizeBytes: length,
        probeCount: field(LayerField.ProbeCount),
        itemCount: field(LayerField.ItemCount),
        capacity: field(LayerField.Capacity),
        errorRate: field(LayerField.ErrorRate),
        bitsPerItem: field(LayerField.BitsPerItem),
        power: field(LayerField.Power),
      };
    });
    return {
      itemCount: this.itemCount,
      options: this.get(Field.Options),
      expansion: this.get(Field.Expansion),
      layers,
    };
  }

  has(item: Slice): boolean {
    if (this.get(Field.Options) & BloomOption.WideHashes) {
      first.copy(murmur64WithSeed(item, WIDE_SEED));
      stride.copy(murmur64WithSeed(item, first));
    } else {
      first.set(0, murmur32(item, NARROW_SEED));
      stride.set(0, murmur32(item, first.low));
    }
    const { length } = this;
    for (let at: number = Field.End; at < length; at = this.layerAfter(at)) if (this.layerHas(at)) return true;
    return false;
  }

  add(item: Slice): Addition {
    if (this.has(item)) return Addition.Present;
    const last = this.get(Field.LastLayerAt);
    if (this.get(last + LayerField.ItemCount) >= this.get(last + LayerField.Capacity)) {
      if (this.expansion === 0) return Addition.Full;
      if (!this.grow(last)) return Addition.TooLarge;
      this.placeProbes(this.get(Field.LastLayerAt));
    }
    this.addToLayer(this.get(Field.LastLayerAt));
    this.set(Field.ItemCount, this.itemCount + 1);
    this.changed();
    return Addition.Added;
  }

  private layerAfter(at: number): number {
    return (at + LayerField.End + this.get(at + LayerField.SizeBytes)) | 0;
  }

  /** It makes all the probes, with no branch on what they find, so that their cache misses overlap. */
  private layerHas(layer: number): boolean {
    const { bytes } = this.region;
    const { start } = this;
    const count = this.placeProbes(layer);
    let missing = 0;
    for (let index = 0; index < count; index++) missing |= probedMasks[index] & ~bytes[start + probedOffsets[index]];
    return missing === 0;
  }

  /** Returns their number. */
  private placeProbes(layer: number): number {
    const modulus = this.get(layer + LayerField.Modulus);
    const inverse = 1 / modulus;
    const count = this.get(layer + LayerField.ProbeCount) | 0;
    let { high, low } = first;
    for (let index = 0; index < count; index++) {
      const bit = remainder(high, low, modulus, inverse);
      probedOffsets[index] = (layer + LayerField.End + bit / 8) | 0;
      probedMasks[index] = 1 << (bit & 7);
      low = (low + stride.low) | 0;
      high = (high + stride.high + (low >>> 0 < stride.low >>> 0 ? 1 : 0)) | 0;
    }
    return count;
  }

  /** The probes must have been placed in this layer. */
  private addToLayer(layer: number): void {
    const { bytes } = this.region;
    for (let index = (this.get(layer + LayerField.ProbeCount) | 0) - 1; index >= 0; index--) {
      this.willChange(probedOffsets[index], 1);
      bytes[this.start + probedOffsets[index]] |= probedMasks[index];
    }
    this.set(layer + LayerField.ItemCount, this.get(layer + LayerField.ItemCount) + 1);
  }

  /** An error rate that has been halved to 0 asks for endless bits, which bounds the number of layers. */
  private grow(last: number): boolean {
    const { length } = this;
    const capacity = this.get(last + LayerField.Capacity) * this.expansion;
    const layer = shapeLayer(capacity, this.get(last + LayerField.ErrorRate) * TIGHTENING);
    const newLength = length + LayerField.End + layer.sizeBytes;
    if (newLength > MAX_SKETCH_BYTES) return false;
    this.resize(newLength);
    this.startLayer(length, layer);
    return true;
  }

  private startLayer(at: number, layer: BloomLayer): number {
    this.set(at + LayerField.SizeBytes, layer.sizeBytes);
    this.set(at + LayerField.Modulus, layer.power > 0 ? 2 ** layer.power : layer.sizeBytes * 8);
    this.set(at + LayerField.ProbeCount, layer.probeCount);
    this.set(at + LayerField.ItemCount, layer.itemCount);
    this.set(at + LayerField.Capacity, layer.capacity);
    this.set(at + LayerField.ErrorRate, layer.errorRate);
    this.set(at + LayerField.BitsPerItem, layer.bitsPerItem);
    this.set(at + LayerField.Power, layer.power);
    this.set(Field.LastLayerAt, at);
    return this.layerAfter(at);
  }
}
