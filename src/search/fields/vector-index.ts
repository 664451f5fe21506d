/**
 * The vectors of a field, in two tiers: a flat list, which a query scans, and for HNSW a graph, which it walks.
 *
 * Linking a vector into the graph costs as much as indexing fifty documents. So a write only appends it to the list,
 * and background work moves it on. A query looks at both tiers, and misses nothing meanwhile. Once the list is as long
 * as a query can scan in a few milliseconds, each write links a vector itself.
 *
 * A node's two words are its document, and its place among that document's vectors.
 */
import type { Slice } from '../../bytes/slice.ts';
import type { Relocate } from '../../core/memory/ref.ts';
import { Graph, type GraphOwner } from '../../core/structures/hnsw/graph.ts';
import { NO_NODE, type NodeId, Nodes } from '../../core/structures/hnsw/nodes.ts';
import type { Searchable } from '../../core/structures/hnsw/search.ts';
import type { Source } from '../documents/source.ts';
import type { Field } from '../schema/definition.ts';
import { ListColumn } from '../storage/list-column.ts';
import { follow, type Space, type Steps, type Structure, until } from '../storage/space.ts';
import type { FieldIndex } from './field-index.ts';
import { VectorLayout } from './vector-encoding.ts';

export const DOCUMENT_WORD = 0;
const ORDINAL_WORD = 1;
/** Of the list, where each vector counts for its own bytes and these for reaching it. */
const MAX_WAITING_BYTES = 96 * 1024 ** 2;
const REACHING_BYTES = 256;
/** A wider search for a new node's neighbours would hold up other clients, and gain nothing. */
const MAX_BUILD_WIDTH = 4096;
const NODES_IN_A_STEP = 256;

/** Where a vector is: a node of the graph or, inverted, of the list. */
export type Place = number;

export class VectorIndex implements FieldIndex<Slice[]>, GraphOwner, Structure {
  readonly layout: VectorLayout;
  readonly list: Searchable;
  readonly graph: Graph;
  readonly places: ListColumn;
  /** How many documents have a vector, and the most vectors that one has had. */
  documentCount = 0;
  peakCount = 1;

  constructor(
    private readonly space: Space,
    readonly field: Field,
  ) {
    space.enrol(this);
    this.layout = new VectorLayout(field.vector);
    this.list = { nodes: new Nodes(space, this.layout.vectorBytes), metric: this.layout, entry: NO_NODE };
    this.graph = new Graph(space, space.context.random, this, this.layout, field.vector.linkCount);
    this.places = new ListColumn(space);
  }

  /** How many vectors have yet to be linked. */
  get waitingCount(): number {
    return this.field.vector.algorithm === 'HNSW' ? this.list.nodes.idLimit : 0;
  }

  nodesOf(isListed: boolean): Nodes {
    return isListed ? this.list.nodes : this.graph.nodes;
  }

  vectorAt(place: Place): Slice {
    return this.nodesOf(place < 0).vectorOf(place < 0 ? ~place : place);
  }

  documentAt(place: Place): number {
    return this.nodesOf(place < 0).ownerWord(place < 0 ? ~place : place, DOCUMENT_WORD);
  }

  read(source: Source): Slice[] | undefined {
    return source.vectorsOf(this.field);
  }

  set(id: number, blobs: readonly Slice[] = []): void {
    const { places, layout } = this;
    const { nodes } = this.list;
    const formerCount = places.lengthOf(id);
    const isHeld = (blob: Slice, ordinal: number) => layout.holds(this.vectorAt(places.at(id, ordinal)), blob);
    if (formerCount === blobs.length && blobs.every(isHeld)) return;
    // Each removal may renumber the document's other vectors, so their places are read one at a time.
    for (let ordinal = 0; ordinal < formerCount; ordinal++) this.removeAt(places.at(id, ordinal));
    places.set(
      id,
      blobs.map((blob, ordinal) => {
        const node = nodes.takeId();
        nodes.create(node, layout.encode(blob), []);
        nodes.setOwnerWord(node, DOCUMENT_WORD, id);
        nodes.setOwnerWord(node, ORDINAL_WORD, ordinal);
        return ~node;
      }),
    );
    this.documentCount += Math.sign(blobs.length) - Math.sign(formerCount);
    this.peakCount = Math.max(this.peakCount, blobs.length);
    while (this.waitingCount * (layout.vectorBytes + REACHING_BYTES) > MAX_WAITING_BYTES) this.linkOne();
  }

  /** One must be waiting. It is drawn at random, since a graph is better for not being built in the data's order. */
  linkOne(): void {
    const { graph } = this;
    const { nodes } = this.list;
    const waiting = this.space.context.random.below(nodes.idLimit);
    const node = graph.create(nodes.vectorOf(waiting));
    graph.nodes.setOwnerWord(node, DOCUMENT_WORD, nodes.ownerWord(waiting, DOCUMENT_WORD));
    graph.nodes.setOwnerWord(node, ORDINAL_WORD, nodes.ownerWord(waiting, ORDINAL_WORD));
    this.renumbered(node);
    this.removeAt(~waiting);
    graph.connect(node, Math.min(this.field.vector.buildWidth, MAX_BUILD_WIDTH));
  }

  renumbered(node: NodeId): void {
    this.notePlace(this.graph.nodes, node, node);
  }

  *compact(relocate: Relocate): Steps {
    const { nodes } = this.list;
    yield* follow((cursor) => this.graph.compact(cursor, relocate, () => {}));
    for (let node = 0; node < nodes.idLimit; node++) {
      nodes.setBlock(node, relocate(nodes.blockOf(node)));
      if (node % NODES_IN_A_STEP === 0) yield;
    }
    nodes.relocateDirectory(relocate);
  }

  *release(): Steps {
    const { nodes } = this.list;
    yield* until(() => this.graph.release(NODES_IN_A_STEP, () => {}));
    while (nodes.idLimit > 0) {
      nodes.free(--nodes.idLimit);
      if (nodes.idLimit % NODES_IN_A_STEP === 0) yield;
    }
    nodes.freeDirectory();
  }

  private notePlace(nodes: Nodes, node: NodeId, place: Place): void {
    this.places.setAt(nodes.ownerWord(node, DOCUMENT_WORD), nodes.ownerWord(node, ORDINAL_WORD), place);
  }

  /** The last of the list fills the gap. */
  private removeAt(place: Place): void {
    if (place >= 0) {
      this.graph.remove(place);
      return;
    }
    const { nodes } = this.list;
    const last = nodes.idLimit - 1;
    nodes.free(~place);
    nodes.setBlock(~place, nodes.blockOf(last));
    if (~place !== last) this.notePlace(nodes, ~place, place);
    nodes.dropLastId();
  }
}
