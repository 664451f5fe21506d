const { after, test } = require('node:test');
const { useRedis } = require('redthread/node-test');

function useFakeTimers({ mock }) {
  mock.timers.enable({ apis: ['Date', 'setTimeout', 'setInterval'], now: Date.now() });
  return () => mock.timers.reset();
}

require('./kit.cjs')({
  test: (name, run) => test(name, { timeout: 60_000 }, run),
  afterAll: after,
  useRedis,
  useFakeTimers,
});
