// A host that uses servers inside Workers, as a test runner's pool of threads does, and ends them at any moment.
const { once } = require('node:events');
const { connect } = require('node:net');
const { isMainThread, parentPort, Worker, workerData } = require('node:worker_threads');

async function useServer() {
  const redis = await require('redthread').startServer();
  const socket = connect(redis.port, redis.host).on('error', () => {});
  socket.write('PING\r\n');
  await once(socket, 'data');
  if (workerData.stops) await redis.stop();
  parentPort.postMessage('done');
}

async function useWorkers(count) {
  for (let index = 0; index < count; index++) {
    const worker = new Worker(__filename, { workerData: { stops: index % 3 !== 2 } });
    await once(worker, 'message');
    await worker.terminate();
  }
}

if (isMainThread)
  Promise.all([1, 2, 3, 4].map(() => useWorkers(Number(process.argv[2])))).then(() => console.log('Done'));
else useServer();
