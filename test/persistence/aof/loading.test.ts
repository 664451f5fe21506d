import { rmSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { LifecycleError } from '../../../src/core/execution/lifecycle.ts';
import { formatManifest, parseManifest } from '../../../src/persistence/aof/manifest.ts';
import { Dice } from '../../interop/fuzz/dice.ts';
import { encode } from '../../support/client.ts';
import { scratchFolder } from '../../support/process.ts';
import { SAMPLES } from '../rdb/samples.ts';
import { afterRestart, EFFORT, expectRefusal, folderForTest, readFiles } from '../rig.ts';
import { writeFiles } from '../simulated-disk.ts';

const AOF_ON = { appendonly: 'yes', save: '' };
const INCREMENT = ['INCR', 'count'];
const TRANSACTION = [['MULTI'], INCREMENT, INCREMENT, ['EXEC']];
const logOf = (commands) => commands.map(encode).join('');
const countOf = (server) => Number(server.call('GET', 'count'));

function aofOf(increments, folder = folderForTest()) {
  const files = increments.map((_, index) => ({ name: `appendonly.aof.${index + 1}.incr.aof`, sequence: index + 1 }));
  return writeFiles(folder, [
    ['appendonlydir/appendonly.aof.manifest', formatManifest({ history: [], increments: files })],
    ...files.map(({ name }, index) => [`appendonlydir/${name}`, increments[index]]),
  ]);
}

const expectNoLoad = (dir, message, directives) => expectRefusal(dir, { ...AOF_ON, ...directives }, message);

describe('a torn tail', () => {
  const whole = logOf([INCREMENT, ...TRANSACTION]);
  const lengths = Array.from({ length: whole.length }, (_, length) => length).filter((length) => length % 5 === 0);

  test('is cut back to the last whole command or transaction, and later writes are kept', async () => {
    for (const length of lengths) {
      const dir = aofOf([whole.slice(0, length)]);
      const expected = length < encode(INCREMENT).length ? 0 : 1;
      expect(await afterRestart(dir, AOF_ON, (server) => server.call(...INCREMENT))).toBe(expected + 1);
      if (length % 4 === 0) expect(await afterRestart(dir, AOF_ON, countOf)).toBe(expected + 1);
    }
  });

  test('may be zeros, and is kept beside the file', async () => {
    const tail = `*2\r\n$4\r\nIN${'\0'.repeat(100)}`;
    const dir = aofOf([whole + tail]);
    expect(await afterRestart(dir, AOF_ON, countOf)).toBe(3);
    expect(readFiles(dir)).toContainEqual(['appendonlydir/appendonly.aof.1.incr.aof.torn', tail]);
  });

  test('is refused with aof-load-truncated no, or where another file goes on', async () => {
    const torn = whole.slice(0, -1);
    await expectNoLoad(aofOf([torn]), /Unexpected end of file/, { 'aof-load-truncated': 'no' });
    await expectNoLoad(aofOf([torn, whole]), /Unexpected end of file.*not the last/);
  });
});

describe('an AOF', () => {
  const first = encode(INCREMENT);

  test.each([
    ['bytes that are no command', `!!!${first}`, /Bad file format/],
    ['a wrong length', `*1\r\n$2\r\nPING\r\n${first}`, /Bad file format/],
    ['an unknown command', encode(['GRAPH.SET', 'a', '$', '1']), /Unknown command 'GRAPH.SET'/],
    ['a command that is never logged', encode(['SHUTDOWN']), /Bad file format/],
    ['a database that is not there', encode(['SELECT', 16]), /'select' failed/],
  ])('with %s is refused with the offset, and left as it is', async (_, damage, message) => {
    await expectNoLoad(aofOf([first + damage]), new RegExp(`${message.source}.* at offset ${first.length}`));
  });

  test('with damage near its end loads if aof-load-corrupt-tail-max-size allows', async () => {
    const directives = { ...AOF_ON, 'aof-load-corrupt-tail-max-size': 3 };
    expect(await afterRestart(aofOf([`${first}!!!`]), directives, countOf)).toBe(1);
    await expectNoLoad(aofOf([`${first}!!!!`]), /Bad file format/, directives);
  });

  test('expires no key until it has been replayed', async () => {
    const dir = aofOf([logOf([INCREMENT, ['PEXPIREAT', 'count', 1000], INCREMENT, ['PERSIST', 'count']])]);
    expect(await afterRestart(dir, AOF_ON, countOf)).toBe(2);
  });

  test('may hold a command larger than what is read at a time', async () => {
    const dir = aofOf([logOf([INCREMENT, ['RPUSH', 'list', ...Array(100_000).fill('element')], INCREMENT])]);
    expect(await afterRestart(dir, AOF_ON, (server) => [countOf(server), server.call('LLEN', 'list')])).toEqual([
      2, 1e5,
    ]);
  });

  test('that is damaged at random loads or is refused, and nothing else', async () => {
    const sound = logOf([...SAMPLES, ...TRANSACTION]);
    const outcomes = new Set();
    for (let seed = 0; seed < 30 * EFFORT; seed++) {
      const dice = new Dice(seed);
      const at = dice.int(0, sound.length);
      const inserted = dice.pick('', dice.odd(), '9', '$2147483000\r\n', '*9999999999\r\n', '#', encode(['MULTI']));
      const dir = aofOf([sound.slice(0, at) + inserted + sound.slice(at + dice.pick(0, 1, 1, 9))], scratchFolder());
      const outcome = await afterRestart(dir, AOF_ON, () => 'loaded').catch((error) => error);
      rmSync(dir, { recursive: true });
      outcomes.add(outcome instanceof LifecycleError ? 'refused' : outcome);
    }
    expect(outcomes).toEqual(new Set(['loaded', 'refused']));
  });
});

describe('a manifest', () => {
  test('keeps any file name', () => {
    const manifest = { base: { name: ' a "b"\n\xff', sequence: 2 }, history: [], increments: [] };
    expect(parseManifest(formatManifest(manifest), 'path')).toEqual(manifest);
  });

  test('may have been through an editor, and have fields that we do not know', () => {
    const { increments } = parseManifest('\xef\xbb\xbf# note\r\nFILE a seq 1 type i startoffset 0\r\n\r\n', 'path');
    expect(increments).toEqual([{ name: 'a', sequence: 1 }]);
  });

  test('cannot name a file outside its folder', () => {
    expect(() => parseManifest('file ../a seq 1 type h\n', 'path')).toThrow(/line 1: File can't be a path/);
  });
});
