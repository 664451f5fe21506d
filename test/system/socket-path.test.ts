import { afterEach, expect, test, vi } from 'vitest';
import { temporarySocketPath } from '../../src/system/socket-path.ts';

afterEach(() => vi.unstubAllEnvs());

test('a socket goes to /tmp if the temporary folder leaves too little room for its name', () => {
  vi.stubEnv('TMPDIR', '/var/folders/short');
  expect(temporarySocketPath('name')).toBe('/var/folders/short/name');
  vi.stubEnv('TMPDIR', `/${'long'.repeat(26)}`);
  expect(temporarySocketPath('name')).toBe('/tmp/name');
});
