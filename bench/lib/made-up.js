// Data that is the same in every run.
const CLUSTER_COUNT = 100;

/** Gives numbers between 0 and 1, by a Lehmer generator. */
export function uniformSource(seed = 1) {
  const modulus = 2 ** 31 - 1;
  let state = seed;
  return () => {
    state = (state * 48271) % modulus;
    return state / modulus;
  };
}

/** Like embeddings, the vectors lie in loose clusters, and vary in far fewer directions than they have. */
export function vectorSource(dimensions, latentDimensions = 48) {
  const uniform = uniformSource();
  const normal = () => (uniform() + uniform() + uniform() - 1.5) * 2;
  const draw = (length) => Float32Array.from({ length }, normal);
  const axes = Array.from({ length: latentDimensions }, () => draw(dimensions));
  const centres = Array.from({ length: CLUSTER_COUNT }, () => draw(latentDimensions));
  return () => {
    const centre = centres[Math.floor(uniform() * CLUSTER_COUNT)];
    const vector = new Float32Array(dimensions);
    for (let at = 0; at < dimensions; at++) vector[at] = 2 * normal();
    for (const [index, axis] of axes.entries()) {
      const weight = centre[index] / 2 + normal();
      for (let at = 0; at < dimensions; at++) vector[at] += weight * axis[at];
    }
    return vector;
  };
}
