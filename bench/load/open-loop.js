// Sends each request when it is due, whether or not the earlier ones have been answered.
//
// Node's timers count whole milliseconds, which is ten times a request's latency. So they only cover long waits. For a
// short one the thread blocks if no reply is on its way, and otherwise polls its sockets. If replies stay away, it naps
// between polls: the server may be waiting for this very CPU.
import { record } from './histogram.js';

const TIMER_SLACK_MS = 2;
/** About how much later than asked the kernel ends a sleep. */
const WAKE_UP_MS = 0.12;
const PATIENCE_MS = 0.1;
const NAP_MS = 0.001;
/** Past either, requests are held back, so that a stalled server cannot fill the generator's memory. */
const MAX_IN_FLIGHT = 1_000_000;
const MAX_BUFFERED_BYTES = 4 * 2 ** 20;
/** So many arrivals at most are sent between two looks at the replies. */
const MAX_BURST = 256;

const neverNotified = new Int32Array(new SharedArrayBuffer(Int32Array.BYTES_PER_ELEMENT));

/**
 * `schedule` stands at one arrival: `dueMs` from the start (Infinity after the last), `channelIndex` and `count`.
 * `take()` gives its requests, and `advance()` moves on. Resolves once all is answered, or at `deadlineMs`.
 */
export function runOpenLoop(channels, schedule, tally, { startMs, deadlineMs }) {
  /** A request that was due before this was late because of the server. */
  let heldUntilMs = 0;
  let lastIdleMs = 0;

  function sendDue(nowMs) {
    const queued = [];
    for (let burst = 0; burst < MAX_BURST && startMs + schedule.dueMs <= nowMs; burst++) {
      const channel = channels[schedule.channelIndex];
      if (tally.inFlightCount > MAX_IN_FLIGHT || channel.socket.writableLength > MAX_BUFFERED_BYTES) {
        heldUntilMs = nowMs;
        break;
      }
      const dueMs = startMs + schedule.dueMs;
      const { count } = schedule;
      if (channel.queue(schedule.take(), dueMs, count)) queued.push(channel);
      if (dueMs > heldUntilMs) record(tally.lateness, nowMs - dueMs, count);
      tally.sentCount += count;
      schedule.advance();
    }
    for (const channel of queued) channel.flush();
  }

  return new Promise((resolve) => {
    function turn() {
      const nowMs = performance.now();
      if (nowMs > deadlineMs || (schedule.dueMs === Number.POSITIVE_INFINITY && tally.inFlightCount === 0)) {
        for (; schedule.dueMs < Number.POSITIVE_INFINITY; schedule.advance())
          tally.abandon(startMs + schedule.dueMs, schedule.count);
        return resolve();
      }
      if (tally.inFlightCount === 0) lastIdleMs = nowMs;
      sendDue(nowMs);
      const waitMs = startMs + schedule.dueMs - performance.now();
      if (waitMs > TIMER_SLACK_MS || heldUntilMs === nowMs) return setTimeout(turn, 1);
      if (waitMs > WAKE_UP_MS && tally.inFlightCount === 0) Atomics.wait(neverNotified, 0, 0, waitMs - WAKE_UP_MS);
      else if (nowMs - Math.max(lastIdleMs, tally.lastAnswerMs) > PATIENCE_MS)
        Atomics.wait(neverNotified, 0, 0, NAP_MS);
      return setImmediate(turn);
    }
    turn();
  });
}
