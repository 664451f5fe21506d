/** What FT.CREATE says of an index. */
import { Selector } from '../documents/selector.ts';
import type { CoordinateSystem } from '../shapes/surfaces.ts';
import type { Language } from '../text/languages.ts';
import { DEFAULT_STOP_WORDS, type StopWords } from '../text/stop-words.ts';

// These lists are in the order of the numbers that a snapshot has for them.
export const FIELD_TYPES = ['TEXT', 'NUMERIC', 'GEO', 'TAG', 'VECTOR', 'GEOSHAPE'] as const;
export const COMPONENT_TYPES = ['FLOAT32', 'FLOAT64', 'BFLOAT16', 'FLOAT16', 'INT8', 'UINT8'] as const;
export const METRICS = ['L2', 'IP', 'COSINE'] as const;
export const COORDINATE_SYSTEMS = ['FLAT', 'SPHERICAL'] as const;

export type KeyType = 'HASH' | 'JSON';
export type FieldType = (typeof FIELD_TYPES)[number];
export type ComponentType = (typeof COMPONENT_TYPES)[number];

/** In the order in which FT.INFO lists them. */
export const FIELD_FLAGS = [
  'CASESENSITIVE',
  'SORTABLE',
  'UNF',
  'NOSTEM',
  'NOINDEX',
  'WITHSUFFIXTRIE',
  'INDEXEMPTY',
  'INDEXMISSING',
] as const;
export type FieldFlag = (typeof FIELD_FLAGS)[number];

/** Likewise. */
export const INDEX_OPTIONS = ['NOFREQS', 'NOFIELDS', 'NOOFFSETS', 'NOHL', 'MAXTEXTFIELDS'] as const;
export type IndexOption = (typeof INDEX_OPTIONS)[number];

export const DEFAULT_SEARCH_WIDTH = 10;
export const DEFAULT_EPSILON = 0.01;

export class VectorSettings {
  algorithm: 'FLAT' | 'HNSW' = 'FLAT';
  componentType: ComponentType = 'FLOAT32';
  dimensions = 0;
  metric: (typeof METRICS)[number] = 'L2';
  /** M, EF_CONSTRUCTION, EF_RUNTIME and EPSILON. */
  linkCount = 16;
  buildWidth = 200;
  searchWidth = DEFAULT_SEARCH_WIDTH;
  epsilon = DEFAULT_EPSILON;
}

export class Field {
  readonly selector: Selector;
  readonly flags = new Set<FieldFlag>();
  /** Of TEXT. */
  weight = 1;
  isPhonetic = false;
  /** Of TAG: one character, or none. */
  separator = '';
  readonly vector = new VectorSettings();
  /** Of GEOSHAPE. */
  coordinates: CoordinateSystem = 'SPHERICAL';

  /** `identifier` is a field of a hash or a path in a JSON document, and `name` is what queries call it. */
  constructor(
    readonly identifier: string,
    readonly name: string,
    readonly type: FieldType,
  ) {
    this.selector = new Selector(identifier);
  }

  get isSortable(): boolean {
    return this.flags.has('SORTABLE');
  }

  get isIndexed(): boolean {
    return !this.flags.has('NOINDEX');
  }

  get isStemmed(): boolean {
    return !this.flags.has('NOSTEM');
  }
}

export class Definition {
  keyType: KeyType = 'HASH';
  prefixes: readonly string[] = [''];
  filter: string | undefined = undefined;
  language: Language = 'english';
  score = 1;
  /** Where a document has a language, a score or a payload of its own. */
  languageField: string | undefined = undefined;
  scoreField: string | undefined = undefined;
  payloadField: string | undefined = undefined;
  stopWords: StopWords = DEFAULT_STOP_WORDS;
  readonly options = new Set<IndexOption>();
  /** INDEXALL, which is only reported: the ids of all documents are always at hand. */
  indexesAll = false;
  /** How long a TEMPORARY index lives unused. */
  idleLimitMs: number | undefined = undefined;
  readonly fields: Field[] = [];
  /** The groups that each term belongs to. */
  readonly synonyms = new Map<string, string[]>();
  readonly aliases = new Set<string>();

  constructor(readonly name: string) {}
}
