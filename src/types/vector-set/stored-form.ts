/**
 * A vector set is stored with its graph, as the items of the module type "vectorset":
 *
 *     set:      dimensions │ element count │ M << 8 + quantisation │ flags │ [input dimensions │ matrix] │ element …
 *     element:  name │ [attributes] │ components │ count of the integers that follow │ id │ version << 24 + level │
 *               layer 0 │ … │ layer `level` │ range << 32 + length
 *     layer:    link count │ capacity │ id … │ longest link's distance << 32 + its index         (the last in version 1)
 *
 * Floats are given by their bits. Elements come in any order, and every link is listed at both its ends.
 */

import { Slice } from '../../bytes/slice.ts';
import type { ValueSteps } from '../../core/keyspace/type-definition.ts';
import type { ValueLoad } from '../../core/keyspace/value-load.ts';
import { ModuleReader, ModuleWriter } from '../../core/rdb/module-values.ts';
import type { RdbReader } from '../../core/rdb/reader.ts';
import { refuseRepeat } from '../../core/rdb/rows.ts';
import type { RdbOutput } from '../../core/rdb/writer.ts';
import type { Capture } from '../../core/structures/capture.ts';
import { distanceOf } from '../../core/structures/hnsw/distances.ts';
import { MAX_LEVEL } from '../../core/structures/hnsw/graph.ts';
import { NO_NODE, type NodeId } from '../../core/structures/hnsw/nodes.ts';
import { measureRestoredLinks } from '../../core/structures/hnsw/restoring.ts';
import { readInt64, writeInt64 } from '../../numbers/int64.ts';
import { matrixBytes } from './projection.ts';
import { MAX_DIMENSIONS, Quantisation } from './quantisation.ts';
import { StoredIds } from './stored-ids.ts';
import { DEFAULT_LINK_COUNT, MAX_LINK_COUNT, MIN_LINK_COUNT, VectorSet } from './vector-set.ts';
import { MODULE_ID, VectorSetValue } from './vector-set-value.ts';

const HAS_MATRIX = 1;
const HAS_ATTRIBUTES = 2;
const LINK_COUNT_SHIFT = 8;
const BYTE_MASK = 0xff;
const VERSION_SHIFT = 24;
const ELEMENT_VERSION = 1;
/** The id, the level and the floats; and in each layer the count, the capacity and the longest link. */
const ELEMENT_INTEGERS = 3;
const LAYER_INTEGERS = 3;
/** Redis lets a list outgrow its usual capacity, up to this. */
const MAX_CAPACITY = 4 * MAX_LINK_COUNT;
const NO_ATTRIBUTES = new Slice();

/** The two halves of an integer. */
const halves = new DataView(new ArrayBuffer(8));
const LOW = 0;
const HIGH = 4;

function writeElement(items: ModuleWriter, set: VectorSet, id: NodeId, hasAttributes: boolean): void {
  const { format } = set;
  const { nodes } = set.graph;
  const vector = set.vectorOf(id);
  const level = nodes.levelOf(id);
  const layers = Array.from({ length: level + 1 }, (_, layer) => nodes.linksOf(id, layer));
  items.string(set.nameOf(id));
  if (hasAttributes) items.string(set.attributesOf(id) ?? NO_ATTRIBUTES);
  items.string(format.componentsOf(vector));
  items.integer(layers.reduce((total, { count }) => total + LAYER_INTEGERS + count, ELEMENT_INTEGERS));
  items.integer(id + 1);
  items.integer((ELEMENT_VERSION << VERSION_SHIFT) | level);
  for (const links of layers) {
    const { count } = links;
    items.integer(count);
    items.integer(links.capacity);
    for (let index = 0; index < count; index++) items.integer(links.idAt(index) + 1);
    const longest = links.findLongest();
    halves.setInt32(LOW, longest, true);
    halves.setFloat32(HIGH, count === 0 ? 0 : distanceOf(links.distanceAt(longest)), true);
    items.integer(readInt64(halves, 0));
  }
  halves.setFloat32(LOW, format.lengthOf(vector), true);
  halves.setFloat32(HIGH, format.rangeOf(vector), true);
  items.integer(readInt64(halves, 0));
}

export function saveSet(set: VectorSet, out: RdbOutput, isInPieces: boolean): Capture | undefined {
  const items = new ModuleWriter(out, MODULE_ID);
  const { quantisation, dimensions, inputDimensions, linkCount } = set.settings;
  const hasAttributes = set.attributedCount > 0;
  let left = set.size;
  items.integer(dimensions);
  items.integer(left);
  items.integer((linkCount << LINK_COUNT_SHIFT) | quantisation);
  items.integer((inputDimensions > 0 ? HAS_MATRIX : 0) | (hasAttributes ? HAS_ATTRIBUTES : 0));
  if (inputDimensions > 0) {
    items.integer(inputDimensions);
    items.string(set.matrix);
  }
  const write = (id: NodeId): void => {
    writeElement(items, set, id, hasAttributes);
    if (--left === 0) items.end();
  };
  return isInPieces ? set.graph.capture(write) : void set.graph.forEach(write);
}

class SetReader {
  private readonly reader: RdbReader;
  private readonly items: ModuleReader;

  constructor(private readonly load: ValueLoad) {
    this.reader = load.reader;
    this.items = new ModuleReader(load.reader);
  }

  *read(): Generator<void> {
    const { load, reader, items } = this;
    if (load.moduleVersion !== MODULE_ID.version) reader.lack(`it is a vector set in encoding ${load.moduleVersion}`);
    const dimensions = this.integer('a number of dimensions', 1, MAX_DIMENSIONS);
    const count = this.integer('a number of elements', 0, reader.leftBytes);
    const { set, hasAttributes } = this.readSettings(dimensions);
    const { nodes } = set.graph;
    const ids = new StoredIds(load.store.random, () =>
      nodes.idLimit < count ? nodes.takeId() : this.fail('a link to no element'),
    );
    const vector = Slice.allocate(set.format.vectorBytes);
    for (let left = count; left > 0; left--) {
      this.readElement(set, ids, vector, hasAttributes);
      yield;
    }
    items.end();
    set.addedCount = ids.highest;
    for (let id = 0; id < count; id++) {
      if (!measureRestoredLinks(nodes, set.format, id)) this.fail('a link that does not go both ways');
      yield;
    }
  }

  private readSettings(dimensions: number): { set: VectorSet; hasAttributes: boolean } {
    const packed = this.integer('an M', 0, (MAX_LINK_COUNT << LINK_COUNT_SHIFT) | BYTE_MASK);
    const quantisation = packed & BYTE_MASK;
    const linkCount = packed >> LINK_COUNT_SHIFT || DEFAULT_LINK_COUNT;
    if (!(quantisation in Quantisation) || linkCount < MIN_LINK_COUNT) this.fail('an unknown quantisation or M');
    const flags = this.integer('flags', 0, HAS_MATRIX | HAS_ATTRIBUTES);
    const inputDimensions = flags & HAS_MATRIX ? this.integer('a number of dimensions', dimensions, MAX_DIMENSIONS) : 0;
    const set = this.load
      .begin(VectorSetValue)
      .hold(new VectorSet(this.load.store, { quantisation, dimensions, inputDimensions, linkCount }));
    if (inputDimensions > 0) {
      const stored = this.bytes('a matrix', matrixBytes(inputDimensions, dimensions));
      const { region, start } = set.allocateMatrix();
      stored.copyTo(region, start);
    }
    return { set, hasAttributes: (flags & HAS_ATTRIBUTES) !== 0 };
  }

  private readElement(set: VectorSet, ids: StoredIds, vector: Slice, hasAttributes: boolean): void {
    const { items } = this;
    const name = items.string();
    const attributes = hasAttributes ? items.string() : NO_ATTRIBUTES;
    const components = this.bytes('a vector', set.format.componentBytes);
    let integersLeft = this.integer('a count') - ELEMENT_INTEGERS;
    const id = ids.nodeOf(this.integer('an id'));
    const packed = this.integer('a version', 0, ((ELEMENT_VERSION + 1) << VERSION_SHIFT) - 1);
    const hasLongest = packed >> VERSION_SHIFT > 0;
    if ((packed & BYTE_MASK) > MAX_LEVEL) this.fail('a level out of range');
    const linksByLayer: NodeId[][] = [];
    while (linksByLayer.length <= (packed & BYTE_MASK)) {
      const links: NodeId[] = [];
      const linkCount = this.integer('a number of links', 0, MAX_CAPACITY);
      this.integer('a capacity', linkCount, MAX_CAPACITY);
      while (links.length < linkCount) links.push(ids.nodeOf(this.integer('an id')));
      if (hasLongest) items.integer();
      integersLeft -= linkCount + LAYER_INTEGERS - Number(!hasLongest);
      linksByLayer.push(links);
    }
    writeInt64(halves, 0, items.integer());
    if (integersLeft !== 0) this.fail('an element of the wrong length');
    if (set.graph.nodes.has(id) || set.find(name) !== NO_NODE) refuseRepeat(this.reader);
    set.format.assemble(vector, components, halves.getFloat32(LOW, true), halves.getFloat32(HIGH, true));
    set.restore(id, name, vector, linksByLayer);
    set.setAttributes(id, attributes);
  }

  private integer(subject: string, min = 0, max = Number.MAX_SAFE_INTEGER): number {
    const value = this.items.integer();
    return typeof value === 'number' && value >= min && value <= max ? value : this.fail(`${subject} out of range`);
  }

  private bytes(subject: string, length: number): Slice {
    const bytes = this.items.string();
    return bytes.length === length ? bytes : this.fail(`${subject} of the wrong length`);
  }

  private fail(fault: string): never {
    return this.reader.fail(`a vector set has ${fault}`);
  }
}

export function loadSet(load: ValueLoad): ValueSteps {
  return new SetReader(load).read();
}
