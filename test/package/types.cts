import redthread = require('redthread');
import jestKit = require('redthread/jest');
import nodeKit = require('redthread/node-test');

redthread.startSentinel({ replicas: 2 }).then((group) => group.stop());
[jestKit.useRedis(), nodeKit.useRedis({}, { reset: false })] satisfies redthread.Server[];
