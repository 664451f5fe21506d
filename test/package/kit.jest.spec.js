const { useRedis } = require('redthread/jest');

function useFakeTimers() {
  jest.useFakeTimers();
  return () => jest.useRealTimers();
}

jest.setTimeout(60_000);
require('./kit.cjs')({ test: (name, run) => test(name, () => run()), afterAll, useRedis, useFakeTimers });
