/**
 * How a vector is kept. It is scaled to length 1, so that a cosine is a plain sum of products, and then quantised.
 * Every step rounds as Redis does, in 32-bit floats, so both servers keep the same bytes.
 *
 *     range: float │ length before it was scaled: float │ components, with zeros up to a multiple of 16 bytes
 *
 * The range is the largest magnitude of a component, which 127 stands for. Only Int8 has one.
 */
import { alignUp } from '../../bytes/region.ts';
import { Slice } from '../../bytes/slice.ts';
import type { Metric } from '../../core/structures/hnsw/distances.ts';
import type { DistanceKernel, Kernels } from '../../kernels/kernels.ts';

/** Numbered as in the stored form. */
export enum Quantisation {
  Float32,
  Int8,
  Binary,
}

export const QUANTISATION_NAMES = ['f32', 'int8', 'bin'];
export const MAX_DIMENSIONS = 65_536;

const RANGE_AT = 0;
const LENGTH_AT = 4;
const COMPONENTS_AT = 8;
const FLOAT_BYTES = 4;
const INT8_LIMIT = 127;
const { fround } = Math;

/** The squares are added in fours. A vector with no length counts as having 1. */
function lengthOf(values: Float32Array): number {
  const square = (index: number) => fround(values[index] * values[index]);
  let sum = 0;
  let index = 0;
  for (; index + 4 <= values.length; index += 4) {
    sum = fround(
      sum + fround(fround(fround(square(index) + square(index + 1)) + square(index + 2)) + square(index + 3)),
    );
  }
  for (; index < values.length; index++) sum = fround(sum + square(index));
  return sum === 0 ? 1 : fround(Math.sqrt(sum));
}

export class VectorFormat implements Metric {
  /** Without the padding. */
  readonly componentBytes: number;
  readonly vectorBytes: number;

  constructor(
    readonly quantisation: Quantisation,
    readonly dimensions: number,
  ) {
    this.componentBytes = [dimensions * FLOAT_BYTES, dimensions, alignUp(dimensions, 64) / 8][quantisation];
    this.vectorBytes = COMPONENTS_AT + alignUp(this.componentBytes, 16);
  }

  kernel(run: Kernels['run']): DistanceKernel {
    if (this.quantisation === Quantisation.Int8) return run.measureInt8;
    return this.quantisation === Quantisation.Float32 ? run.measureFloat32 : run.measureBits;
  }

  encode(values: Float32Array): Slice {
    const vector = Slice.allocate(this.vectorBytes);
    const { view, bytes } = vector.region;
    const at = vector.start + COMPONENTS_AT;
    const length = lengthOf(values);
    view.setFloat32(vector.start + LENGTH_AT, length, true);
    if (this.quantisation === Quantisation.Int8) {
      view.setFloat32(vector.start + RANGE_AT, writeInt8(values, length, view, at), true);
    } else if (this.quantisation === Quantisation.Float32) {
      for (let index = 0; index < values.length; index++)
        view.setFloat32(at + index * FLOAT_BYTES, values[index] / length, true);
    } else {
      for (let index = 0; index < values.length; index++) {
        if (fround(values[index] / length) > 0) bytes[at + (index >> 3)] |= 1 << (index & 7);
      }
    }
    return vector;
  }

  /** About the values that were encoded. A binary vector gives 1 and -1. */
  decode(vector: Slice): Float32Array {
    const { view } = vector.region;
    const at = vector.start + COMPONENTS_AT;
    const length = this.lengthOf(vector);
    const range = this.rangeOf(vector);
    const values = new Float32Array(this.dimensions);
    for (let index = 0; index < values.length; index++) {
      if (this.quantisation === Quantisation.Int8)
        values[index] = fround(fround(view.getInt8(at + index) * range) / INT8_LIMIT) * length;
      else if (this.quantisation === Quantisation.Float32)
        values[index] = view.getFloat32(at + index * FLOAT_BYTES, true) * length;
      else values[index] = (view.getUint8(at + (index >> 3)) >> (index & 7)) & 1 ? 1 : -1;
    }
    return values;
  }

  /** The inverse of the three that follow, into `vectorBytes` that were zeros or held another vector. */
  assemble(vector: Slice, components: Slice, length: number, range: number): Slice {
    const { region, start } = vector;
    components.copyTo(region, start + COMPONENTS_AT);
    region.view.setFloat32(start + LENGTH_AT, length, true);
    region.view.setFloat32(start + RANGE_AT, range, true);
    return vector;
  }

  componentsOf(vector: Slice): Slice {
    return vector.sub(COMPONENTS_AT, COMPONENTS_AT + this.componentBytes);
  }

  lengthOf({ region, start }: Slice): number {
    return region.view.getFloat32(start + LENGTH_AT, true);
  }

  rangeOf({ region, start }: Slice): number {
    return region.view.getFloat32(start + RANGE_AT, true);
  }
}

/** Returns the range. A half is rounded away from zero. */
function writeInt8(values: Float32Array, length: number, view: DataView, at: number): number {
  let range = 0;
  for (let index = 0; index < values.length; index++) {
    const magnitude = Math.abs(fround(values[index] / length));
    if (magnitude > range) range = magnitude;
  }
  const scale = range === 0 ? 0 : fround(INT8_LIMIT / range);
  for (let index = 0; index < values.length; index++) {
    const scaled = fround(fround(values[index] / length) * scale);
    const half = scaled < 0 ? -0.5 : 0.5;
    view.setInt8(at + index, scaled + half);
  }
  return range;
}
