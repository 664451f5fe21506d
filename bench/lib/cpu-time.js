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

/** By the ids of the process's living threads, to the nanosecond. */
export function cpuSecondsByThread(pid) {
  const secondsOf = (id) => Number.parseInt(readFileSync(`/proc/${pid}/task/${id}/schedstat`, 'latin1'), 10) / 1e9;
  return new Map(readdirSync(`/proc/${pid}/task`).map((id) => [id, secondsOf(id)]));
}

/** Like `cpuSecondsOf`, to the nanosecond, but without the threads that have ended. */
export const preciseCpuSecondsOf = (pid) => [...cpuSecondsByThread(pid).values()].reduce((sum, one) => sum + one);
