// CPU time, user and system together, from Linux's /proc.
import { readdirSync, readFileSync } from 'node:fs';

const CLOCK_TICKS_PER_SECOND = 100;
/** Positions in /proc/PID/stat after the program's name. System time follows user time. */
const USER_TIME = 11;
const CHILDREN_USER_TIME = 13;

function secondsAt(pid, position) {
  const fields = readFileSync(`/proc/${pid}/stat`, 'latin1').split(') ')[1].split(' ');
  return (Number(fields[position]) + Number(fields[position + 1])) / CLOCK_TICKS_PER_SECOND;
}

/** Of all the process's threads. */
export const cpuSecondsOf = (pid) => secondsAt(pid, USER_TIME);

export const cpuSecondsOfEndedChildren = () => secondsAt('self', CHILDREN_USER_TIME);

/** Like `cpuSecondsOf`, to the nanosecond, but without the threads that have ended. */
export function preciseCpuSecondsOf(pid) {
  const nanosecondsOf = (thread) =>
    Number.parseInt(readFileSync(`/proc/${pid}/task/${thread}/schedstat`, 'latin1'), 10);
  return readdirSync(`/proc/${pid}/task`).reduce((total, thread) => total + nanosecondsOf(thread), 0) / 1e9;
}
