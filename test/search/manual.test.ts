import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { splitWords } from '../../src/bytes/quoting.ts';
import { useServer } from '../support/server.ts';

const t = useServer(['--search-timeout', '0']);

test("the manual's examples give the replies that it shows", async () => {
  const examples = [...readFileSync('docs/search.md', 'utf8').matchAll(/^> (.*)\n((?:[^>`].*\n)*)/gm)];
  expect(examples.length).toBeGreaterThan(10);
  for (const [, command, shown] of examples) {
    const reply = await t.call(...splitWords(command));
    const values = shown.split('\n').map((line) => line.replace(/^(?: *\d+\) )*(?:\(integer\) )?|"/g, ''));
    if (shown) expect([reply].flat(9).map(String), command).toEqual(values.slice(0, -1));
  }
});
