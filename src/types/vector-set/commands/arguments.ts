/** What VADD and VSIM read alike. */
import type { Args } from '../../../core/command/args.ts';
import { CommandError } from '../../../core/command/errors.ts';
import { parsed } from '../../../core/command/options.ts';
import { project } from '../projection.ts';
import { MAX_DIMENSIONS } from '../quantisation.ts';
import type { VectorSet } from '../vector-set.ts';

export const BAD_VECTOR = new CommandError('ERR invalid vector specification');
const BAD_WIDTH = new CommandError('ERR invalid EF');
const MAX_WIDTH = 1_000_000;
const FLOAT_BYTES = 4;

export const WIDTH_OPTION = parsed((args, at) => args.integerBetween(at, 1, MAX_WIDTH, BAD_WIDTH));

/** Reads `FP32 blob` or `VALUES count value ...`. `end` is the index of the next argument. */
export function readVector(args: Args, at: number): { values: Float32Array; end: number } {
  if (at + 1 >= args.count) throw BAD_VECTOR;
  if (args.is(at, 'fp32')) {
    const blob = args.bytes(at + 1);
    const dimensions = blob.length / FLOAT_BYTES;
    if (!Number.isInteger(dimensions) || dimensions < 1 || dimensions > MAX_DIMENSIONS) throw BAD_VECTOR;
    const values = new Float32Array(dimensions);
    new Uint8Array(values.buffer).set(blob.toBuffer());
    return { values, end: at + 2 };
  }
  if (!args.is(at, 'values')) throw BAD_VECTOR;
  const first = at + 2;
  const values = new Float32Array(
    args.integerBetween(at + 1, 1, Math.min(MAX_DIMENSIONS, args.count - first), BAD_VECTOR),
  );
  for (let index = 0; index < values.length; index++) values[index] = args.double(first + index, BAD_VECTOR);
  return { values, end: first + values.length };
}

export function dimensionMismatch(values: Float32Array, { settings }: VectorSet): CommandError {
  return new CommandError(`ERR Vector dimension mismatch - got ${values.length} but set has ${settings.dimensions}`);
}

/** For a set that was made with REDUCE. */
export function reduce(values: Float32Array, set: VectorSet): Float32Array {
  const { inputDimensions } = set.settings;
  if (values.length === inputDimensions) return project(set.matrix, values);
  throw new CommandError(
    `ERR Input dimension mismatch for projection - got ${values.length} but projection expects ${inputDimensions}`,
  );
}
