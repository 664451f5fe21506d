/** The parts of a query that are about one field which is not text: tags, ranges, places, shapes and vectors. */
import { Slice } from '../../bytes/slice.ts';
import { CommandError } from '../../core/command/errors.ts';
import { formatFixed } from '../../numbers/double.ts';
import type { Point } from '../../types/sorted-set/geo/geohash.ts';
import { formatNumber } from '../expressions/values.ts';
import { foldCase } from '../fields/tag-index.ts';
import { blobBytesOf } from '../fields/vector-encoding.ts';
import type { Field, FieldType } from '../schema/definition.ts';
import { RELATIONS, type Relation } from '../shapes/relations.ts';
import { readAttributes, setVectorOption, VECTOR_FAULT } from './attributes.ts';
import type { Comparison, Token } from './lexer.ts';
import { NEEDS_INDEXEMPTY, type Operands } from './operands.ts';
import type { Bound, CircleNode, NearestNode, PatternNode, QueryNode, TermNode } from './syntax.ts';

const METERS_BY_UNIT = new Map(Object.entries({ m: 1, km: 1000, mi: 1609.34, ft: 0.3048 }));
const LOWEST: Bound = { value: Number.NEGATIVE_INFINITY, isOpen: false };
const HIGHEST: Bound = { value: Number.POSITIVE_INFINITY, isOpen: false };
/** In a tag, a backslash before a letter or a digit is itself. */
const TAG_ESCAPE = /\\([^\w\x80-\xff]|_)/g;

function about(input: Operands, name: Token, type: FieldType, nodeFor: (field: Field) => QueryNode): QueryNode {
  const field = input.fieldOf(name, type);
  return field ? nodeFor(field) : { kind: 'nothing' };
}

/** Several words are one tag, with a space between each two. */
function readTag(input: Operands): TermNode | PatternNode {
  const plain = (token: Token) => input.rawTextOf(token).replace(TAG_ESCAPE, '$1');
  const { affix, kind } = input.token;
  if (affix) return { kind: affix, text: plain(input.take()) };
  if (kind === 'wildcard') return { kind, text: readWildcard(input) };
  const words = [plain(input.isAtValue || kind === 'quoted' ? input.take() : input.fail())];
  while (input.isAtValue) words.push(plain(input.take()));
  return { kind: 'term', text: words.join(' '), isVerbatim: true };
}

/** `w'$name'` takes its pattern from a parameter. */
export function readWildcard(input: Operands): string {
  const token = input.take();
  return /^\$\w+$/.test(token.text)
    ? input.rawTextOf({ ...token, kind: 'parameter', text: token.text.slice(1) })
    : token.text;
}

/** After `@field:{`. */
export function readTags(input: Operands, name: Token): QueryNode {
  const given = [readTag(input)];
  while (input.accept('|')) given.push(readTag(input));
  input.expect('}');
  return about(input, name, 'TAG', (field) => {
    const { flags } = field;
    if (!flags.has('INDEXEMPTY') && given.some(({ kind, text }) => kind === 'term' && !text)) throw NEEDS_INDEXEMPTY;
    const folded = (value: TermNode | PatternNode) => ({ ...value, text: foldCase(Slice.of(value.text)).toString() });
    return { kind: 'tag', field, values: flags.has('CASESENSITIVE') ? given : given.map(folded) };
  });
}

export function rangeOf(field: Field, min: Bound, max: Bound): QueryNode {
  if (min.value <= max.value) return { kind: 'range', field, min, max };
  const [from, to] = [min, max].map(({ value }) => formatFixed(value, 6));
  throw new CommandError(`Invalid numeric range (min > max): @${field.name}:[${from} ${to}]`);
}

export function circleOf(field: Field, center: Point, radius: number, givenUnit: string): CircleNode {
  const unit = givenUnit.toLowerCase();
  const unitMeters = METERS_BY_UNIT.get(unit);
  if (unitMeters === undefined) throw new CommandError('Invalid GeoFilter unit');
  if (Math.abs(center.longitude) > 180 || Math.abs(center.latitude) > 90) {
    throw new CommandError('Invalid GeoFilter lat/lon');
  }
  if (radius <= 0) throw new CommandError('Invalid GeoFilter radius');
  return { kind: 'circle', field, center, radius, unit, unitMeters };
}

/** After `@field` and an operator such as `>=`. */
export function readComparison(input: Operands, name: Token, operator: Comparison): QueryNode {
  const field = input.fieldOf(name, 'NUMERIC') as Field;
  const bound = { value: input.takeNumber(), isOpen: operator === '<' || operator === '>' };
  if (operator === '==') return rangeOf(field, bound, bound);
  if (operator === '!=') return { kind: 'not', child: rangeOf(field, bound, bound) };
  return operator[0] === '<' ? rangeOf(field, LOWEST, bound) : rangeOf(field, bound, HIGHEST);
}

function readBound(input: Operands): Bound {
  const isOpen = input.accept('(') !== undefined;
  return { value: input.takeNumber(), isOpen };
}

/** A range has one number or two, and a circle three and a unit. */
function readNumbers(input: Operands, name: Token): QueryNode {
  const min = readBound(input);
  const max = input.isAt(']') && !min.isOpen && !input.isFirstDialect ? min : readBound(input);
  if (input.isAt(']')) return about(input, name, 'NUMERIC', (field) => rangeOf(field, min, max));
  const radius = input.takeNumber();
  const unit = input.takeValue();
  const center = { longitude: min.value, latitude: max.value };
  return about(input, name, 'GEO', (field) => circleOf(field, center, radius, unit));
}

function readVector(input: Operands, name: Token) {
  const field = input.fieldOf(name, 'VECTOR') as Field;
  const token = input.expect('parameter');
  const blob = input.parameterOf(token);
  const expectedBytes = blobBytesOf(field.vector);
  if (blob.length === expectedBytes) return { field, blob, blobName: token.text };
  throw new CommandError(
    `${VECTOR_FAULT} query: query vector blob size (${blob.length}) does not match index's expected size (${expectedBytes}).`,
  );
}

function readVectorRange(input: Operands, name: Token): QueryNode {
  const radius = input.takeNumber();
  const vector = readVector(input, name);
  if (radius >= 0) return { kind: 'vector-range', ...vector, radius, distanceName: undefined };
  throw new CommandError(`${VECTOR_FAULT} query: negative radius (${formatNumber(radius)}) given in a range query`);
}

function readShape(input: Operands, name: Token): QueryNode {
  const relation = input.token.text.toUpperCase() as Relation;
  if (!Object.hasOwn(RELATIONS, relation)) input.fail();
  input.take();
  const text = input.textOf(input.expect('parameter'));
  return about(input, name, 'GEOSHAPE', (field) => ({ kind: 'shape', field, relation, text }));
}

/** After `@field:[`. */
export function readBrackets(input: Operands, name: Token): QueryNode {
  const hasKeyword = input.isAt('word') && !input.isFirstDialect;
  const read = !hasKeyword ? readNumbers : input.acceptWord('vector_range') ? readVectorRange : readShape;
  const node = read(input, name);
  input.expect(']');
  return node;
}

/** After `=>[`. */
export function readNearest(input: Operands, filter: QueryNode): NearestNode {
  if (!input.acceptWord('knn') || (input.isAt('number') && !/^\d+$/.test(input.token.text))) input.fail();
  const { text: countName } = input.token;
  const count = input.takeNumber();
  if (!Number.isInteger(count) || count < 0) {
    throw new CommandError(`Invalid numeric value (${formatNumber(count)}) for parameter \`${countName}\``);
  }
  const vector = readVector(input, input.expect('field'));
  const node: NearestNode = { kind: 'nearest', ...vector, count, filter, distanceName: `__${vector.field.name}_score` };
  while (!input.accept(']')) {
    const option = input.expect('word').text.toLowerCase();
    setVectorOption(node, option === 'as' ? 'yield_distance_as' : option, input.takeValue());
  }
  readAttributes(input, node);
  return node;
}
