import redthread = require('redthread');

redthread.startSentinel({ replicas: 2 }).then((group) => group.stop());
