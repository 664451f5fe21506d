/** The entry point of an I/O worker thread. */

import { parentPort, workerData } from 'node:worker_threads';
import { Hasher, type HashSecret } from '../bytes/hasher.ts';
import { collectAfterBursts } from '../system/collector.ts';
import type { LinkMemory } from './link.ts';
import { type Intake, takeSockets } from './socket-intake.ts';
import { WorkerLoop } from './worker-loop.ts';

export interface IoWorkerData {
  readonly link: LinkMemory;
  readonly intake: Intake;
  readonly hashSecret: HashSecret;
}

const { link, intake, hashSecret }: IoWorkerData = workerData;
const loop = new WorkerLoop(link, new Hasher(hashSecret));
// The core's first operations are the settings, which must be in place before a socket is read.
loop.turn();
void takeSockets(intake, loop.host, loop.turn);
collectAfterBursts();

// The only message is the order to stop. The core has ended by then, and its last replies are in the ring.
parentPort?.once('message', () => {
  loop.turn();
  process.exit();
});
