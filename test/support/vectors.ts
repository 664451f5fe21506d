import { Random } from '../../src/numbers/random.ts';

/** Gives a function that draws vectors like embeddings: in clusters, and with few dimensions that matter. */
export function embeddings(dimensions, { seed = 1, latentCount = 8, clusterCount = 10 } = {}) {
  const random = new Random(seed);
  const draw = (length) => Float32Array.from({ length }, () => random.fraction() + random.fraction() - 1);
  const axes = Array.from({ length: dimensions }, () => draw(latentCount));
  const centres = Array.from({ length: clusterCount }, () => draw(latentCount));
  return () => {
    const centre = centres[random.below(clusterCount)];
    const point = draw(latentCount).map((offset, at) => centre[at] + offset);
    return Float32Array.from(axes, (axis) => axis.reduce((sum, weight, at) => sum + weight * point[at], 0));
  };
}

export const fp32 = (values) => ['FP32', Buffer.from(Float32Array.from(values).buffer).toString('latin1')];
