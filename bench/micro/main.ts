import { isMainThread } from 'node:worker_threads';
import { tuneV8 } from '../../src/server/v8-tuning.ts';
import { serveCrossings, timeCrossings } from './crossing.ts';
import { timeParts } from './parts.ts';
import { timeThreads } from './threads.ts';

async function main(match: RegExp): Promise<never> {
  tuneV8();
  const caseCount = timeThreads(match) + timeParts(match) + (await timeCrossings(match));
  if (caseCount === 0) console.error(`No case's title matches ${match.source}`);
  return process.exit(caseCount === 0 ? 1 : 0);
}

if (isMainThread) void main(new RegExp(process.argv[2] ?? '', 'i'));
else serveCrossings();
