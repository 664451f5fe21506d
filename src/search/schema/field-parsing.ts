/** Reads what follows SCHEMA. */
import { CommandError, echoed } from '../../core/command/errors.ts';
import { type Arguments, badArguments, Fault } from '../arguments.ts';
import { MAX_DIMENSIONS, MAX_FIELDS, MAX_LINK_COUNT, MAX_TEXT_FIELDS } from '../limits.ts';
import {
  COMPONENT_TYPES,
  type Definition,
  FIELD_TYPES,
  Field,
  type FieldFlag,
  type FieldType,
  METRICS,
  type VectorSettings,
} from './definition.ts';

const SORTING: readonly FieldFlag[] = ['SORTABLE', 'UNF', 'NOINDEX', 'INDEXMISSING'];
const FLAGS_OF: Record<FieldType, readonly FieldFlag[]> = {
  TEXT: [...SORTING, 'NOSTEM', 'WITHSUFFIXTRIE', 'INDEXEMPTY'],
  TAG: [...SORTING, 'CASESENSITIVE', 'WITHSUFFIXTRIE', 'INDEXEMPTY'],
  NUMERIC: SORTING,
  GEO: SORTING,
  GEOSHAPE: ['NOINDEX', 'INDEXMISSING'],
  VECTOR: ['INDEXMISSING'],
};

const BAD_MATCHER = new CommandError(
  'Matcher Format: <2 chars algorithm>:<2 chars language>. Support algorithms: double metaphone (dm). Supported languages: English (en), French (fr), Portuguese (pt) and Spanish (es)',
);
const NO_VAMANA = new CommandError('The SVS-VAMANA algorithm is not supported. Use HNSW or FLAT');
const MANDATORY_PARAMETERS = ['TYPE', 'DIM', 'DISTANCE_METRIC'];

function readVectorParameter(input: Arguments, settings: VectorSettings, name: string): void {
  const subject = `vector similarity ${settings.algorithm} index \`${name}\``;
  const isGraph = settings.algorithm === 'HNSW';
  if (name === 'TYPE') settings.componentType = input.choice(subject, COMPONENT_TYPES);
  else if (name === 'DIM') settings.dimensions = input.integer(subject, 1, MAX_DIMENSIONS);
  else if (name === 'DISTANCE_METRIC') settings.metric = input.choice(subject, METRICS);
  else if (name === 'INITIAL_CAP' || name === 'BLOCK_SIZE') input.count(subject);
  else if (isGraph && name === 'M') settings.linkCount = input.integer(subject, 2, MAX_LINK_COUNT);
  else if (isGraph && name === 'EF_CONSTRUCTION') settings.buildWidth = input.integer(subject, 1);
  else if (isGraph && name === 'EF_RUNTIME') settings.searchWidth = input.integer(subject, 1);
  else if (isGraph && name === 'EPSILON') settings.epsilon = input.number(subject);
  else throw badArguments(`algorithm ${settings.algorithm}`, name);
  if (settings.epsilon < 0) throw badArguments(subject, Fault.OutOfBounds);
}

function readVectorSettings(input: Arguments, settings: VectorSettings): void {
  if (input.accept('svs-vamana')) throw NO_VAMANA;
  settings.algorithm = input.choice('vector similarity algorithm', ['FLAT', 'HNSW']);
  const count = input.count('vector similarity number of parameters');
  if (count % 2 !== 0) {
    throw new CommandError(
      `Bad number of arguments for vector similarity index: got ${count} but expected even number as algorithm parameters (should be submitted as named arguments)`,
    );
  }
  const given = new Set<string>();
  for (let taken = 0; taken < count; taken += 2) {
    if (input.isDone) throw new CommandError(`Expected ${count} parameters but got ${taken}`);
    const name = input.word().toUpperCase();
    readVectorParameter(input, settings, name);
    given.add(name);
  }
  const lacking = MANDATORY_PARAMETERS.find((name) => !given.has(name));
  if (lacking === undefined) return;
  throw new CommandError(
    `Missing mandatory parameter: cannot create ${settings.algorithm} index without specifying ${lacking} argument`,
  );
}

function readSeparator(input: Arguments): string {
  const separator = input.bytes(new CommandError('SEPARATOR requires an argument'));
  if (separator.length === 1) return separator.toString();
  throw new CommandError(`Tag separator must be a single character. Got \`%s\`${echoed(separator)}`);
}

/** Returns false at an argument that is no option of this type, and so begins the next field. */
function readOption(input: Arguments, field: Field): boolean {
  const { type } = field;
  const flag = FLAGS_OF[type].find((candidate) => input.accept(candidate.toLowerCase()));
  if (flag) field.flags.add(flag);
  else if (type === 'TEXT' && input.accept('weight')) field.weight = input.number('weight');
  else if (type === 'TAG' && input.accept('separator')) field.separator = readSeparator(input);
  else if (type === 'GEOSHAPE' && input.accept('flat')) field.coordinates = 'FLAT';
  else if (type === 'GEOSHAPE' && input.accept('spherical')) field.coordinates = 'SPHERICAL';
  else if (type === 'TEXT' && input.accept('phonetic')) {
    field.isPhonetic = Boolean(input.choice(BAD_MATCHER, ['dm:en', 'dm:fr', 'dm:pt', 'dm:es']));
  } else return false;
  return true;
}

function checkPath({ selector, identifier, name }: Field, definition: Definition): void {
  if (selector.isPath) return;
  throw new CommandError(`Invalid JSONPath '${identifier}' in attribute '${name}' in index '${definition.name}'`);
}

function readField(input: Arguments, definition: Definition, earlier: readonly Field[]): Field {
  const identifier = input.text('SCHEMA');
  const name = input.accept('as') ? input.text(new CommandError('AS requires an argument')) : identifier;
  if (earlier.some((field) => field.name === name)) throw new CommandError(`Duplicate field in schema - ${name}`);
  if (input.isDone) throw new CommandError(`Field \`${name}\` does not have a type`);
  const type = input.choice(new CommandError(`Invalid field type for field \`${name}\``), FIELD_TYPES);
  const field = new Field(identifier, name, type);
  const { flags } = field;
  if (type === 'TAG' && definition.keyType === 'HASH') field.separator = ',';
  if (type === 'VECTOR') readVectorSettings(input, field.vector);
  while (readOption(input, field));
  if (field.isSortable && (type === 'NUMERIC' || flags.has('CASESENSITIVE'))) flags.add('UNF');
  if (!field.isIndexed && flags.has('INDEXMISSING')) {
    throw new CommandError(`'Field \`${name}\` cannot be defined with both \`NOINDEX\` and \`INDEXMISSING\``);
  }
  if (definition.keyType === 'JSON') checkPath(field, definition);
  return field;
}

export function countTextFields(fields: readonly Field[]): number {
  return fields.filter(({ type, isIndexed }) => type === 'TEXT' && isIndexed).length;
}

/** Reads to the end of the arguments, and gives the fields that would be added to the definition. */
export function readFields(input: Arguments, definition: Definition): Field[] {
  const fields = [...definition.fields];
  if (input.isDone) throw new CommandError('Fields arguments are missing');
  while (!input.isDone) {
    if (fields.length === MAX_FIELDS) throw new CommandError(`Schema is limited to ${MAX_FIELDS} fields`);
    fields.push(readField(input, definition, fields));
  }
  if (countTextFields(fields) > MAX_TEXT_FIELDS) {
    throw new CommandError(`Schema is limited to ${MAX_TEXT_FIELDS} TEXT fields`);
  }
  return fields.slice(definition.fields.length);
}
