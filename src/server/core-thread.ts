/** The entry point of the core thread. */

import { receiveMessageOnPort, workerData } from 'node:worker_threads';
import { Config } from '../config/config.ts';
import { ConfigError } from '../config/directive.ts';
import { currentTls, reloadTls, TLS_DIRECTIVES } from '../config/tls-options.ts';
import { createCore } from '../core/core.ts';
import { FilesTaken, LifecycleError, PortTaken } from '../core/execution/lifecycle.ts';
import type { ListenerBorrower } from '../io-workers/listener-loan.ts';
import { takeSockets } from '../io-workers/socket-intake.ts';
import { SocketTally } from '../io-workers/socket-tally.ts';
import { collectAfterBursts } from '../system/collector.ts';
import { borrowListeners } from './borrowing.ts';
import { type CoreMessage, type CoreThreadData, type SupervisorMessage, waitForAnswer } from './control.ts';
import { attachControls } from './embed/core/controls.ts';
import { SteeredClock } from './embed/core/steered-clock.ts';
import { embeddedStorage } from './embed/core/storage.ts';
import { attachBalancing } from './features/balancing.ts';
import { attachFeatures } from './features/index.ts';
import { type Listen, startListening } from './listening.ts';
import { fitMaxClients } from './open-files.ts';
import { openCoreLog } from './open-log.ts';
import { formatTitle, TITLE_DIRECTIVES } from './process-title.ts';
import type { CoreChannel } from './threads.ts';

const { port: supervisor, answers }: CoreChannel = workerData;
const data = waitForAnswer<CoreThreadData>(answers);
const { source, hashSecret, seed, bell, links, intake, fileBudget, stuckFlag, embedding } = data;
const config = new Config(source.lines, source.path);
const log = openCoreLog(config, tell);
const clock = embedding && new SteeredClock(embedding.steering);
const core = createCore({
  config,
  log,
  clock,
  hashSecret,
  seed,
  bell,
  links,
  setStuck(isStuck) {
    Atomics.store(stuckFlag, 0, Number(isStuck));
    if (isStuck) borrower?.giveBack();
  },
  exit: () => process.exit(0),
});
const { loop, lifecycle } = core;
const tally = new SocketTally(data.tally);
const borrower: ListenerBorrower | undefined = data.loan && borrowListeners(core, data.loan, tally);

function tell(message: CoreMessage): void {
  supervisor.postMessage(message);
}

/** For a message that has the supervisor close listeners. */
function ask(message: CoreMessage): string | undefined {
  borrower?.settle(() => waitForAnswer(answers));
  tell(message);
  return waitForAnswer(answers);
}

function obey(message: SupervisorMessage | null): void {
  if (!message) return;
  if (message.type === 'kill') process.exit(1);
  const { cause } = message;
  log.warning(`Received ${cause} scheduling shutdown...`);
  lifecycle.signalled.emit(cause);
}

function configureConnections(): void {
  const settings = {
    commands: core.commands.outline(),
    maxBulkBytes: config.get('proto-max-bulk-len'),
    maxQueryBytes: config.get('client-query-buffer-limit'),
    keepAliveSeconds: config.get('tcp-keepalive'),
    tls: currentTls(config)?.server,
    tuning: {
      maxBatchReads: config.get('io-request-batch-reads'),
      lingerMs: config.get('io-linger-microseconds') / 1000,
      sampleInterval: config.get('latency-stage-sampling'),
    },
  };
  for (const { outbox } of loop.endpoints) outbox.ripeBytes = config.get('io-reply-batch-size');
  loop.configure(settings, core.executor.currentClient?.socket?.threadIndex);
}

/** Arranges for sockets to reach the server, and returns the way to listen for them. */
async function prepareToListen(): Promise<Listen> {
  fitMaxClients(config, log, fileBudget);
  core.cron.eachTick(() => {
    core.clients.rejectedCount += tally.takeRefusedCount();
  });
  if (intake) {
    await takeSockets(intake, loop.host);
    attachBalancing(core);
  }
  lifecycle.stopping.add(() => ask({ type: 'stopping' }));
  return (endpoints) => ask({ type: 'listen', endpoints });
}

async function start(): Promise<void> {
  if (embedding && clock) {
    const persistence = attachFeatures(core, embeddedStorage(config, embedding.scratchFolder));
    attachControls(core, clock, embedding, persistence);
  } else {
    attachFeatures(core);
  }
  config.follow(['proto-max-bulk-len', 'client-query-buffer-limit', 'tcp-keepalive'], configureConnections);
  config.onChange(
    ['io-request-batch-reads', 'io-reply-batch-size', 'io-linger-microseconds', 'latency-stage-sampling'],
    configureConnections,
  );
  config.onChange(TLS_DIRECTIVES, () => {
    reloadTls(config);
    configureConnections();
  });
  config.follow(TITLE_DIRECTIVES, () => tell({ type: 'title', title: formatTitle(config) }));
  loop.publish();
  supervisor.on('message', obey);
  loop.polled.add(() => {
    const received = receiveMessageOnPort(supervisor);
    if (received) obey(received.message);
  });

  lifecycle.starting.emit();
  startListening(config, await prepareToListen());
  tell({ type: 'listening' });
  log.notice(`Running mode=${core.identity.mode}, port=${config.get('port')}, PID: ${process.pid}.`);
  log.notice('Server initialized');
  core.cron.start();
  collectAfterBursts();
  await lifecycle.start();
  if (config.get('port') !== 0) log.notice('Ready to accept connections tcp');
  if (config.get('tls-port') !== 0) log.notice('Ready to accept connections tls');
  if (config.get('unixsocket') !== '') log.notice('Ready to accept connections unix');
  tell({ type: 'ready' });
}

start().catch((error) => {
  if (!(error instanceof LifecycleError || error instanceof ConfigError)) throw error;
  log.warning(error.message);
  const taken = error instanceof PortTaken ? 'port' : error instanceof FilesTaken ? 'files' : undefined;
  tell({ type: 'failed', reason: error.message, taken });
  process.exit(1);
});
