import { expect, onTestFinished, test } from 'vitest';
import { startPeer } from '../support/peers.ts';
import { serverForTest } from '../support/server.ts';

/** Redis 7.4's commands that redthread leaves out on purpose. */
const LEFT_OUT = /^module\|(?:load|loadex|unload)$/;

async function readTable(server) {
  const flatten = (entry) => [entry, ...entry[9].flatMap(flatten)];
  const entries = (await (await server.connect()).call('COMMAND')).flatMap(flatten);
  const withoutNotes = (spec) => (spec[0] === 'notes' ? spec.slice(2) : spec);
  return new Map(
    entries.map(([name, arity, flags, first, last, step, categories, , specs]) => [
      name,
      { arity, flags, range: [first, last, step], categories, specs: specs.map(withoutNotes) },
    ]),
  );
}

test('every command of Redis 7.4 exists, and is described as Redis 7.4 or 8.8 describes it', async () => {
  const peers = [await startPeer('redis74'), await startPeer('redis8')];
  onTestFinished(() => Promise.all(peers.map((peer) => peer.stop())));
  const [ours, old, current] = await Promise.all([await serverForTest(), ...peers].map(readTable));
  expect.soft([...old.keys()].filter((name) => !ours.has(name) && !LEFT_OUT.test(name))).toEqual([]);
  const differences = [...ours].flatMap(([name, facts]) =>
    Object.keys(current.has(name) ? facts : {})
      .filter((fact) => ![old, current].some((table) => String(table.get(name)?.[fact]) === String(facts[fact])))
      .map((fact) => `${name} ${fact}: ${facts[fact]} instead of ${current.get(name)[fact]}`),
  );
  expect(differences).toEqual([]);
});
