import type { Slice } from '../../bytes/slice.ts';
import { CommandError } from '../../core/command/errors.ts';
import type { ReplyValue } from '../../core/command/reply.ts';
import type { KeyRecord } from '../../core/keyspace/key-record.ts';
import { type JsonNode, selectValues, toJson, toJsonArray } from '../../types/json/json.lazy.ts';
import { blobOf } from '../fields/vector-encoding.ts';
import type { Field } from '../schema/definition.ts';
import { Selector } from './selector.ts';
import { checkValueCount, loadedText } from './sizes.ts';
import type { Format, Loaded, Schema, Source } from './source.ts';

const ROOT = new Selector('$');

function childrenOf(node: JsonNode): JsonNode[] {
  const children: JsonNode[] = [];
  for (let child = node.firstChild; child; child = child.nextSibling) checkValueCount(children.push(child));
  return children;
}

function unsuited({ type }: JsonNode, field: Field): CommandError {
  return new CommandError(`Invalid JSON type: a ${field.type} field cannot hold a value of type ${type}`);
}

function numberOf(node: JsonNode, field: Field): number {
  if (!node.isNumber) throw unsuited(node, field);
  return node.number;
}

function textOf(node: JsonNode, field: Field): Slice {
  const { type } = node;
  if (type === 'string') return node.string;
  if (type === 'boolean' && field.type === 'TAG') return node.text;
  throw unsuited(node, field);
}

function vectorOf(node: JsonNode, field: Field): Slice {
  if (!node.isArray) throw unsuited(node, field);
  const components = childrenOf(node).map((child) => numberOf(child, field));
  const { dimensions } = field.vector;
  if (components.length === dimensions) return blobOf(components, field.vector);
  throw new CommandError(`Invalid vector length. Expected ${dimensions}, got ${components.length}`);
}

function expanded(node: JsonNode): ReplyValue {
  const { type, isTrue } = node;
  if (type === 'array') return childrenOf(node).map(expanded);
  if (type === 'object') return new Map(childrenOf(node).map((child) => [loadedText(child.name), expanded(child)]));
  if (type === 'string') return loadedText(node.string);
  if (type === 'boolean') return Number(isTrue);
  if (type === 'null') return null;
  const { integer, number } = node;
  return integer ?? ((reply) => reply.double(number));
}

function plain(node: JsonNode): Loaded {
  const { type } = node;
  if (type === 'string') return loadedText(node.string);
  if (type === 'boolean') return Number(node.isTrue);
  if (type === 'null') return null;
  // An integer past 2^53 keeps its digits only as text.
  return node.isNumber && typeof node.integer !== 'bigint' ? node.number : loadedText(toJson(node));
}

const isPresent = (node: JsonNode) => node.type !== 'null';

export class JsonSource implements Source {
  constructor(
    private readonly record: KeyRecord,
    private readonly schema: Schema,
  ) {}

  textsOf(field: Field): Slice[] | undefined {
    return this.scalarsOf(field)?.map((node) => textOf(node, field));
  }

  numbersOf(field: Field): number[] | undefined {
    return this.scalarsOf(field)?.map((node) => numberOf(node, field));
  }

  vectorsOf(field: Field): Slice[] | undefined {
    const nodes = this.select(field.selector);
    return nodes.length === 0 ? undefined : nodes.filter(isPresent).map((node) => vectorOf(node, field));
  }

  has(field: Field): boolean {
    return this.select(field.selector).length > 0;
  }

  scalarAt(selector: Selector): Slice | undefined {
    const node = selector.isPath ? this.select(selector).at(0) : undefined;
    return node?.isNumber ? node.text : node?.type === 'string' ? node.string : undefined;
  }

  load(identifier: string, format: Format): Loaded | undefined {
    const field = this.schema.fieldNamed(identifier);
    if (field) return this.loadAt(field.selector, format);
    const selector = new Selector(identifier);
    return identifier.startsWith('$') && selector.isPath ? this.loadAt(selector, format) : undefined;
  }

  loadAll(format: Format): [string, Loaded][] {
    return [[ROOT.text, this.loadAt(ROOT, format) as Loaded]];
  }

  private select(selector: Selector): JsonNode[] {
    return selectValues(this.record, selector.path);
  }

  /** The matches without their nulls, or the elements of a lone array. */
  private scalarsOf(field: Field): JsonNode[] | undefined {
    const nodes = this.select(field.selector);
    if (nodes.length === 0) return undefined;
    checkValueCount(nodes.length);
    return (nodes.length === 1 && nodes[0].isArray ? childrenOf(nodes[0]) : nodes).filter(isPresent);
  }

  private loadAt(selector: Selector, format: Format): Loaded | undefined {
    const nodes = this.select(selector);
    if (nodes.length === 0) return undefined;
    if (format === 'first') return plain(nodes[0]);
    if (format === 'text') return loadedText(toJsonArray(nodes));
    return nodes.length === 1 && nodes[0].isArray && !nodes[0].firstChild
      ? undefined
      : { expanded: nodes.map(expanded) };
  }
}
