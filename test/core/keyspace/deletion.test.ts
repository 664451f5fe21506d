import { expect, test } from 'vitest';
import { Slice } from '../../../src/bytes/slice.ts';
import { EventClass } from '../../../src/core/keyspace/event-class.ts';
import { attachKeyspace } from '../../../src/server/features/keyspace.ts';
import { createBareCore } from '../../support/bare-core.ts';

function attachAll(core) {
  attachKeyspace(core);
}

function makeLazy({ config }, cause) {
  config.change(new Map([[config.setting(`lazyfree-lazy-${cause}`), 'yes']]));
}

test.each([
  ['expire', 'SET k 1', 'EXPIRE k -1'],
  ['expire', 'SET k 1', 'GETEX k PXAT 1'],
  ['expire', 'SET k 1', 'INCREX k PXAT 1'],
  ['server-del', 'SET k 1', 'SET k 2 PXAT 1'],
  ['server-del', 'SADD k a', 'SPOP k 2'],
])('lazyfree-lazy-%s turns DEL into UNLINK after %s, %s', (cause, ...commands) => {
  const { core, run } = createBareCore(attachAll);
  const lastWrites = () => commands.map((command) => run(command.split(' ')).writes).at(-1);
  expect(lastWrites()).toEqual([['DEL', 'k']]);
  makeLazy(core, cause);
  expect(lastWrites()).toEqual([['UNLINK', 'k']]);
});

test.each([
  ['expire', EventClass.Expired],
  ['eviction', EventClass.Evicted],
])('lazyfree-lazy-%s does so for a key that the server drops, and the other directive does not', (cause, reason) => {
  const writesWith = (lazyCause) => {
    const { core, run } = createBareCore(attachAll);
    const [db] = core.keyspace.databases;
    makeLazy(core, lazyCause);
    run(['SET', 'k', 1]);
    db.drop(Slice.of('k'), db.find(Slice.of('k')), reason);
    return run(['EXISTS', 'k']).writes;
  };
  expect(writesWith(cause)).toEqual([['UNLINK', 'k']]);
  expect(writesWith(cause === 'expire' ? 'eviction' : 'expire')).toEqual([['DEL', 'k']]);
});
