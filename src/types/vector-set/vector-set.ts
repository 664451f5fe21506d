/**
 * A vector set: a graph with a node for each element, and the elements' names. A node's two words for its owner are
 * the entry of its name, and its attributes or NULL. Those are kept as the key of an entry with no payload.
 */
import { Slice } from '../../bytes/slice.ts';
import { NULL, type Ref, type Relocate } from '../../core/memory/ref.ts';
import { ArenaAccount } from '../../core/structures/arena-account.ts';
import type { DescriptorReader, DescriptorWriter } from '../../core/structures/descriptor.ts';
import { createEntry, keyOf } from '../../core/structures/entry.ts';
import type { HashTable, StructureContext } from '../../core/structures/hash-table.ts';
import { Graph, type GraphOwner } from '../../core/structures/hnsw/graph.ts';
import { NO_NODE, type NodeId } from '../../core/structures/hnsw/nodes.ts';
import { fillOrRelease, type LargeValue } from '../../core/structures/large-value.ts';
import { ID_BYTES, Names } from './names.ts';
import { matrixBytes } from './projection.ts';
import { type Quantisation, VectorFormat } from './quantisation.ts';

export const DEFAULT_LINK_COUNT = 16;
export const MIN_LINK_COUNT = 4;
export const MAX_LINK_COUNT = 4096;

/** What the first VADD settles. */
export interface Settings {
  readonly quantisation: Quantisation;
  readonly dimensions: number;
  /** Before REDUCE, or 0 without it. */
  readonly inputDimensions: number;
  /** M */
  readonly linkCount: number;
}

const ENTRY_WORD = 0;
const ATTRIBUTES_WORD = 1;
const SET_HEAP_BYTES = 400;
/** Compaction's cursor is an id at first, and then this much more than a cursor of the names. */
const NAMES_PHASE = 2 ** 40;

let madeCount = 0;

export class VectorSet implements LargeValue, GraphOwner {
  readonly format: VectorFormat;
  readonly graph: Graph;
  readonly names: Names;
  /** Tells it from the other sets that this server has made. */
  readonly serial: number;
  /** How many vectors it has been given, as VINFO reports it. */
  addedCount = 0;
  attributedCount = 0;
  private readonly account: ArenaAccount;
  private matrixBlock = NULL;

  /** An empty one, or the one that the rest of a descriptor stands for. */
  constructor(
    private readonly context: StructureContext,
    readonly settings: Settings,
    descriptor?: DescriptorReader,
  ) {
    this.account = new ArenaAccount(context.arena);
    this.format = new VectorFormat(settings.quantisation, settings.dimensions);
    this.graph = new Graph(this.account, context.random, this, this.format, settings.linkCount, descriptor);
    this.names = new Names(context, descriptor);
    this.serial = descriptor ? Number(descriptor.int64()) : madeCount++;
    if (descriptor === undefined) return;
    this.addedCount = Number(descriptor.int64());
    this.attributedCount = descriptor.word();
    this.account.sizeBytes = descriptor.word();
    this.matrixBlock = descriptor.ref();
  }

  park(out: DescriptorWriter): void {
    const { quantisation, dimensions, inputDimensions, linkCount } = this.settings;
    for (const word of [quantisation, dimensions, inputDimensions, linkCount]) out.word(word);
    this.graph.park(out);
    this.names.park(out);
    out.int64(this.serial);
    out.int64(this.addedCount);
    out.word(this.attributedCount);
    out.word(this.account.sizeBytes);
    out.word(this.matrixBlock);
  }

  get isParkable(): boolean {
    return this.graph.isParkable && this.names.table.isParkable;
  }

  get size(): number {
    return this.graph.size;
  }

  get sizeBytes(): number {
    return this.account.sizeBytes + this.names.sizeBytes;
  }

  get heapBytes(): number {
    return SET_HEAP_BYTES + this.graph.heapBytes + this.names.heapBytes;
  }

  get lookUpTable(): HashTable {
    return this.names.table;
  }

  /** The matrix of a set that has `inputDimensions`. */
  get matrix(): Slice {
    const { arena } = this.context;
    const sizeBytes = matrixBytes(this.settings.inputDimensions, this.settings.dimensions);
    return new Slice().set(arena.regionOf(this.matrixBlock), arena.offsetOf(this.matrixBlock), sizeBytes);
  }

  /** Gives it that matrix, for the caller to fill. */
  allocateMatrix(): Slice {
    this.matrixBlock = this.account.allocate(matrixBytes(this.settings.inputDimensions, this.settings.dimensions));
    return this.matrix;
  }

  /** NO_NODE if there is no such element. An id is valid until the set changes. */
  find(name: Slice): NodeId {
    const entry = this.names.table.find(name);
    return entry === NULL ? NO_NODE : this.names.idOf(entry);
  }

  nameOf(id: NodeId): Slice {
    return keyOf(this.context.arena, this.entryOf(id));
  }

  vectorOf(id: NodeId): Slice {
    return this.graph.nodes.vectorOf(id);
  }

  attributesOf(id: NodeId, into?: Slice): Slice | undefined {
    const block = this.attributesBlockOf(id);
    return block === NULL ? undefined : keyOf(this.context.arena, block, into);
  }

  /** Empty text takes them away. */
  setAttributes(id: NodeId, text: Slice): void {
    const block = text.length === 0 ? NULL : this.createEntry(text, 0);
    this.graph.willChange(id);
    this.freeAttributes(id);
    this.graph.nodes.setOwnerWord(id, ATTRIBUTES_WORD, block);
    if (block !== NULL) this.attributedCount++;
  }

  /** Adds an element or replaces its vector, and returns its id. `width` is the EF of the search for its neighbours. */
  put(name: Slice, vector: Slice, width: number): NodeId {
    const { graph, names } = this;
    const existing = names.table.find(name);
    this.addedCount++;
    if (existing !== NULL && this.vectorOf(names.idOf(existing)).equals(vector)) return names.idOf(existing);
    const entry = existing === NULL ? this.addNew(name, vector) : this.moveToNewNode(existing, vector);
    graph.connect(names.idOf(entry), width);
    return names.idOf(entry);
  }

  /** Adds an element that is being loaded. See `Graph.restore`. */
  restore(id: NodeId, name: Slice, vector: Slice, linksByLayer: readonly (readonly NodeId[])[]): void {
    this.graph.restore(id, vector, linksByLayer);
    this.names.add(this.bind(this.createEntry(name, ID_BYTES), id));
  }

  remove(id: NodeId): void {
    this.graph.willChange(id);
    this.names.remove(this.nameOf(id));
    this.freeTexts(id);
    this.graph.remove(id);
  }

  renumbered(id: NodeId): void {
    this.names.setId(this.entryOf(id), id);
  }

  clone(): VectorSet {
    return fillOrRelease(new VectorSet(this.context, this.settings), (copy) => {
      const { account, graph } = copy;
      if (this.matrixBlock !== NULL) copy.matrixBlock = account.duplicate(this.matrixBlock);
      graph.copyNodesOf(this.graph);
      graph.forEach((id) => {
        const attributes = this.attributesBlockOf(id);
        if (attributes !== NULL) graph.nodes.setOwnerWord(id, ATTRIBUTES_WORD, account.duplicate(attributes));
        copy.names.add(copy.bind(account.duplicate(this.entryOf(id)), id));
      });
      copy.addedCount = this.addedCount;
      copy.attributedCount = this.attributedCount;
    });
  }

  release(effort: number): boolean {
    if (!this.graph.release(effort, (id) => this.freeTexts(id)) || !this.names.release(effort)) return false;
    if (this.matrixBlock !== NULL) this.account.free(this.matrixBlock);
    return true;
  }

  compact(cursor: number, relocate: Relocate): number {
    const { graph, names } = this;
    if (cursor >= NAMES_PHASE) {
      const next = names.compact(cursor - NAMES_PHASE, relocate, (entry) => this.bind(entry, names.idOf(entry)));
      return next === 0 ? 0 : NAMES_PHASE + next;
    }
    if (cursor === 0 && this.matrixBlock !== NULL) this.matrixBlock = relocate(this.matrixBlock);
    const relocateAttributes = (id: NodeId): void => {
      const block = this.attributesBlockOf(id);
      if (block !== NULL) graph.nodes.setOwnerWord(id, ATTRIBUTES_WORD, relocate(block));
    };
    return graph.compact(cursor, relocate, relocateAttributes) || NAMES_PHASE;
  }

  /** Either the name or the node may be a large block, and be refused. */
  private addNew(name: Slice, vector: Slice): Ref {
    const entry = this.createEntry(name, ID_BYTES);
    try {
      this.bind(entry, this.graph.create(vector));
    } catch (error) {
      this.account.free(entry);
      throw error;
    }
    this.names.add(entry);
    return entry;
  }

  private moveToNewNode(entry: Ref, vector: Slice): Ref {
    const { graph } = this;
    const id = graph.create(vector);
    const old = this.names.idOf(entry);
    graph.nodes.setOwnerWord(id, ATTRIBUTES_WORD, this.attributesBlockOf(old));
    this.bind(entry, id);
    graph.remove(old);
    return entry;
  }

  private bind(entry: Ref, id: NodeId): Ref {
    this.names.setId(entry, id);
    this.graph.nodes.setOwnerWord(id, ENTRY_WORD, entry);
    return entry;
  }

  private entryOf(id: NodeId): Ref {
    return this.graph.nodes.ownerWord(id, ENTRY_WORD) as Ref;
  }

  private attributesBlockOf(id: NodeId): Ref {
    return this.graph.nodes.ownerWord(id, ATTRIBUTES_WORD) as Ref;
  }

  private createEntry(text: Slice, payloadBytes: number): Ref {
    const { arena } = this.context;
    const entry = createEntry(arena, text, payloadBytes);
    this.account.sizeBytes += arena.capacityOf(entry);
    return entry;
  }

  private freeAttributes(id: NodeId): void {
    const block = this.attributesBlockOf(id);
    if (block === NULL) return;
    this.account.free(block);
    this.attributedCount--;
  }

  /** A load or a copy that ran out of memory may have left a node with no name. */
  private freeTexts(id: NodeId): void {
    if (this.entryOf(id) !== NULL) this.account.free(this.entryOf(id));
    this.freeAttributes(id);
  }
}

export function unparkSet(context: StructureContext, descriptor: DescriptorReader): VectorSet {
  const quantisation = descriptor.word();
  const dimensions = descriptor.word();
  const inputDimensions = descriptor.word();
  const linkCount = descriptor.word();
  return new VectorSet(context, { quantisation, dimensions, inputDimensions, linkCount }, descriptor);
}
