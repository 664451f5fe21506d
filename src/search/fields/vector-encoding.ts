/**
 * A vector as clients give it, which is a blob of its components, and as an index keeps it:
 *
 *     1 / its length: float │ unused: 4 bytes │ the blob, with zeros up to a multiple of 8 components
 */
import { alignUp } from '../../bytes/region.ts';
import { Slice } from '../../bytes/slice.ts';
import type { Metric } from '../../core/structures/hnsw/distances.ts';
import { type DistanceKernel, kernels, SCRATCH_AT } from '../../kernels/kernels.ts';
import { COMPONENT_TYPES, type ComponentType, METRICS, type VectorSettings } from '../schema/definition.ts';

const COMPONENTS_AT = 8;
const COMPONENT_STEP = 8;
const COMPONENT_BYTES: Record<ComponentType, number> = {
  FLOAT32: 4,
  FLOAT64: 8,
  BFLOAT16: 2,
  FLOAT16: 2,
  INT8: 1,
  UINT8: 1,
};

const float = new Float32Array(1);
const floatBits = new Uint32Array(float.buffer);
/** Brings the exponent of a float to where a half float has it. */
const HALF_SCALE = 2 ** -112;
const HALF_INFINITY = 0x7c00;

/** Drops the low bits of a float, rounding a tie to the even neighbour. */
function highBitsOf(value: number, droppedBits: number): number {
  float[0] = value;
  const bits = floatBits[0];
  return (bits + (1 << (droppedBits - 1)) - 1 + ((bits >>> droppedBits) & 1)) >>> droppedBits;
}

const WRITERS: Record<ComponentType, (view: DataView, at: number, value: number) => void> = {
  FLOAT32: (view, at, value) => view.setFloat32(at, value, true),
  FLOAT64: (view, at, value) => view.setFloat64(at, value, true),
  BFLOAT16: (view, at, value) => view.setUint16(at, highBitsOf(value, 16), true),
  FLOAT16(view, at, value) {
    const magnitude = Math.min(highBitsOf(Math.abs(value) * HALF_SCALE, 13), HALF_INFINITY);
    view.setUint16(at, magnitude | (value < 0 ? 0x8000 : 0), true);
  },
  INT8: (view, at, value) => view.setInt8(at, value),
  UINT8: (view, at, value) => view.setUint8(at, value),
};

export function blobBytesOf({ componentType, dimensions }: VectorSettings): number {
  return dimensions * COMPONENT_BYTES[componentType];
}

export function blobOf(components: readonly number[], settings: VectorSettings): Slice {
  const blob = Slice.allocate(blobBytesOf(settings));
  const write = WRITERS[settings.componentType];
  const step = COMPONENT_BYTES[settings.componentType];
  for (let index = 0; index < components.length; index++) {
    write(blob.region.view, blob.start + index * step, components[index]);
  }
  return blob;
}

/** How the vectors of one field are kept and compared. */
export class VectorLayout implements Metric {
  /** With the zeros. */
  readonly dimensions: number;
  readonly vectorBytes: number;
  private readonly typeNumber: number;
  private readonly metricNumber: number;

  constructor(private readonly settings: VectorSettings) {
    this.dimensions = alignUp(settings.dimensions, COMPONENT_STEP);
    this.vectorBytes = COMPONENTS_AT + this.dimensions * COMPONENT_BYTES[settings.componentType];
    this.typeNumber = COMPONENT_TYPES.indexOf(settings.componentType);
    this.metricNumber = METRICS.indexOf(settings.metric);
  }

  kernel(): DistanceKernel {
    return this.measure;
  }

  encode(blob: Slice): Slice {
    const vector = Slice.allocate(this.vectorBytes);
    blob.copyTo(vector.region, vector.start + COMPONENTS_AT);
    if (this.settings.metric !== 'COSINE') return vector;
    const { memory, run } = kernels();
    vector.copyTo(memory, SCRATCH_AT);
    const squaredLength = run.sumSquares(SCRATCH_AT, this.dimensions, this.typeNumber);
    vector.region.view.setFloat32(vector.start, 1 / Math.sqrt(squaredLength), true);
    return vector;
  }

  holds(vector: Slice, blob: Slice): boolean {
    return vector.sub(COMPONENTS_AT, COMPONENTS_AT + blob.length).equals(blob);
  }

  /** The kernels rank by floats. For doubles, this gives the distance with all its digits. */
  refine(distance: number, a: Slice, b: Slice): number {
    const { componentType, metric } = this.settings;
    if (componentType !== 'FLOAT64') return distance;
    const sum = (term: (x: number, y: number) => number): number => {
      let total = 0;
      for (let at = COMPONENTS_AT; at < this.vectorBytes; at += COMPONENT_BYTES.FLOAT64) {
        total += term(a.region.view.getFloat64(a.start + at, true), b.region.view.getFloat64(b.start + at, true));
      }
      return total;
    };
    if (metric === 'L2') return sum((x, y) => (x - y) ** 2);
    return 1 - sum((x, y) => x * y) / (metric === 'IP' ? 1 : Math.sqrt(sum((x) => x * x) * sum((_, y) => y * y)));
  }

  private readonly measure: DistanceKernel = (keys, query, rows, count, stride, dimensions) =>
    kernels().run.measureBlobs(keys, query, rows, count, stride, dimensions, this.typeNumber, this.metricNumber);
}
