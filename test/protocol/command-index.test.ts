import { expect, test } from 'vitest';
import { Slice } from '../../src/bytes/slice.ts';
import { Random } from '../../src/numbers/random.ts';
import { CommandIndex, idOf, UNKNOWN_COMMAND } from '../../src/protocol/command-index.ts';

test('a name of any length is told from those that differ in one letter, however often it comes', () => {
  const random = new Random(3);
  const names = Array.from({ length: 20 }, (_, index) => 'zremrangebyscoreandso'.slice(0, index + 1));
  const index = new CommandIndex(names.map((name) => ({ name, firstKeyIndex: 1 })));
  for (let left = 20_000; left > 0; left--) {
    const letters = [...names[random.below(names.length)]];
    const at = random.below(letters.length);
    letters[at] = [letters[at], letters[at].toUpperCase(), 'x'][random.below(3)];
    const { region, start } = Slice.of(`${letters.join('')}\r\n$${random.below(99)}`);
    const id = names.indexOf(letters.join('').toLowerCase());
    expect(idOf(index.find(region, start, letters.length))).toBe(id < 0 ? UNKNOWN_COMMAND : id);
  }
});
