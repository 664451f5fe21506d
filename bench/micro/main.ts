// The argument, if any, is a pattern for the titles of the cases to run.
import { raiseInliningBudgets } from '../../src/server/inlining.ts';
import { timeParts } from './parts.ts';
import { timeThreads } from './threads.ts';

raiseInliningBudgets();
const match = new RegExp(process.argv[2] ?? '');
timeThreads(match);
timeParts(match);
process.exit();
