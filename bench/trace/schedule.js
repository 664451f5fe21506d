import { encode } from '../lib/load.js';
import { readTrace, toText } from './file.js';

/** One thread's share of a trace, for `runOpenLoop`. A connection of the trace always uses the same socket. */
export function traceSchedule(
  { trace: { path, speed }, target, connectionCount, threadCount },
  threadIndex,
  channelCount,
) {
  const arrivals = [];
  const selected = Array(channelCount).fill(target.db);
  readTrace(path, (microseconds, connection, db, words) => {
    const socket = connection % connectionCount;
    if (socket % threadCount !== threadIndex) return;
    const channelIndex = Math.floor(socket / threadCount);
    const commands = selected[channelIndex] === db ? [words] : [['SELECT', String(db)], words];
    selected[channelIndex] = db;
    arrivals.push({ dueMs: microseconds / 1000 / speed, channelIndex, count: commands.length, commands });
  });
  arrivals.push({ dueMs: Number.POSITIVE_INFINITY });
  let at = 0;
  return {
    ...arrivals[0],
    take: () => arrivals[at].commands.map((words) => encode(words.map(toText))).join(''),
    advance() {
      Object.assign(this, arrivals[++at]);
    },
  };
}
