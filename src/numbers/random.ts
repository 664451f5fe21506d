/** Up to this limit, 32 random bits favour no result by more than one part in 65,536. */
const SMALL_LIMIT = 2 ** 16;

/** A fast seeded generator (sfc32) for sampling and jitter. Secrets come from `node:crypto` instead. */
export class Random {
  private readonly state = new Int32Array(4);

  constructor(private readonly seed: number) {
    this.restart();
  }

  /** Goes back to the start of its sequence. */
  restart(): void {
    const { seed } = this;
    this.state.set([0x9e3779b9, Math.floor(seed / 2 ** 32), seed, 1]);
    for (let round = 0; round < 16; round++) this.int32();
  }

  /** 32 random bits as a signed integer. */
  int32(): number {
    const state = this.state;
    const b = state[1];
    const c = state[2];
    const result = (state[0] + b + state[3]++) | 0;
    state[0] = b ^ (b >>> 9);
    state[1] = c + (c << 3);
    state[2] = ((c << 21) | (c >>> 11)) + result;
    return result;
  }

  /** Uniform in [0, 1), with 53 random bits. */
  fraction(): number {
    return ((this.int32() >>> 0) + (this.int32() >>> 11) / 2 ** 21) / 2 ** 32;
  }

  /** A uniform integer in [0, limit). */
  below(limit: number): number {
    return Math.floor((limit <= SMALL_LIMIT ? (this.int32() >>> 0) / 2 ** 32 : this.fraction()) * limit);
  }
}
