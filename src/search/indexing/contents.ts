import type { Slice } from '../../bytes/slice.ts';
import type { Config } from '../../config/config.ts';
import type { Relocate } from '../../core/memory/ref.ts';
import type { StructureContext } from '../../core/structures/hash-table.ts';
import { parseDouble } from '../../numbers/double.ts';
import { Selector } from '../documents/selector.ts';
import type { Source } from '../documents/source.ts';
import type { FieldIndex } from '../fields/field-index.ts';
import { NumberIndex } from '../fields/number-index.ts';
import { geohashOfPlace } from '../fields/places.ts';
import { ShapeIndex } from '../fields/shape-index.ts';
import { SortKeys } from '../fields/sort-keys.ts';
import { TagIndex, tagsOf } from '../fields/tag-index.ts';
import { TextIndex } from '../fields/text-index.ts';
import { VectorIndex } from '../fields/vector-index.ts';
import type { Definition, Field } from '../schema/definition.ts';
import { NO_ID } from '../storage/numbered-entries.ts';
import { Space, type Steps } from '../storage/space.ts';
import { Documents } from './documents.ts';
import { Expiries } from './expiries.ts';

const USES = ['documents', 'text', 'tags', 'numbers', 'vectors', 'shapes', 'sorting'] as const;
type Use = (typeof USES)[number];

/** All that an index keeps in the arena: its documents, and a part for each field. */
export class Contents {
  readonly spaces: Readonly<Record<Use, Space>>;
  readonly documents: Documents;
  readonly expiries: Expiries;
  readonly text: TextIndex;
  /** Its tags are the identifiers of the INDEXMISSING fields that a document lacks. */
  readonly missing: TagIndex;
  readonly tags = new Map<Field, TagIndex>();
  /** For NUMERIC and GEO. */
  readonly numbers = new Map<Field, NumberIndex>();
  readonly vectors = new Map<Field, VectorIndex>();
  readonly shapes = new Map<Field, ShapeIndex>();
  readonly sortKeys = new Map<Field, SortKeys>();
  private readonly ownScores: NumberIndex | undefined;
  private readonly watchedForAbsence: Field[] = [];
  private readonly parts: FieldIndex[] = [];

  constructor(
    context: StructureContext,
    private readonly definition: Definition,
    config: Config,
  ) {
    const spaces = Object.fromEntries(USES.map((use) => [use, new Space(context)])) as Record<Use, Space>;
    const { scoreField } = definition;
    this.spaces = spaces;
    this.documents = new Documents(spaces.documents);
    this.expiries = new Expiries(spaces.documents);
    this.text = new TextIndex(spaces.text, definition, config);
    this.missing = new TagIndex(spaces.tags, (source) => this.lackedBy(source));
    this.ownScores = scoreField === undefined ? undefined : this.addScores(new Selector(scoreField));
    for (const field of definition.fields) this.addField(field);
  }

  get sizeBytes(): number {
    return Object.values(this.spaces).reduce((total, space) => total + space.totalBytes, 0);
  }

  /** What a document's scores are multiplied by. */
  scoreOf(id: number): number {
    const own = this.ownScores === undefined ? Number.NaN : this.ownScores.values.firstOf(id);
    return Number.isNaN(own) ? this.definition.score : own;
  }

  addField(field: Field): void {
    const { type } = field;
    if (field.isIndexed || type === 'NUMERIC') this.addPartFor(field);
    if (field.isSortable && type !== 'NUMERIC')
      this.add(this.sortKeys, field, new SortKeys(this.spaces.sorting, field));
    if (field.flags.has('INDEXMISSING') && this.watchedForAbsence.push(field) === 1) this.parts.push(this.missing);
  }

  /** Adds a document or brings it up to date. If it cannot be indexed, this throws a CommandError and changes nothing. */
  put(key: Slice, source: Source): void {
    const { parts } = this;
    const values = parts.map((part) => part.read(source));
    const id = this.documents.stamp(key);
    for (let index = 0; index < parts.length; index++) parts[index].set(id, values[index]);
  }

  remove(key: Slice): void {
    const id = this.documents.idOf(key);
    if (id === NO_ID) return;
    for (const part of this.parts) part.set(id, undefined);
    this.documents.remove(id);
  }

  *compact(relocate: Relocate): Steps {
    for (const space of Object.values(this.spaces)) yield* space.compact(relocate);
  }

  *release(): Steps {
    for (const space of Object.values(this.spaces)) yield* space.release();
  }

  private addPartFor(field: Field): void {
    const { spaces } = this;
    const placesOf = (source: Source) => source.textsOf(field)?.map(geohashOfPlace);
    switch (field.type) {
      case 'TEXT':
        if (this.text.fields.push(field) === 1) this.parts.push(this.text);
        break;
      case 'TAG':
        this.add(this.tags, field, new TagIndex(spaces.tags, (source) => tagsOf(source, field)));
        break;
      case 'NUMERIC':
        this.add(this.numbers, field, new NumberIndex(spaces.numbers, (source) => source.numbersOf(field)));
        break;
      case 'GEO':
        this.add(this.numbers, field, new NumberIndex(spaces.numbers, placesOf));
        break;
      case 'VECTOR':
        this.add(this.vectors, field, new VectorIndex(spaces.vectors, field));
        break;
      case 'GEOSHAPE':
        this.add(this.shapes, field, new ShapeIndex(spaces.shapes, field));
    }
  }

  private add<Part extends FieldIndex>(partsByField: Map<Field, Part>, field: Field, part: Part): void {
    partsByField.set(field, part);
    this.parts.push(part);
  }

  /** A score that is no number is passed over. */
  private addScores(selector: Selector): NumberIndex {
    const scores = new NumberIndex(this.spaces.documents, (source) => {
      const text = source.scalarAt(selector);
      const score = text && parseDouble(text);
      return score === undefined ? undefined : [Math.fround(score)];
    });
    this.parts.push(scores);
    return scores;
  }

  private lackedBy(source: Source): Slice[] {
    return this.watchedForAbsence.filter((field) => !source.has(field)).map(({ selector }) => selector.bytes);
  }
}
