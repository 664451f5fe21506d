import { setTimeout as sleep } from 'node:timers/promises';

/**
 * Each connection sends a batch, and the next when all of it has been answered, until `endMs` or until `nextBatch`
 * gives nothing. A batch is `[requests, count]`. Resolves once all is answered, or at `deadlineMs`.
 */
export function runClosedLoop(channels, nextBatch, { endMs, deadlineMs }) {
  const run = (channel) =>
    new Promise((resolve) => {
      channel.onIdle = () => {
        const nowMs = performance.now();
        const batch = nowMs < endMs && nextBatch();
        if (batch) channel.send(batch[0], performance.now(), batch[1]);
        else resolve();
      };
      channel.onIdle();
    });
  return Promise.race([
    Promise.all(channels.map(run)),
    sleep(deadlineMs - performance.now(), undefined, { ref: false }),
  ]);
}
