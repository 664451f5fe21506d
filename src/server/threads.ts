/** Starts a server's threads. It imports little, so that the core can be started before the rest has loaded. */
import { MessageChannel, Worker, type WorkerOptions } from 'node:worker_threads';
import type { AnswerChannel } from './control.ts';

/**
 * The data is outside the heap, so the young generation can be small. Streams and large collections do have objects
 * on it, and the memory ceiling must refuse them before V8 ends the thread. Scripts recurse deeply.
 */
const CORE_LIMITS = { maxOldGenerationSizeMb: 65_536, maxYoungGenerationSizeMb: 24, stackSizeMb: 64 };

export function sharedFlag(): Int32Array {
  return new Int32Array(new SharedArrayBuffer(Int32Array.BYTES_PER_ELEMENT));
}

export function startThread(name: string, options: WorkerOptions): Worker {
  return new Worker(new URL(`./${name}.js`, import.meta.url), { ...options, name });
}

export interface CoreThread {
  readonly worker: Worker;
  readonly answers: AnswerChannel;
}

/** The thread loads its code, and then waits for its CoreThreadData, which is the first answer. */
export function startCoreThread(): CoreThread {
  const { port1, port2 } = new MessageChannel();
  const isAnswered = sharedFlag();
  const workerData: AnswerChannel = { port: port2, isAnswered };
  const worker = startThread('core-thread', { workerData, transferList: [port2], resourceLimits: CORE_LIMITS });
  return { worker, answers: { port: port1, isAnswered } };
}
