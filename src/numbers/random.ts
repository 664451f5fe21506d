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
    const result = (state[0] + state[1] + state[3]++) | 0;
    state[0] = state[1] ^ (state[1] >>> 9);
    state[1] = state[2] + (state[2] << 3);
    state[2] = ((state[2] << 21) | (state[2] >>> 11)) + result;
    return result;
  }

  /** Uniform in [0, 1), with 53 random bits. */
  fraction(): number {
    return ((this.int32() >>> 0) + (this.int32() >>> 11) / 2 ** 21) / 2 ** 32;
  }

  /** A uniform integer in [0, limit). */
  below(limit: number): number {
    return Math.floor(this.fraction() * limit);
  }
}
