import { expect, test } from 'vitest';
import { isSystemError, reasonOf } from '../../src/persistence/disk.ts';

const withCode = (code) => Object.assign(new Error('message'), { code });

test("an error with nothing but a system's code, as Deno gives for a full disk, is the system's", () => {
  expect([isSystemError(withCode('ENOSPC')), reasonOf(withCode('ENOSPC'))]).toEqual([true, 'No space left on device']);
  expect([isSystemError(withCode('ERR_OUT_OF_RANGE')), isSystemError(new TypeError('ours'))]).toEqual([false, false]);
});
