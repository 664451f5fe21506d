import { expect, test } from 'vitest';
import { Slice } from '../../../src/bytes/slice.ts';
import { CommandError } from '../../../src/core/common/command-error.ts';
import { SetValue } from '../../../src/types/set/set-value.ts';
import { createBareCore } from '../../support/bare-core.ts';

const [KEY, MEMBER] = [Slice.of('key'), Slice.of('member')];
const STALE = 'A view was used after it went stale';

/** A core whose one extra command, TRY, runs any handler. */
function createRig() {
  let handler;
  const declaration = { name: 'try', arity: 1, flags: 0, since: '1.0.0', summary: '', run: (call) => handler(call) };
  const { core, run } = createBareCore(({ commands }) =>
    commands.add({ group: 'generic', categories: [], declarations: [declaration] }),
  );
  function attempt(body) {
    handler = (call) => {
      body(call.db);
      call.reply.ok();
    };
    const { events, changeCount } = run(['TRY']);
    return { events, changeCount, keyCount: core.keyspace.databases[0].size };
  }
  return { run, attempt, arena: core.store.arena };
}

function add(set, member = MEMBER) {
  set.add(member);
  set.edit.changed('sadd');
  return set;
}

test.each(['editOrCreate', 'draft'])('%s with no change leaves nothing behind', (method) => {
  const { attempt, arena } = createRig();
  expect(attempt((db) => db[method](KEY, SetValue))).toEqual({ events: [], changeCount: 0, keyCount: 0 });
  expect(arena.usedBytes).toBe(0);
});

test('a change is announced although its handler then fails', () => {
  const outcome = createRig().attempt((db) => {
    add(db.editOrCreate(KEY, SetValue));
    throw new CommandError('ERR late');
  });
  expect(outcome).toEqual({ events: ['new', 'sadd'], changeCount: 1, keyCount: 1 });
});

test('a draft is freed when its handler fails, and the key stays as it was', () => {
  const { run, attempt, arena } = createRig();
  run(['SET', 'key', 'old']);
  const usedBytes = arena.usedBytes;
  const outcome = attempt((db) => {
    db.draft(KEY, SetValue).add(Slice.of('x'.repeat(1000)));
    throw new CommandError('ERR late');
  });
  expect(outcome).toEqual({ events: [], changeCount: 0, keyCount: 1 });
  expect(arena.usedBytes).toBe(usedBytes);
});

test('a value that is emptied takes its key with it', () => {
  const { run, attempt } = createRig();
  run(['SADD', 'key', 'member']);
  const outcome = attempt((db) => {
    const set = db.edit(KEY, SetValue);
    set.delete(MEMBER);
    set.edit.changed('srem');
  });
  expect(outcome).toEqual({ events: ['srem', 'del'], changeCount: 1, keyCount: 0 });
});

test.each([
  ['deleted', (db) => db.delete(KEY)],
  ['renamed', (db) => db.move(KEY, db, Slice.of('another key'), 'rename')],
  ['opened for change', (db) => add(db.edit(KEY, SetValue), Slice.of('more'))],
])('a view is caught once its key is %s', (_, change) => {
  const { run, attempt } = createRig();
  run(['SADD', 'key', 'member']);
  expect.assertions(2);
  attempt((db) => {
    const view = db.read(KEY, SetValue);
    expect(view.size).toBe(1);
    change(db);
    expect(() => view.size).toThrow(STALE);
  });
});

test('a view is caught once its command has ended', () => {
  const { run, attempt } = createRig();
  run(['SADD', 'key', 'member']);
  let view;
  attempt((db) => {
    view = db.read(KEY, SetValue);
  });
  expect(() => view.size).toThrow(STALE);
});
