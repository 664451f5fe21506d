// A longer run: FUZZ_SEED=1000 FUZZ_RUNS=20000 npm run test:interop -- fuzz -t strings
import { readdirSync } from 'node:fs';
import { expect, onTestFinished, test } from 'vitest';
import { Fuzzer } from './fuzzer.ts';

const firstSeed = Number(process.env.FUZZ_SEED ?? 1);
const runs = Number(process.env.FUZZ_RUNS ?? 100);
const names = readdirSync(new URL('families', import.meta.url)).map((file) => file.replace(/\.ts$/, ''));

test.each(names)(
  'random commands get the same replies as from Redis: %s',
  { timeout: 60_000 + runs * 500 },
  async (name) => {
    const { family } = await import(`./families/${name}.ts`);
    const fuzzer = await Fuzzer.start();
    onTestFinished(() => fuzzer.stop());
    for (let seed = firstSeed; seed < firstSeed + runs; seed++) {
      const difference = await fuzzer.check(family, seed);
      expect(difference === undefined, difference).toBe(true);
    }
  },
);
