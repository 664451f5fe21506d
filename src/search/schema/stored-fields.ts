/**
 * A field in a snapshot, as Redis has it.
 *
 *     field:   name │ identifier, if another │ type │ flags │ place among the sortable fields, or -1 │ by type:
 *     TEXT:    place among the text fields │ weight
 *     TAG:     flags │ separator
 *     VECTOR:  bytes of a vector │ algorithm │ for HNSW: inner algorithm, threshold
 *              │ component type │ dimensions │ metric │ whether a document may have several │ capacity, in version 24
 *              │ for FLAT: block size, in version 24 │ for HNSW: M, EF_CONSTRUCTION, EF_RUNTIME, and from 25 EPSILON
 *     shape:   coordinate system
 */
import { Slice } from '../../bytes/slice.ts';
import { blobBytesOf } from '../fields/vector-encoding.ts';
import { MAX_DIMENSIONS, MAX_LINK_COUNT } from '../limits.ts';
import {
  COMPONENT_TYPES,
  COORDINATE_SYSTEMS,
  type Definition,
  FIELD_TYPES,
  Field,
  type FieldFlag,
  METRICS,
  type VectorSettings,
} from './definition.ts';
import type { ItemReader, ItemWriter } from './stored-items.ts';

const FLAG_BITS = new Map<FieldFlag, number>([
  ['SORTABLE', 0x01],
  ['NOSTEM', 0x02],
  ['NOINDEX', 0x04],
  ['UNF', 0x20],
  ['WITHSUFFIXTRIE', 0x40],
  ['INDEXEMPTY', 0x100],
  ['INDEXMISSING', 0x200],
]);
const PHONETIC = 0x08;
const UNDEFINED_ORDER = 0x80;
const TYPE_BITS = FIELD_TYPES.map((_, index) => 1 << index);
const CASE_SENSITIVE = 0x01;
/** Redis sets these for every tag field. */
const USUAL_TAG_BITS = 0x06;
const NO_SEPARATOR = '\0';
const NO_PLACE = -1;
const NO_TEXT_PLACE = 0xffff;
export const FIRST_VERSION_WITH_EPSILON = 25;
const USUAL_CAPACITY = 1024;

enum Algorithm {
  Flat,
  Hnsw,
  Tiered,
}

/** Whether its path can lead to several values. */
export function selectsMany(field: Field, { keyType }: Definition): boolean {
  return keyType === 'JSON' && field.selector.path.singleSteps === undefined;
}

function saveVectorSettings(out: ItemWriter, settings: VectorSettings, isMultiple: boolean): void {
  const isGraph = settings.algorithm === 'HNSW';
  const isOld = out.version < FIRST_VERSION_WITH_EPSILON;
  out.integers(blobBytesOf(settings), ...(isGraph ? [Algorithm.Tiered, Algorithm.Hnsw, 0] : [Algorithm.Flat]));
  out.integers(COMPONENT_TYPES.indexOf(settings.componentType), settings.dimensions);
  out.integers(METRICS.indexOf(settings.metric), Number(isMultiple));
  if (isOld) out.integers(...(isGraph ? [USUAL_CAPACITY] : [USUAL_CAPACITY, USUAL_CAPACITY]));
  if (isGraph) out.integers(settings.linkCount, settings.buildWidth, settings.searchWidth);
  if (isGraph && !isOld) out.items.double(settings.epsilon);
}

function loadVectorSettings(input: ItemReader, settings: VectorSettings): void {
  const isOld = input.version < FIRST_VERSION_WITH_EPSILON;
  input.skip(1);
  const isGraph = input.between(Algorithm.Flat, Algorithm.Tiered) !== Algorithm.Flat;
  if (isGraph && input.integer() !== Algorithm.Hnsw) {
    input.items.reader.lack('a search index uses the SVS-VAMANA algorithm, which is not supported');
  }
  if (isGraph) input.skip(1);
  settings.componentType = input.oneOf(COMPONENT_TYPES);
  settings.dimensions = input.between(1, MAX_DIMENSIONS);
  settings.metric = input.oneOf(METRICS);
  input.skip(1);
  if (isOld) input.skip(isGraph ? 1 : 2);
  if (!isGraph) return;
  settings.algorithm = 'HNSW';
  settings.linkCount = input.between(2, MAX_LINK_COUNT);
  settings.buildWidth = input.between(1);
  settings.searchWidth = input.between(1);
  if (!isOld) settings.epsilon = input.items.double();
}

export function saveField(out: ItemWriter, field: Field, definition: Definition): void {
  const { name, identifier, type, flags } = field;
  const placeAmong = (test: (other: Field) => boolean) => definition.fields.filter(test).indexOf(field);
  const isMultiple = selectsMany(field, definition);
  let bits = (field.isPhonetic ? PHONETIC : 0) | (isMultiple && type === 'TEXT' ? UNDEFINED_ORDER : 0);
  for (const flag of flags) bits |= FLAG_BITS.get(flag) ?? 0;
  out.name(name);
  out.optionalName(identifier === name ? undefined : identifier);
  out.integers(
    TYPE_BITS[FIELD_TYPES.indexOf(type)],
    bits,
    placeAmong((other) => other.isSortable),
  );
  if (type === 'TEXT') {
    const place = placeAmong((other) => other.type === 'TEXT' && other.isIndexed);
    out.integers(place === NO_PLACE ? NO_TEXT_PLACE : place);
    out.items.double(field.weight);
  } else if (type === 'TAG') {
    out.integers(USUAL_TAG_BITS | (flags.has('CASESENSITIVE') ? CASE_SENSITIVE : 0));
    out.items.string(Slice.of(field.separator || NO_SEPARATOR));
  } else if (type === 'VECTOR') {
    saveVectorSettings(out, field.vector, isMultiple);
  } else if (type === 'GEOSHAPE') {
    out.integers(COORDINATE_SYSTEMS.indexOf(field.coordinates));
  }
}

export function loadField(input: ItemReader): Field {
  const name = input.name();
  const identifier = input.optionalName() ?? name;
  const type = FIELD_TYPES[TYPE_BITS.indexOf(input.integer())] ?? input.fail();
  const field = new Field(identifier, name, type);
  const bits = input.integer();
  for (const [flag, bit] of FLAG_BITS) if (bits & bit) field.flags.add(flag);
  field.isPhonetic = (bits & PHONETIC) !== 0;
  input.skip(1);
  if (type === 'TEXT') {
    input.skip(1);
    field.weight = input.items.double();
  } else if (type === 'TAG') {
    if (input.integer() & CASE_SENSITIVE) field.flags.add('CASESENSITIVE');
    field.separator = input.items.string().head(1).toString().replace(NO_SEPARATOR, '');
  } else if (type === 'VECTOR') {
    loadVectorSettings(input, field.vector);
  } else if (type === 'GEOSHAPE') {
    field.coordinates = input.oneOf(COORDINATE_SYSTEMS);
  }
  return field;
}
