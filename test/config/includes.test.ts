import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { readCommandLine } from '../../src/config/command-line.ts';
import { rewriteConfigFile } from '../../src/config/rewrite.ts';
import { sentinelForTest } from '../support/sentinel.ts';
import { ON_CORE, serverForTest } from '../support/server.ts';
import { filesForTest, set } from './support.ts';

describe('a pattern', () => {
  const NAMES = ['d/a/1.conf', 'd/a/x.conf', 'd/a-b/2.conf', 'd/b/.3.conf', 'd/.c/4.conf', 'd/top.conf', 'd/[.conf'];
  const tree = Object.fromEntries([...NAMES, 'd/folder.conf/inner'].map((name) => [name, `user ${name}`]));

  test.each([
    ['d/*/*.conf', ['d/a-b/2.conf', 'd/a/1.conf', 'd/a/x.conf']],
    ['d/*/x.conf', ['d/a/x.conf']],
    ['@/?/a/[!x].conf', ['d/a/1.conf']],
    ['d/*/[[:digit:]].conf', ['d/a-b/2.conf', 'd/a/1.conf']],
    ['d/a[b-]b/*', ['d/a-b/2.conf']],
    ['d/*.conf', ['d/[.conf', 'd/top.conf']],
    ['d/[.conf', ['d/[.conf']],
    ['d/*/.*.conf', ['d/b/.3.conf']],
    ['d/.?/../b/../t*', ['d/top.conf']],
    ['none/*/*.conf', []],
    ['d/top.conf/*', []],
  ])('%s includes %j', (pattern, expected) => {
    const { load } = filesForTest({ ...tree, 'main.conf': `dir @\ninclude ${pattern}` });
    expect(load().get('user').flat()).toEqual(expected);
  });

  test('starts from a folder whose own name is no pattern', () => {
    const { load } = filesForTest({ '[a]/1.conf': 'hz 1', 'main.conf': 'dir @/[a]\ninclude *.conf' });
    expect(load().get('hz')).toBe(1);
  });

  test('stops the start at a match that cannot be read', () => {
    const { dir, load } = filesForTest({ 'main.conf': 'include @/*.link' });
    symlinkSync('gone', join(dir, 'secrets.link'));
    expect(load).toThrow(/line 1: .*can't open config file .*secrets\.link/);
  });
});

test('a folder includes nothing, with a warning', () => {
  const { configFile } = filesForTest({ 'd/1.conf': 'hz 1', 'main.conf': 'include @/d' });
  expect(readCommandLine([configFile])).toMatchObject({ lines: [], warnings: [expect.stringMatching(/is a folder/)] });
});

describe('a rewrite', () => {
  test('leaves what is included where it is', () => {
    const text = 'dir @\ninclude more.conf\nsave 20 2\n';
    const { load, read } = filesForTest({ 'more.conf': 'save 10 1\nrequirepass secret', 'main.conf': text });
    rewriteConfigFile(load());
    expect(read()).toBe(text);
  });

  test.each(['30 3 40 4', ''])('makes %j the save rules, wherever the include stands', (save) => {
    const { load, read } = filesForTest({ 'more.conf': 'save 10 1', 'main.conf': 'save 20 2\ninclude @/more.conf' });
    const config = load();
    set(config, { save });
    rewriteConfigFile(config);
    const text = read();
    rewriteConfigFile(load());
    expect([load().setting('save').text, read()]).toEqual([save, text]);
  });

  test('overrules an included value that is back at its default', () => {
    const { load } = filesForTest({ 'more.conf': 'maxmemory 1gb', 'main.conf': 'include @/more.conf' });
    const config = load();
    set(config, { maxmemory: '0' });
    rewriteConfigFile(config);
    expect(load().get('maxmemory')).toBe(0);
  });

  test('overrules an included value that comes after its own line', () => {
    const { load, read } = filesForTest({
      'more.conf': 'requirepass old',
      'main.conf': 'requirepass first\ninclude @/more.conf',
    });
    const config = load();
    set(config, { requirepass: 'new' });
    rewriteConfigFile(config);
    const text = read();
    rewriteConfigFile(load());
    expect([load().get('requirepass').text, read()]).toEqual(['new', text]);
  });

  test('keeps what a relative pattern will no longer find from the new dir', () => {
    const { dir, load } = filesForTest({
      'd/more.conf': 'requirepass secret',
      'data/dump.rdb': '',
      'main.conf': 'dir @\ninclude d/*.conf',
    });
    rewriteConfigFile(load('--dir', join(dir, 'data')));
    expect(load().get('requirepass').text).toBe('secret');
  });

  test('keeps included users, their changes and a promotion through restarts', async () => {
    const { configFile, read } = filesForTest({
      'more.conf': 'user same on >a +get\nuser changed on >b\nuser gone on nopass +@all\nreplicaof 127.0.0.1 0',
      'main.conf': 'user own on\ninclude @/more.conf',
    });
    const start = async () => (await serverForTest(ON_CORE, { configFile })).connect();
    const client = await start();
    await client.call('CONFIG', 'REWRITE');
    expect(read().match(/^(?:user \w+|replicaof)/gm)).toEqual(['user own']);

    await client.pipeline([
      ['ACL', 'SETUSER', 'changed', 'resetpass', '>c'],
      ['ACL', 'DELUSER', 'gone'],
      ['REPLICAOF', 'NO', 'ONE'],
      ['CONFIG', 'REWRITE'],
    ]);
    await client.call('ACL', 'SETUSER', 'gone', 'off');
    const restarted = await start();
    expect(await restarted.call('ACL', 'LIST')).toEqual(await client.call('ACL', 'LIST'));
    expect((await restarted.call('ROLE'))[0]).toBe('master');
    await restarted.call('CONFIG', 'REWRITE');
    expect(read().match(/^user \w+/gm)).toEqual(['user own', 'user changed', 'user gone']);
  });

  test('by Sentinel keeps included masters, and their changes, through restarts', async () => {
    const included = ['monitor same 127.0.0.1 0 2', 'auth-pass same secret', 'monitor changed 127.0.0.2 0 2'];
    const { dir } = filesForTest({
      'more.conf': [...included, 'parallel-syncs changed 5'].map((line) => `sentinel ${line}\n`).join(''),
    });
    const first = await sentinelForTest([`include ${dir}/more.conf`], { dir });
    expect(first.readConfig()).not.toMatch(/monitor|secret/);
    await first.ask('SET', 'changed', 'quorum', 3, 'parallel-syncs', 1);
    await first.stop();
    const second = await sentinelForTest(undefined, { dir });
    expect(await second.describeMaster('same')).toMatchObject({ quorum: '2' });
    expect(await second.describeMaster('changed')).toMatchObject({ quorum: '3', 'parallel-syncs': '1' });
  });
});

test('of two definitions, a generated one overrules an included one, and an option a generated user', () => {
  const { load } = filesForTest({
    'more.conf': 'user a included\nuser b included',
    'main.conf': 'user b own\n# Generated by CONFIG REWRITE\nuser a generated\nuser c generated\ninclude @/more.conf',
  });
  const users = load('--user', 'c', 'option').get('user');
  expect(users.map((words) => words.join(' '))).toEqual(['b own', 'a generated', 'b included', 'c option']);
});
