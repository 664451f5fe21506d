/**
 * The shapes of a field: the text of each, and its bounds.
 *
 * The west edges are kept in order, in one tree for each power of 16 that the widths reach. A shape that overlaps a
 * query has its west edge at most one width before the query's, so each tree has a single short range to give, and a
 * few huge shapes do not widen the range of the small ones.
 */
import type { Slice } from '../../bytes/slice.ts';
import { toText } from '../../core/command/args.ts';
import { CommandError } from '../../core/command/errors.ts';
import type { Source } from '../documents/source.ts';
import type { Field } from '../schema/definition.ts';
import { type Bounds, boundsOf } from '../shapes/bounds.ts';
import type { Shape } from '../shapes/relations.ts';
import { parseShape } from '../shapes/wkt.ts';
import { BytesColumn } from '../storage/bytes-column.ts';
import { ListColumn } from '../storage/list-column.ts';
import { NumberTree } from '../storage/number-tree.ts';
import type { Space } from '../storage/space.ts';
import type { FieldIndex } from './field-index.ts';

const WIDTH_BASE = 16;
const MIN_WIDTH = 2 ** -32;

interface Outline {
  readonly text: Slice;
  readonly bounds: Bounds;
}

export function overlap(a: Bounds, b: Bounds): boolean {
  return a[0] <= b[2] && b[0] <= a[2] && a[1] <= b[3] && b[1] <= a[3];
}

function widthClassOf([minX, , maxX]: Bounds): number {
  let width = MIN_WIDTH;
  while (width <= maxX - minX && Number.isFinite(width)) width *= WIDTH_BASE;
  return width;
}

export class ShapeIndex implements FieldIndex<Outline> {
  private readonly texts: BytesColumn;
  private readonly bounds: ListColumn;
  private readonly treesByWidth = new Map<number, NumberTree>();

  constructor(
    private readonly space: Space,
    private readonly field: Field,
  ) {
    this.texts = new BytesColumn(space);
    this.bounds = new ListColumn(space);
  }

  /** The first document from this one on that has a shape, or END. */
  nextId(from: number): number {
    return this.texts.nextFilled(from);
  }

  boundsOf(id: number): Bounds | undefined {
    const bounds = this.bounds.get(id);
    return bounds.length === 0 ? undefined : (bounds as unknown as Bounds);
  }

  /** The document must have one. */
  textOf(id: number): string {
    return toText(this.texts.get(id) as Slice);
  }

  parse(text: string): Shape {
    return parseShape(text, this.field.coordinates);
  }

  /** About how many documents `forEachNear` would visit. */
  estimateNear([minX, , maxX]: Bounds): number {
    return [...this.treesByWidth].reduce(
      (total, [width, tree]) => total + tree.estimate({ min: minX - width, max: maxX }),
      0,
    );
  }

  /** Visits every document whose bounds overlap these, and some others. */
  forEachNear([minX, , maxX]: Bounds, visit: (id: number) => void): void {
    for (const [width, tree] of this.treesByWidth) tree.forEach({ min: minX - width, max: maxX }, visit);
  }

  read(source: Source): Outline | undefined {
    const [text, another] = source.textsOf(this.field) ?? [];
    if (another) throw new CommandError('A GEOSHAPE field cannot hold several shapes');
    if (text === undefined) return undefined;
    const bounds = boundsOf(this.parse(toText(text)));
    if (bounds.some(Number.isNaN)) throw new CommandError('Invalid geometry: its coordinates are too large');
    return { text, bounds };
  }

  set(id: number, outline: Outline | undefined): void {
    if (outline && this.texts.get(id)?.equals(outline.text)) return;
    const former = this.boundsOf(id);
    if (former) this.treeFor(former).remove(former[0], id);
    if (outline) this.treeFor(outline.bounds).add(outline.bounds[0], id);
    this.texts.set(id, outline?.text);
    this.bounds.set(id, outline?.bounds ?? []);
  }

  private treeFor(bounds: Bounds): NumberTree {
    const width = widthClassOf(bounds);
    const tree = this.treesByWidth.get(width) ?? new NumberTree(this.space);
    this.treesByWidth.set(width, tree);
    return tree;
  }
}
