/** Loading the core's code is the longest part of a start, so it begins before this thread loads its own. */
import { type CoreThread, startCoreThread } from '../threads.ts';

const started = [startCoreThread()];

/** Undefined for every server but the first. */
export function takeStartedCore(): CoreThread | undefined {
  return started.pop();
}
