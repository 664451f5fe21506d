// A server whose core runs on the main thread, which is the only one that Clinic sees. The supervisor takes a worker.
import { readdirSync, rmSync } from 'node:fs';
import { dirname, join } from 'node:path';
import threads, { isMainThread, MessageChannel, Worker, workerData } from 'node:worker_threads';
import { readCommandLine } from '../../src/config/command-line.ts';
import { Supervisor } from '../../src/server/supervisor.ts';
import { type CoreChannel, portsOf, sharedFlag } from '../../src/server/threads.ts';
import { tuneV8 } from '../../src/server/v8-tuning.ts';

const PARENT_CHECK_MS = 1000;

/** Under --prof every thread writes a log, and Clinic would read whichever it finds first. */
function keepOnlyThisThreadsLog(): void {
  const findLogs = () => readdirSync('.').filter((name) => /^isolate-.*-v8\.log$/.test(name));
  const own = findLogs();
  process.on('exit', () => {
    for (const name of findLogs()) if (!own.includes(name)) rmSync(name);
  });
}

function runCore(): void {
  keepOnlyThisThreadsLog();
  const [messages, answers] = [new MessageChannel(), new MessageChannel()];
  const isAnswered = sharedFlag();
  const [channel, ownChannel] = (['port1', 'port2'] as const).map(
    (end): CoreChannel => ({ port: messages[end], answers: { port: answers[end], isAnswered } }),
  );
  // Clinic's probes come through these, and must not start again in the other threads or in the snapshot's writer.
  delete process.env.NODE_OPTIONS;
  const argv = process.argv.slice(2);
  new Worker(process.argv[1], {
    workerData: channel,
    transferList: portsOf(channel),
    argv,
    execArgv: [],
    env: { ...process.env },
  });
  const { ppid } = process;
  setInterval(() => process.ppid !== ppid && process.exit(1), PARENT_CHECK_MS);
  // This is where the core's own entry point looks for its channel to the supervisor.
  Object.assign(threads, { workerData: ownChannel });
  require(join(dirname(process.argv[1]), 'core.js'));
}

function runSupervisor(): void {
  const coreThread = {
    channel: workerData,
    exited: new Promise<undefined>(() => {}),
    terminate: () => process.kill(process.pid),
  };
  void new Supervisor(readCommandLine(process.argv.slice(2)), { coreThread }).ready.then(tuneV8);
}

if (isMainThread) runCore();
else runSupervisor();
