import * as redthread from 'redthread';
import { test, vi } from 'vitest';
import exercise from './exercise.cjs';

test('it embeds in vitest, under fake timers', { timeout: 60_000 }, () => {
  vi.useFakeTimers();
  return exercise(redthread);
});
