/**
 * A Bloom filter that is kept in a string, format 1. None is made any more, but its bits cannot be converted. Such
 * stored filters depend on every detail of the layout and of the probes. Numbers are little-endian.
 *
 *     header:  "BLOM" │ version: 2 │ expansion: 2, 0 if it does not scale │ error rate: 8, a double │ layers: 4 │ check: 4
 *     layer:   capacity: 4 │ size of its bits in bytes: 4 │ probes: 4 │ check: 4 │ items: 4 │ bits
 *
 * A check is the low half of the MurmurHash64A, with seed 0, of the fields before it. An item's probes are the outputs
 * of SplitMix64, started from the item's MurmurHash64A with seed 0: the upper 53 bits of each, as a fraction of the
 * layer's bits, which are numbered as for GETBIT. Probes that are a fixed step apart would be cheaper, but would keep
 * a small filter from reaching a low error rate.
 *
 * Items go into the last layer, and when that is full a larger one is added. Layer n, counting from 1, may be wrong
 * for 1/(n(n+1)) of the error rate. Those shares add up to less than 1, so the rate holds however far the filter grows.
 * A layer records its own dimensions, so reading one depends on no logarithm.
 */

import { byteOfBit, flipBit, getBit } from '../../bytes/bits.ts';
import { murmur64 } from '../../bytes/murmur64.ts';
import { Slice } from '../../bytes/slice.ts';
import { Word64 } from '../../bytes/word64.ts';
import type { StringValue } from '../string/string-value.ts';
import { Addition, type BloomSettings } from './bloom-filter.ts';

const MAGIC = Slice.of('BLOM');
const VERSION = 1;
const HASH_SEED = 0;

enum Header {
  Version = 4,
  Expansion = 6,
  ErrorRate = 8,
  LayerCount = 16,
  Check = 20,
  End = 24,
}

enum LayerHeader {
  Capacity = 0,
  SizeBytes = 4,
  ProbeCount = 8,
  Check = 12,
  ItemCount = 16,
  End = 20,
}

const MAX_LAYERS = 2048;
const MAX_PROBES = 1000;

const PROBE_STEP = Word64.of(0x9e37_79b9_7f4a_7c15n);
const PROBE_MIXER_1 = Word64.of(0xbf58_476d_1ce4_e5b9n);
const PROBE_MIXER_2 = Word64.of(0x94d0_49bb_1331_11ebn);
const probeState = new Word64();
const probe = new Word64();

interface LayerShape {
  readonly capacity: number;
  readonly sizeBytes: number;
  readonly probeCount: number;
}

/** Is told of every range of the string that is written. */
export interface Journal {
  record(offset: number, length: number): void;
}

const readWord = ({ region, start }: Slice, at: number) => region.view.getUint32(start + at, true);
const writeWord = ({ region, start }: Slice, at: number, word: number) => region.view.setUint32(start + at, word, true);
const checkOf = (bytes: Slice, from: number, to: number) => murmur64(bytes.sub(from, to), HASH_SEED).low >>> 0;

function nextProbe(bitCount: number): number {
  probe.copy(probeState.add(PROBE_STEP));
  probe.xorShifted(30).multiply(PROBE_MIXER_1).xorShifted(27).multiply(PROBE_MIXER_2).xorShifted(31);
  return Math.floor(probe.toFraction() * bitCount);
}

/** The half item and the extra bit make the textbook size an upper bound for small layers too (Goel and Gupta). */
function shapeLayer({ errorRate, capacity, expansion }: BloomSettings, ordinal: number): LayerShape {
  const share = expansion === 0 ? 1 : 1 / (ordinal * (ordinal + 1));
  const rate = Math.max(errorRate * share, 2 ** -MAX_PROBES);
  const probeCount = Math.max(Math.round(-Math.log2(rate)), 1);
  const bitCount = (-probeCount * (capacity + 0.5)) / Math.log1p(-(rate ** (1 / probeCount))) + 1;
  return { capacity, sizeBytes: Math.ceil(bitCount / 8), probeCount };
}

/** Where each layer starts, or undefined unless the string is a whole filter with sound headers. */
function findLayers(bytes: Slice): number[] | undefined {
  if (bytes.length < Header.End || !bytes.sub(0, MAGIC.length).equals(MAGIC)) return undefined;
  if (bytes.region.view.getUint16(bytes.start + Header.Version, true) !== VERSION) return undefined;
  if (readWord(bytes, Header.Check) !== checkOf(bytes, 0, Header.Check)) return undefined;
  const errorRate = bytes.region.view.getFloat64(bytes.start + Header.ErrorRate, true);
  const layerCount = readWord(bytes, Header.LayerCount);
  if (!(errorRate > 0 && errorRate < 1) || layerCount < 1 || layerCount > MAX_LAYERS) return undefined;
  const layers: number[] = [];
  let at: number = Header.End;
  while (layers.length < layerCount) {
    if (at + LayerHeader.End > bytes.length || !isSoundLayer(bytes, at)) return undefined;
    layers.push(at);
    at += LayerHeader.End + readWord(bytes, at + LayerHeader.SizeBytes);
  }
  return at === bytes.length ? layers : undefined;
}

function isSoundLayer(bytes: Slice, at: number): boolean {
  const capacity = readWord(bytes, at + LayerHeader.Capacity);
  return (
    readWord(bytes, at + LayerHeader.Check) === checkOf(bytes, at, at + LayerHeader.Check) &&
    readWord(bytes, at + LayerHeader.SizeBytes) > 0 &&
    readWord(bytes, at + LayerHeader.ProbeCount) <= MAX_PROBES &&
    readWord(bytes, at + LayerHeader.ItemCount) <= capacity &&
    capacity > 0
  );
}

export class StringFilter {
  journal: Journal | undefined = undefined;
  private readonly hash = new Word64();

  private constructor(
    readonly string: StringValue,
    private bytes: Slice,
    private readonly layers: number[],
  ) {}

  /** Undefined if the string is not a filter, or is a damaged one. */
  static open(string: StringValue): StringFilter | undefined {
    const { bytes } = string;
    const layers = findLayers(bytes);
    return layers && new StringFilter(string, bytes, layers);
  }

  get sizeBytes(): number {
    return this.bytes.length;
  }

  get layerCount(): number {
    return this.layers.length;
  }

  get capacity(): number {
    return this.total(LayerHeader.Capacity);
  }

  get itemCount(): number {
    return this.total(LayerHeader.ItemCount);
  }

  get expansion(): number {
    return this.bytes.region.view.getUint16(this.bytes.start + Header.Expansion, true);
  }

  has(item: Slice): boolean {
    this.hash.copy(murmur64(item, HASH_SEED));
    // The last layers are the largest, and so the likeliest.
    for (let index = this.layers.length - 1; index >= 0; index--) if (this.layerHas(this.layers[index])) return true;
    return false;
  }

  /** The string may grow up to `maxBytes`. */
  add(item: Slice, maxBytes: number): Addition {
    if (this.has(item)) return Addition.Present;
    if (this.lastField(LayerHeader.ItemCount) === this.lastField(LayerHeader.Capacity)) {
      if (this.expansion === 0) return Addition.Full;
      if (!this.grow(maxBytes)) return Addition.TooLarge;
    }
    this.addToLayer(this.layers[this.layers.length - 1]);
    return Addition.Added;
  }

  private total(field: LayerHeader): number {
    return this.layers.reduce((sum, layer) => sum + readWord(this.bytes, layer + field), 0);
  }

  private lastField(field: LayerHeader): number {
    return readWord(this.bytes, this.layers[this.layers.length - 1] + field);
  }

  private layerHas(layer: number): boolean {
    const { bytes } = this;
    const firstBit = (layer + LayerHeader.End) * 8;
    const bitCount = readWord(bytes, layer + LayerHeader.SizeBytes) * 8;
    probeState.copy(this.hash);
    for (let left = readWord(bytes, layer + LayerHeader.ProbeCount); left > 0; left--) {
      if (getBit(bytes, firstBit + nextProbe(bitCount)) === 0) return false;
    }
    return true;
  }

  /** The bytes, for a change to so many of them. */
  private change(offset: number, length: number): Slice {
    this.journal?.record(offset, length);
    return this.string.bytesToChange(offset, offset + length);
  }

  private addToLayer(layer: number): void {
    const { bytes } = this;
    const firstBit = (layer + LayerHeader.End) * 8;
    const bitCount = readWord(bytes, layer + LayerHeader.SizeBytes) * 8;
    probeState.copy(this.hash);
    for (let left = readWord(bytes, layer + LayerHeader.ProbeCount); left > 0; left--) {
      const position = firstBit + nextProbe(bitCount);
      if (getBit(bytes, position) === 1) continue;
      flipBit(this.change(byteOfBit(position), 1), position);
    }
    const countAt = layer + LayerHeader.ItemCount;
    writeWord(this.change(countAt, LayerHeader.End - LayerHeader.ItemCount), countAt, readWord(bytes, countAt) + 1);
  }

  private grow(maxBytes: number): boolean {
    const { bytes, expansion, layerCount } = this;
    const errorRate = bytes.region.view.getFloat64(bytes.start + Header.ErrorRate, true);
    const capacity = this.lastField(LayerHeader.Capacity) * expansion;
    const shape = shapeLayer({ errorRate, capacity, expansion }, layerCount + 1);
    const sizeBytes = bytes.length + LayerHeader.End + shape.sizeBytes;
    if (layerCount === MAX_LAYERS || sizeBytes > maxBytes) return false;
    this.bytes = this.string.resize(sizeBytes);
    this.startLayer(bytes.length, shape);
    return true;
  }

  private startLayer(at: number, { capacity, sizeBytes, probeCount }: LayerShape): void {
    const { journal } = this;
    const bytes = this.string.bytesToChange(0, Header.End);
    writeWord(bytes, at + LayerHeader.Capacity, capacity);
    writeWord(bytes, at + LayerHeader.SizeBytes, sizeBytes);
    writeWord(bytes, at + LayerHeader.ProbeCount, probeCount);
    writeWord(bytes, at + LayerHeader.Check, checkOf(bytes, at, at + LayerHeader.Check));
    writeWord(bytes, Header.LayerCount, this.layers.push(at));
    writeWord(bytes, Header.Check, checkOf(bytes, 0, Header.Check));
    // Writing the last byte stands for all the zeros before it.
    journal?.record(bytes.length - 1, 1);
    journal?.record(0, Header.End);
    journal?.record(at, LayerHeader.End);
  }
}
