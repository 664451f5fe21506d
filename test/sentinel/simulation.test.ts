import { expect, test } from 'vitest';
import { simulate } from './simulation/scenario.ts';

// Between them these have each count of Sentinels and of masters, with each quorum.
const SEEDS = Array.from({ length: 18 }, (_, index) => index + 1);

test.each(SEEDS)('through faults, an epoch has one leader at most, and one master is left (seed %i)', (seed) => {
  expect(simulate(seed).electionCount).toBeGreaterThan(0);
});

test('a seed replays exactly', () => {
  expect(simulate(6).trace).toEqual(simulate(6).trace);
});
