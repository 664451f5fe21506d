// Each function here returns another, which draws from the distribution. `random` gives numbers from 0 up to 1.

const MAX_VALUE_BYTES = 64 * 2 ** 20;

export const uniform = (count, random) => () => Math.floor(random() * count);

/**
 * Numbers from 0 up to `count`, where n is drawn in proportion to 1 / (n + 1)^exponent. It needs no table: a point is
 * drawn under the continuous curve by inverting its integral, and kept if it lies within its rank's own bar, as in
 * Hörmann and Derflinger's rejection-inversion. The curve is convex, so each bar fits under it.
 */
export function zipf(count, exponent, random) {
  const power = 1 - exponent;
  const integral = power === 0 ? Math.log : (x) => x ** power / power;
  const inverse = power === 0 ? Math.exp : (area) => (area * power) ** (1 / power);
  const [low, high] = [integral(1.5) - 1, integral(count + 0.5)];
  return () => {
    for (;;) {
      const area = low + random() * (high - low);
      const rank = Math.min(Math.max(Math.round(inverse(area)), 1), count);
      if (area >= integral(rank + 0.5) - rank ** -exponent) return rank - 1;
    }
  };
}

/** Takes pairs of a weight and a choice. */
export function weighted(choices, random) {
  const total = choices.reduce((sum, [weight]) => sum + weight, 0);
  return () => {
    let left = random() * total;
    for (const [weight, choice] of choices) {
      left -= weight;
      if (left < 0) return choice;
    }
    return choices.at(-1)[1];
  };
}

/** Reads `100`, a range such as `100-4000` in which each doubling is as likely, or a weighted list: `64:9,4096:1`. */
export function parseSizes(text) {
  return text.split(',').map((part) => {
    const [, least, most = least, weight = 1] = /^(\d+)(?:-(\d+))?(?::(\d*\.?\d+))?$/.exec(part) ?? [];
    if (!(Number(least) <= most && most <= MAX_VALUE_BYTES && weight > 0)) {
      throw new Error('--value-bytes must look like 100, 100-4000 or 64:9,4096:1, with sizes of up to 64 MB');
    }
    return [Number(weight), [Number(least), Number(most)]];
  });
}

export function sizes(parts, random) {
  const drawRange = weighted(parts, random);
  return () => {
    const [least, most] = drawRange();
    return least === most ? least : Math.floor((least + 1) * ((most + 2) / (least + 1)) ** random()) - 1;
  };
}

/** The times between arrivals, in milliseconds. */
export function gaps(arrivals, perSecond, random) {
  const meanMs = 1000 / perSecond;
  return arrivals === 'poisson' ? () => -Math.log(1 - random()) * meanMs : () => meanMs;
}
