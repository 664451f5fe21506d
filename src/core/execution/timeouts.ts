import { INT64_MAX } from '../../numbers/int64.ts';
import type { Call } from '../command/call.ts';
import { CommandError } from '../command/errors.ts';
import { NO_DEADLINE } from './blocking.ts';

const NOT_SECONDS = new CommandError('ERR timeout is not a float or out of range');
const NOT_MILLISECONDS = new CommandError('ERR timeout is not an integer or out of range');
const NEGATIVE = new CommandError('ERR timeout is negative');
const TOO_LATE = new CommandError('ERR timeout is out of range');

function deadlineAfter(timeoutMs: number, nowMs: number): number {
  if (timeoutMs < 0) throw NEGATIVE;
  if (timeoutMs + nowMs >= INT64_MAX) throw TOO_LATE;
  return timeoutMs === 0 ? NO_DEADLINE : nowMs + timeoutMs;
}

/** The deadline for a timeout in seconds, which may be fractional. 0 means none. */
export function deadlineFromSeconds({ args, nowMs }: Call, index: number): number {
  return deadlineAfter(Math.ceil(args.double(index, NOT_SECONDS) * 1000), nowMs);
}

export function deadlineFromMilliseconds({ args, nowMs }: Call, index: number): number {
  return deadlineAfter(args.integer(index, NOT_MILLISECONDS), nowMs);
}
