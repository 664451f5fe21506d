import { expect, test } from 'vitest';
import { cut, forReading, summarize } from '../../bench/profile/cpu-profile.js';

const node = (id, functionName, children = []) => ({
  id,
  callFrame: { functionName, url: '', lineNumber: 0 },
  children,
});

test('a profile that is cut to the time of the load shows nothing of the warm-up', () => {
  const nodes = [
    node(1, '(root)', [2, 3, 5, 6]),
    node(2, 'warmUp'),
    node(3, 'turn', [4]),
    node(4, 'get'),
    node(5, '(idle)'),
    node(6, '(garbage collector)'),
  ];
  const samples = [2, 2, 4, 4, 5, 4, 6, 2];
  const profile = cut({ nodes, samples, startTime: 1000, timeDeltas: samples.map(() => 10) }, 1025, 1075);
  expect(profile.nodes.map(({ id }) => id)).toEqual([1, 3, 4, 5, 6]);
  expect(summarize(forReading(profile), 5)).toEqual({
    busyShare: 0.8,
    hottest: [
      { name: 'get', share: 0.75 },
      { name: 'garbage collector', share: 0.25 },
    ],
  });
});
