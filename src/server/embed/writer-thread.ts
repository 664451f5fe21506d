/** The entry point of an embedded server's writer. */
import { type MessagePort, parentPort } from 'node:worker_threads';
import { Slice } from '../../bytes/slice.ts';
import { realDisk } from '../../persistence/disk.ts';
import { Writer } from '../../persistence/snapshot/writer.ts';
import type { Frame, WriterMessage } from './threaded-writer.ts';

const core = parentPort as MessagePort;
const tell = (message: WriterMessage): void => core.postMessage(message);
const writer = new Writer(realDisk, tell);

core.on('message', ({ kind, body }: Frame) => {
  writer.receive(kind, Slice.over(body));
  tell('taken');
});
