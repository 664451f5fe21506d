import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'vitest';
import { launch } from './support/process.ts';

const examples = readdirSync('examples', { recursive: true }).filter((name) => name.endsWith('.test.js'));

test.concurrent.for(examples)('the example %s passes', async (name, { expect }) => {
  const run = launch([process.execPath, '--test-reporter=tap', join('examples', name)]);
  expect(await run.exited, run.output).toBe(0);
  expect(run.output).toMatch(/^# pass [1-9]/m);
});
