/** `=>{ $name: value; … }` after a part of a query, and the options of a vector clause. */
import { CommandError } from '../../core/command/errors.ts';
import { numberIn, type Operands } from './operands.ts';
import type { NearestNode, QueryNode, VectorRangeNode } from './syntax.ts';

export const VECTOR_FAULT = 'Error parsing vector similarity';

const badOption = (reason: string) => new CommandError(`${VECTOR_FAULT} parameters: ${reason}`);
const BAD_VALUE = badOption('Invalid value was given');
const POLICIES = ['adhoc_bf', 'batches'];

function positive(text: string, isValid: (value: number) => boolean): number {
  const value = numberIn(text) ?? 0;
  if (value <= 0 || !isValid(value)) throw BAD_VALUE;
  return value;
}

function setPolicy(node: NearestNode, name: string, value: string): void {
  if (node.filter.kind === 'all') throw badOption('hybrid query attributes were sent for a non-hybrid query');
  if (name === 'batch_size') positive(value, Number.isInteger);
  else if (POLICIES.includes(value.toLowerCase())) node.isExact = value.toLowerCase() === 'adhoc_bf';
  else throw badOption('invalid hybrid policy was given');
}

/** `name` is in lower case. */
export function setVectorOption(node: NearestNode | VectorRangeNode, name: string, value: string): void {
  const isGraph = node.field.vector.algorithm === 'HNSW';
  const isRange = node.kind === 'vector-range';
  if (name === 'yield_distance_as') node.distanceName = value;
  else if (isGraph && isRange && name === 'epsilon') node.epsilon = positive(value, Number.isFinite);
  else if (isGraph && !isRange && name === 'ef_runtime') node.width = positive(value, Number.isInteger);
  else if (!isRange && (name === 'hybrid_policy' || name === 'batch_size')) setPolicy(node, name, value);
  else throw badOption('Invalid option');
}

function setAttribute(node: QueryNode, given: string, value: string): void {
  const name = given.toLowerCase();
  const invalid = (): never => {
    throw new CommandError(`Invalid value (${value}) for \`${given}\``);
  };
  const numberFrom = (min: number): number => {
    const number = numberIn(value) ?? invalid();
    return number >= min ? number : invalid();
  };
  const truth = () => /^(?:true|1)$/i.test(value) || (/^(?:false|0)$/i.test(value) ? false : invalid());
  if (name === 'weight') node.weight = numberFrom(0);
  else if (name === 'slop') node.slop = Number.isInteger(numberFrom(-1)) ? numberFrom(-1) : invalid();
  else if (name === 'inorder') node.isInOrder = truth();
  else if (name === 'phonetic') node.isPhonetic = truth();
  else if (node.kind === 'nearest' || node.kind === 'vector-range') setVectorOption(node, name, value);
  else throw new CommandError(`Invalid attribute ${given}`);
}

/** Reads the attributes that follow, if any. A stop word has no node to give them to. */
export function readAttributes(input: Operands, node: QueryNode | undefined): void {
  while (input.isAt('=>') && input.following.kind === '{') {
    input.take();
    input.take();
    while (!input.accept('}')) {
      const { text: name } = input.expect('parameter');
      input.expect(':');
      const value = input.takeValue();
      if (node) setAttribute(node, name, value);
      if (!input.isAt('}')) input.expect(';');
    }
  }
}
