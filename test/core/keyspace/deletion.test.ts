import { expect, test } from 'vitest';
import { attachHashesAndSets } from '../../../src/server/features/hashes.ts';
import { attachKeyspace } from '../../../src/server/features/keyspace.ts';
import { attachStrings } from '../../../src/server/features/strings.ts';
import { createBareCore } from '../../support/bare-core.ts';

test.each([
  ['expire', 'SET k 1', 'EXPIRE k -1'],
  ['expire', 'SET k 1', 'GETEX k PXAT 1'],
  ['expire', 'SET k 1', 'INCREX k PXAT 1'],
  ['server-del', 'SET k 1', 'SET k 2 PXAT 1'],
  ['server-del', 'SADD k a', 'SPOP k 2'],
])('lazyfree-lazy-%s turns DEL into UNLINK after %s, %s', (cause, ...commands) => {
  const { core, run } = createBareCore((bare) => {
    for (const attach of [attachKeyspace, attachStrings, attachHashesAndSets]) attach(bare);
  });
  const lastWrites = () => commands.map((command) => run(command.split(' ')).writes).at(-1);
  expect(lastWrites()).toEqual([['DEL', 'k']]);
  core.config.change(new Map([[core.config.setting(`lazyfree-lazy-${cause}`), 'yes']]));
  expect(lastWrites()).toEqual([['UNLINK', 'k']]);
});
