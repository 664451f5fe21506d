import { existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { readCommandLine } from '../../src/config/command-line.ts';
import { Config } from '../../src/config/config.ts';
import { Sentinel } from '../../src/sentinel/sentinel.ts';
import { applyStatements } from '../../src/sentinel/statements.ts';
import { freePort, launch, REDTHREAD, waitFor } from '../support/process.ts';
import { folderForSentinel, sentinelForTest } from '../support/sentinel.ts';
import { serverForTest } from '../support/server.ts';
import { TLS_ARGS } from '../support/tls.ts';

/** Sentinel never connects to port 0. */
const IDLE_MASTER = 'sentinel monitor main 127.0.0.1 0 2';
const ID = 'a'.repeat(40);

describe('the configuration', () => {
  test('has the default port 26379 with --sentinel, wherever that stands', () => {
    const portOf = (...argv) => new Config(readCommandLine(argv).lines).get('port');
    expect([
      portOf(),
      portOf('--sentinel'),
      portOf('--sentinel', '--port', '7'),
      portOf('--port', '7', '--sentinel'),
    ]).toEqual([6379, 26379, 7, 7]);
  });

  test('of a Sentinel is refused by a data server', () => {
    const path = join(folderForSentinel(), 'sentinel.conf');
    writeFileSync(path, `port 0\n${IDLE_MASTER}\n`);
    expect(() => readCommandLine([path])).toThrow('line 2: sentinel directive while not in sentinel mode');
  });

  test.each([
    ['monitor main 127.0.0.1 1 2', 'sentinel monitor main: Duplicate master name.'],
    ['monitor b 127.0.0.1 1 0', 'Quorum must be 1 or greater.'],
    ['monitor b 127.0.0.1 65536 1', 'Invalid port number.'],
    ['monitor b db 1 1', "A name needs 'sentinel resolve-hostnames yes'."],
    ['monitor b,c 127.0.0.1 1 1', 'cannot be empty or hold spaces, commas'],
    ['auth-pass secret word', /^sentinel auth-pass: No such master with specified name.$/],
    ['failover-timeout main 3m', 'sentinel failover-timeout main: Invalid value "3m".'],
    ['notification-script main nothing', 'Notification script seems non existing or non executable.'],
    ['myid 123', 'Malformed Sentinel id.'],
    ['constructor main 1', 'Unrecognized sentinel configuration statement.'],
  ])('refuses "sentinel %s"', (line, message) => {
    const sentinel = new Sentinel({
      readClock: () => 0,
      random: { below: () => 0 },
      scripts: { isExecutable: () => false },
    });
    const statements = ['monitor main 127.0.0.1 0 2', line].map((text) => text.split(' '));
    expect(() => applyStatements(sentinel, statements)).toThrow(message);
  });

  test('must be in a file', async () => {
    const dir = folderForSentinel();
    const program = launch([...REDTHREAD, '--sentinel', '--port', 0, '--unixsocket', 's.sock'], { cwd: dir });
    expect([await program.exited, program.output]).toEqual([1, expect.stringContaining('Sentinel needs config file')]);
  });

  test('keeps the id, the options, the peers and the vote across a crash, and the comments too', async () => {
    const first = await sentinelForTest([
      '\ufeff# mine\r',
      'SENTINEL Parallel-Syncs main 4\r',
      '# theirs',
      IDLE_MASTER,
    ]);
    const password = 'a "b"\nsentinel myid x';
    await first.ask('SET', 'main', 'quorum', 3, 'auth-pass', password, 'rename-command', 'CONFIG', 'hush');
    await first.ask('CONFIG', 'SET', 'sentinel-pass', password, 'loglevel', 'verbose');
    await first.client.call('PUBLISH', '__sentinel__:hello', `127.0.0.1,0,${ID},2,main,127.0.0.1,0,1`);
    expect(await first.ask('IS-MASTER-DOWN-BY-ADDR', '127.0.0.1', 0, 7, ID)).toEqual([0, ID, 7]);
    const [id, text] = [await first.ask('MYID'), first.readConfig()];
    await first.stop();
    expect(text).toMatch(/^# mine\nsentinel parallel-syncs main 4\n# theirs\nsentinel monitor main 127.0.0.1 0 3\n/);
    expect(first.output).not.toContain('myid x');

    const second = await sentinelForTest(undefined, { dir: first.dir, port: first.port });
    expect(await second.ask('MYID')).toBe(id);
    expect(await second.ask('IS-MASTER-DOWN-BY-ADDR', '127.0.0.1', 0, 7, 'b')).toEqual([0, '*', 7]);
    expect(await second.ask('CONFIG', 'GET', '*pass', 'LOGLEVEL')).toEqual([
      'sentinel-pass',
      password,
      'loglevel',
      'verbose',
    ]);
    expect(await second.describeMaster()).toMatchObject({ quorum: '3', 'parallel-syncs': '4', 'config-epoch': '1' });
    expect(await second.list('SENTINELS')).toMatchObject([{ runid: ID }]);
    expect(second.readConfig()).toBe(text);
  });
});

describe('a running Sentinel', () => {
  test('has only the commands and the INFO sections of one', async () => {
    const command = [process.execPath, join(process.cwd(), 'dist/sentinel-cli.js')];
    const { client, output } = await sentinelForTest([IDLE_MASTER], { command, args: [] });
    const names = (await client.call('COMMAND', 'LIST')).filter((name) => !name.includes('|'));
    expect(names.sort().join(' ')).toBe(
      'acl auth client command hello info ping psubscribe publish punsubscribe role sentinel shutdown subscribe unsubscribe',
    );
    expect((await client.call('INFO', 'all')).match(/(?<=^# )\w+/gm).join(' ')).toBe(
      'Server Clients Stats CPU Sentinel',
    );
    expect(await client.info()).toMatchObject({
      redis_mode: 'sentinel',
      master0: 'name=main,status=ok,address=127.0.0.1:0,slaves=0,sentinels=1',
    });
    expect(await client.call('ROLE')).toEqual(['sentinel', ['main']]);
    await expect(client.call('PUBLISH', 'news', 'x')).rejects.toThrow('Only HELLO messages');
    expect(output).toMatch(/^\d+:X .* Sentinel ID is [0-9a-f]{40}$/m);
  });

  test('refuses bad requests whole, and says when it cannot save', async () => {
    const { ask, describeMaster, configFile } = await sentinelForTest([IDLE_MASTER]);
    for (const [request, message] of [
      ['MASTER other', 'ERR No such master with that name'],
      ['SET main quorum 9 parallel-syncs 0', "ERR Invalid argument '0' for SENTINEL SET 'parallel-syncs'"],
      ['SET main quorum 9 rename-command x', 'ERR Unknown option or number of arguments'],
      ['SET main notification-script /bin/true', 'ERR Reconfiguration of scripts path is denied'],
      ['CONFIG SET deny-scripts-reconfig no', "ERR Invalid argument 'deny-scripts-reconfig'"],
      ['CONFIG SET announce-ip a,b', "ERR Invalid value 'a,b'"],
      ['DEBUG ping-period', 'ERR Unknown option or number of arguments for SENTINEL DEBUG'],
      ['MONITOR other localhost 0 1', 'ERR Invalid IP address or hostname specified'],
      ['FAILOVER main', 'NOGOODSLAVE'],
      ['CKQUORUM main', 'NOQUORUM 1 usable Sentinels. Not enough available Sentinels to reach the specified quorum'],
      ['SIMULATE-FAILURE soon', 'ERR Unknown failure simulation specified'],
    ]) {
      await expect(ask(...request.split(' '))).rejects.toThrow(message);
    }
    expect(await describeMaster()).toMatchObject({ quorum: '2' });
    rmSync(configFile);
    mkdirSync(configFile);
    await expect(ask('FLUSHCONFIG')).rejects.toThrow('Failed to save config file');
  });

  test('publishes events, and hands them to a script with no shell in between', async () => {
    const dir = folderForSentinel();
    writeFileSync(join(dir, 'tell.sh'), '#!/bin/sh\nprintf "%s|" "$@" > told.tmp && mv told.tmp told\n', {
      mode: 0o755,
    });
    const sentinel = await sentinelForTest(['sentinel deny-scripts-reconfig no'], { dir });
    const listener = await sentinel.connect();
    await listener.call('PSUBSCRIBE', '*');
    const name = '$(id);`id`*';
    await sentinel.ask('MONITOR', name, '127.0.0.1', 0, 1);
    expect(await listener.read()).toEqual(['pmessage', '*', '+monitor', `master ${name} 127.0.0.1 0 quorum 1`]);
    await sentinel.ask('SET', name, 'notification-script', 'tell.sh');
    await waitFor(() => existsSync(join(dir, 'told')));
    expect(readFileSync(join(dir, 'told'), 'utf8')).toBe(
      `+set|master ${name} 127.0.0.1 0 notification-script tell.sh|`,
    );
  });

  test('finds its peer through a master that has a host name, with passwords all round', async () => {
    const master = await serverForTest(['--requirepass', 'data']);
    const sentinels = await Promise.all([1, 2].map(() => sentinelForTest(['requirepass watch'])));
    for (const { client, ask } of sentinels) {
      await expect(ask('MASTERS')).rejects.toThrow('NOAUTH');
      await client.call('AUTH', 'watch');
      await ask('DEBUG', 'ping-period', 50, 'publish-period', 50);
      await ask('CONFIG', 'SET', 'resolve-hostnames', 'yes', 'announce-hostnames', 'yes');
      await ask('MONITOR', 'main', 'localhost', master.port, 2);
      await ask('SET', 'main', 'auth-pass', 'data');
    }
    const [{ ask, list }] = sentinels;
    expect(await ask('GET-MASTER-ADDR-BY-NAME', 'main')).toEqual(['localhost', String(master.port)]);
    const hasAnswered = (peer) => peer.flags === 'sentinel' && peer['last-ping-sent'] === '0';
    await waitFor(async () => (await list('SENTINELS')).some(hasAnswered));
    expect(await ask('CKQUORUM', 'main')).toMatch(/^OK 2 usable/);
    expect(await ask('INFO-CACHE', 'main')).toEqual([
      'main',
      [[expect.any(Number), expect.stringContaining('role:master')]],
    ]);
    expect([await ask('RESET', 'm*'), await ask('REMOVE', 'main'), await ask('MASTERS')]).toEqual([1, 'OK', []]);
  });

  test('promotes a replica when the master is lost', async () => {
    const master = await serverForTest(['--repl-diskless-sync-delay', 0]);
    const replica = await serverForTest(['--replicaof', '127.0.0.1', master.port]);
    const { ask, list, describeMaster } = await sentinelForTest([]);
    // A loaded machine must not pass for a jump of the clock.
    await ask('DEBUG', 'info-period', 50, 'tilt-trigger', 60_000);
    await ask('MONITOR', 'main', '127.0.0.1', master.port, 1);
    await waitFor(async () => (await list('REPLICAS'))[0]?.['master-link-status'] === 'ok');
    await master.stop();
    await ask('SET', 'main', 'down-after-milliseconds', 1000, 'failover-timeout', 3000);
    await waitFor(async () => (await describeMaster()).port === String(replica.port));
    expect(await (await replica.connect()).call('SET', 'key', 'value')).toBe('OK');
  });

  test('reaches its master over TLS, and announces its own TLS port', async () => {
    const [masterPort, ownPort] = await Promise.all([freePort(), freePort()]);
    const master = await serverForTest([...TLS_ARGS, '--tls-port', masterPort]);
    const listener = await master.connect();
    await listener.call('SUBSCRIBE', '__sentinel__:hello');
    const args = ['--sentinel', ...TLS_ARGS, '--tls-port', ownPort, '--tls-replication', 'yes'];
    const { ask } = await sentinelForTest([`sentinel monitor main 127.0.0.1 ${masterPort} 2`], { args });
    expect((await listener.read())[2]).toBe(
      `127.0.0.1,${ownPort},${await ask('MYID')},0,main,127.0.0.1,${masterPort},0`,
    );
  });
});
