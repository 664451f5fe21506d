/** The entry point of an embedded server's writer. */
import { type MessagePort, parentPort, workerData } from 'node:worker_threads';
import { Slice } from '../../../bytes/slice.ts';
import { Writer } from '../../../persistence/snapshot/writer.ts';
import { embeddedDisk } from './disk.ts';
import type { Frame, WriterMessage } from './threaded-writer.ts';

const core = parentPort as MessagePort;
const hasStopped: Int32Array = workerData;
const tell = (message: WriterMessage): void => core.postMessage(message);
const writer = new Writer(embeddedDisk, tell);

core.on('message', (frame: Frame | 'stop') => {
  if (frame === 'stop') {
    writer.abort();
    Atomics.store(hasStopped, 0, 1);
    Atomics.notify(hasStopped, 0);
  } else {
    writer.receive(frame.kind, Slice.over(new Uint8Array(frame.body)));
    tell('taken');
  }
});
