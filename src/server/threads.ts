/** Starts a server's threads. The host of an embedded server loads this too, so it imports little. */

import { inspect } from 'node:util';
import {
  MessageChannel,
  type MessagePort,
  type ResourceLimits,
  type Worker,
  type WorkerOptions,
} from 'node:worker_threads';
import { MemoryBound } from '../system/memory-bound.ts';
import { carriedText, startThread } from '../system/programs.ts';
import { RUNTIME } from '../system/runtime.ts';
import type { AnswerChannel } from './control.ts';

/**
 * The data is outside the heap, so the young generation can be small. Streams and large collections do have objects
 * on it, and the memory ceiling must refuse them before V8 ends the thread. Scripts recurse deeply.
 */
const CORE_LIMITS = {
  codeRangeSizeMb: 256,
  maxOldGenerationSizeMb: 65_536,
  maxYoungGenerationSizeMb: 6,
  stackSizeMb: 64,
};

/** A young generation takes all of its size in the end, however little survives. */
export const SMALL_HEAP = { maxYoungGenerationSizeMb: 3 };

function fitToMemory(limits: ResourceLimits): ResourceLimits {
  return new MemoryBound().isSmall ? { ...limits, ...SMALL_HEAP } : limits;
}

export function sharedFlag(): Int32Array {
  return new Int32Array(new SharedArrayBuffer(Int32Array.BYTES_PER_ELEMENT));
}

export { startThread };

/** As `startThread`, but from the code that an earlier start has compiled. The variable is Node's own for its cache. */
export function startCachedThread(name: string, options: WorkerOptions = {}): Worker {
  const canCache = RUNTIME === 'Node' && carriedText(name) === undefined && !process.env.NODE_DISABLE_COMPILE_CACHE;
  if (!canCache) return startThread(name, options);
  return startThread('cached-start', { ...options, argv: [name] });
}

/** One end of what joins a supervisor and its core. It is not the Worker's own port, which cannot change hands. */
export interface CoreChannel {
  /** Carries CoreMessage and SupervisorMessage. It closes when the core ends, after the last of them. */
  readonly port: MessagePort;
  readonly answers: AnswerChannel;
}

export interface CoreThread {
  readonly channel: CoreChannel;
  /** Resolves once the thread has gone: to the text and stack of what it threw, if that was the cause. */
  readonly exited: Promise<string | undefined>;
  terminate(): void;
}

export function portsOf({ port, answers }: CoreChannel): MessagePort[] {
  return [port, answers.port];
}

/** The thread loads its code, and then waits for its CoreThreadData, which is the first answer. */
export function startCoreThread(options: WorkerOptions = {}, start = startThread): CoreThread & { unref(): void } {
  const [messages, answers] = [new MessageChannel(), new MessageChannel()];
  const isAnswered = sharedFlag();
  const [channel, workerData] = (['port1', 'port2'] as const).map(
    (end): CoreChannel => ({ port: messages[end], answers: { port: answers[end], isAnswered } }),
  );
  const transferList = portsOf(workerData);
  const worker = start('core-thread', {
    ...options,
    workerData,
    transferList,
    resourceLimits: fitToMemory({ ...CORE_LIMITS, ...options.resourceLimits }),
  });
  const exited: CoreThread['exited'] = new Promise((resolve) => {
    let crash: string | undefined;
    worker.on('error', (error) => {
      crash = inspect(error);
    });
    worker.once('exit', () => resolve(crash));
  });
  return { channel, exited, terminate: () => void worker.terminate(), unref: () => worker.unref() };
}

/** A test suite starts many, so it starts sooner and takes less memory, and collects garbage more often. */
export function startEmbeddedCoreThread(options: WorkerOptions = {}): ReturnType<typeof startCoreThread> {
  return startCoreThread({ ...options, resourceLimits: SMALL_HEAP }, startCachedThread);
}
