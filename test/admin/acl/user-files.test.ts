import { readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { scratchFolder } from '../../support/process.ts';
import { ON_CORE, serverForTest } from '../../support/server.ts';

const RULES = ['on', '>pw', '%R~caf\xc3\xa0*', `~"q'\\`, '&c', '+@read', '-get', '+select|0', '(~a ~b +set)'];

function fileWith(text) {
  const folder = scratchFolder();
  onTestFinished(() => rmSync(folder, { recursive: true }));
  writeFileSync(join(folder, 'file'), text, 'latin1');
  return join(folder, 'file');
}

async function clientOf(args, options = {}) {
  return (await serverForTest([...ON_CORE, ...args], options)).connect();
}

test('an ACL file reads the same however it was saved, and keeps what ACL SAVE wrote', async () => {
  const path = fileWith('\xef\xbb\xbf# Staff\r\n\r\n  USER\talice  ON >pw\t~*  +GET \r\n');
  const client = await clientOf(['--aclfile', path]);
  expect((await client.call('ACL', 'LIST'))[0]).toMatch(/^user alice on sanitize-payload #\w{64} ~\* \w+ -@all \+get$/);

  await client.call('ACL', 'SETUSER', 'bob', ...RULES);
  const users = await client.call('ACL', 'LIST');
  rmSync(path);
  await client.pipeline([
    ['ACL', 'SAVE'],
    ['ACL', 'DELUSER', 'bob'],
    ['ACL', 'LOAD'],
  ]);
  expect(await client.call('ACL', 'LIST')).toEqual(users);
  expect(statSync(path).mode & 0o777).toBe(0o600);

  writeFileSync(path, 'user carol on\nuser dave >open sesame\nuser erin +nope\nuser carol\nuser\xc2\xa0fay\n');
  const refusal = await client.raw('ACL', 'LOAD');
  expect(refusal).toMatch(/:2: Syntax error.*:3: Error in applying operation '\+nope'.*:4: Duplicate user 'carol'/);
  expect(refusal).toMatch(/:5 should start .*no-break space/);
  expect(refusal).not.toMatch('sesame');
  expect(await client.call('ACL', 'LIST')).toEqual(users);
});

test('requirepass still holds beside an ACL file that leaves out the default user', async () => {
  const client = await clientOf(['--aclfile', fileWith('user alice on\n'), '--requirepass', 'pw']);
  await expect(client.call('PING')).rejects.toThrow('NOAUTH');
  expect(await client.call('AUTH', 'pw')).toBe('OK');
});

test('CONFIG REWRITE keeps the users, and writes no line that would overrule requirepass', async () => {
  const configFile = fileWith('user gone on\n');
  const client = await clientOf([], { configFile });
  await client.pipeline([
    ['ACL', 'DELUSER', 'gone'],
    ['ACL', 'SETUSER', 'bob', ...RULES],
    ['CONFIG', 'REWRITE'],
  ]);
  expect(readFileSync(configFile, 'latin1')).not.toMatch('user default');
  const restarted = await clientOf([], { configFile });
  expect(await restarted.call('ACL', 'LIST')).toEqual(await client.call('ACL', 'LIST'));
});

test('rules and renamings may name what only Redis or Valkey has, and the rules are kept for them', async () => {
  const rules = ['+@all', '-module|load', '-hotkeys', '-@array', '-json.set', '+commandlog|get'];
  const client = await clientOf(['--user', 'app', 'alldbs', ...rules, '--rename-command', 'HOTKEYS', '']);
  expect((await client.call('ACL', 'LIST'))[0]).toBe(`user app off sanitize-payload resetchannels ${rules.join(' ')}`);
  expect(await client.call('ACL', 'DRYRUN', 'app', 'MODULE', 'LIST')).toBe('OK');
});

test.each([
  [['--user', 'alice', '+nope'], `user declaration "alice": Error in applying operation '+nope'`],
  [['--user', 'alice', '-flushal'], `'-flushal': Unknown command`],
  [['--user', 'alice', '>pw', 'on', 'somedbs'], `'somedbs': Syntax error`],
  [['--user', 'alice', 'on', 'sesame'], 'Syntax error (rule 2, which is not shown'],
  [['--user', 'alice', 'db=0,1'], `'db=0,1': A user cannot be limited to some databases`],
  [['--rename-command', 'flushal', ''], 'No such command'],
  [['--user', 'alice', '--aclfile', 'users.acl'], 'not in both'],
  [['--aclfile', 'missing.acl'], 'Error loading ACLs, opening file'],
])('%j stops the start', async (args, cause) => {
  await expect(clientOf(args)).rejects.toThrow(cause);
});
