/** A parsed query in the words of FT.EXPLAIN. */
import { CommandError } from '../../core/command/errors.ts';
import { formatFixed } from '../../numbers/double.ts';
import { formatNumber } from '../expressions/values.ts';
import { showTerm } from '../fields/variants.ts';
import type { SearchIndex } from '../indexing/search-index.ts';
import type { Field } from '../schema/definition.ts';
import { readingsOf } from './expansion.ts';
import type { QueryOptions } from './options.ts';
import { childrenOf, fieldsOf, type NearestNode, type QueryNode, type VectorRangeNode } from './syntax.ts';

type Lines = string[];

const OPENINGS = { and: 'INTERSECT {', phrase: 'EXACT {', or: 'UNION {', not: 'NOT{', optional: 'OPTIONAL{' };

/** A line counts once for each level that it is nested in, as the work does. */
const MAX_WRITTEN_BYTES = 32 * 1024 ** 2;
const LINE_BYTES = 16;
const TOO_LONG = new CommandError('The query is too long to explain');

const fixed = (value: number) => formatFixed(value, 6);
const block = (opening: string, inner: Lines, closing = '}') => [opening, ...inner.map((line) => `  ${line}`), closing];

function aboutVector({ blobName, field, distanceName }: NearestNode | VectorRangeNode): string {
  const named = distanceName === undefined ? '' : `, yields distance as \`${distanceName}\``;
  return `\`$${blobName}\` in vector index associated with field @${field.name}${named}`;
}

/** For a node that is one line. */
function lineFor(node: QueryNode): string {
  switch (node.kind) {
    case 'term':
      return node.text || '""';
    case 'prefix':
      return `PREFIX{${node.text}*}`;
    case 'suffix':
      return `SUFFIX{*${node.text}}`;
    case 'infix':
      return `INFIX{*${node.text}*}`;
    case 'wildcard':
    case 'fuzzy':
      return `${node.kind.toUpperCase()}{${node.text}}`;
    case 'range': {
      const [from, to] = [node.min, node.max].map(({ isOpen }) => (isOpen ? '<' : '<='));
      return `NUMERIC {${fixed(node.min.value)} ${from} @${node.field.name} ${to} ${fixed(node.max.value)}}`;
    }
    case 'circle': {
      const { field, center, radius, unit } = node;
      return `GEO ${field.name}:{${fixed(center.longitude)},${fixed(center.latitude)} --> ${fixed(radius)} ${unit}}`;
    }
    case 'shape':
      return `GEOSHAPE{${node.relation} ${node.text}}`;
    case 'missing':
      return `ISMISSING{${node.field.name}}`;
    case 'keys':
      return `IDS {${node.keys.join(',')}}`;
    case 'vector-range':
      return `VECTOR {Vectors that are within ${formatNumber(node.radius)} distance radius from ${aboutVector(node)}}`;
    default:
      return node.kind === 'all' ? '<WILDCARD>' : '<empty>';
  }
}

function attributesOf({ weight = 1, slop = -1, isInOrder }: QueryNode): string {
  const attributes = [
    ...(weight === 1 ? [] : [`$weight: ${formatNumber(weight)};`]),
    ...(slop < 0 ? [] : [`$slop: ${slop};`]),
    ...(slop < 0 && !isInOrder ? [] : [`$inorder: ${isInOrder ?? false};`]),
  ];
  return attributes.length === 0 ? '' : ` => { ${attributes.join(' ')} }`;
}

class Explainer {
  private writtenBytes = 0;

  constructor(
    private readonly index: SearchIndex,
    private readonly options: QueryOptions,
  ) {}

  explain(node: QueryNode, outerFields: readonly Field[], isOuterConfined: boolean): Lines {
    const fields = fieldsOf(node, outerFields);
    const isConfined = isOuterConfined || node.fields !== undefined;
    const isAboutText = 'text' in node || childrenOf(node).length > 0;
    const label = isConfined && isAboutText ? this.labelFor(fields) : '';
    const inner = childrenOf(node).flatMap((child) => this.explain(child, fields, isConfined));
    const lines = this.linesFor(node, inner, fields, label);
    lines[0] = label + lines[0];
    lines[lines.length - 1] += attributesOf(node);
    this.count(lines);
    return lines;
  }

  private labelFor(fields: readonly Field[]): string {
    const names = fields.map(({ name }) => name);
    this.count(names);
    return `@${names.join('|') || 'NULL'}:`;
  }

  private count(texts: readonly string[]): void {
    for (const { length } of texts) this.writtenBytes += LINE_BYTES + length;
    if (this.writtenBytes > MAX_WRITTEN_BYTES) throw TOO_LONG;
  }

  private linesFor(node: QueryNode, inner: Lines, fields: readonly Field[], label: string): Lines {
    if ('children' in node || 'child' in node) return block(OPENINGS[node.kind], inner);
    if (node.kind === 'tag') return block(`TAG:@${node.field.name} {`, node.values.map(lineFor));
    if (node.kind === 'nearest') {
      const clause = `{K=${node.count} nearest vectors to ${aboutVector(node)}}`;
      return node.filter.kind === 'all' ? [`VECTOR ${clause}`] : block('VECTOR {', inner, `} => ${clause}`);
    }
    const [, ...others] = node.kind === 'term' ? readingsOf(node, fields, this.index.definition, this.options) : [];
    if (others.length === 0) return [lineFor(node)];
    const readings = [lineFor(node), ...others.map(({ term }) => `${showTerm(term)}(expanded)`)];
    return block(
      OPENINGS.or,
      readings.map((reading) => label + reading),
    );
  }
}

export function explain(root: QueryNode, fields: readonly Field[], index: SearchIndex, options: QueryOptions): Lines {
  return new Explainer(index, options).explain(root, fields, options.fieldNames !== undefined);
}
