/** What the command-line program does for a service manager: going into the background, a pid file, a ready signal. */

import { execFile, fork } from 'node:child_process';
import { writeFileSync, writeSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import type { ConfigSource } from '../config/command-line.ts';
import type { Config } from '../config/config.ts';
import type { Log } from '../log/log.ts';
import { removeFile } from '../system/file-names.ts';

/** The only argument of a re-spawned program, which gets its configuration in a message. */
export const DAEMON_ARGUMENT = '--as-daemon';
const DAEMON_PID_FILE = process.platform === 'win32' ? '' : '/var/run/redis.pid';

type Manager = 'systemd' | 'upstart';

function managerOf(config: Config): Manager | undefined {
  const wanted = config.get('supervised');
  const present: Record<Manager, unknown> = { upstart: process.env.UPSTART_JOB, systemd: process.env.NOTIFY_SOCKET };
  return (['upstart', 'systemd'] as const).find(
    (manager) => present[manager] && (wanted === manager || wanted === 'auto'),
  );
}

/** A supervised server stays in the foreground, where its manager watches it. */
export function wantsBackground(config: Config): boolean {
  return config.get('daemonize') && managerOf(config) === undefined;
}

/** Starts the program again, detached, and exits once that is ready or has failed. */
export function moveToBackground(source: ConfigSource): void {
  const daemon = fork(fileURLToPath(import.meta.url), [DAEMON_ARGUMENT], {
    detached: true,
    stdio: ['ignore', 'ignore', 'ignore', 'ipc'],
  });
  const conclude = (failure: unknown): void => {
    if (failure) writeSync(2, `${failure}\n`);
    process.exit(failure ? 1 : 0);
  };
  daemon.once('message', conclude).once('disconnect', () => conclude('The server ended before it was ready'));
  daemon.send(source);
}

/** In a daemon, tells the program that started it how the start went. */
export function reportStart(failure: string | undefined): Promise<unknown> {
  return new Promise((resolve) =>
    process.connected && process.argv[2] === DAEMON_ARGUMENT
      ? process.send?.(failure ?? '', resolve)
      : resolve(undefined),
  );
}

/** Returns a function that removes the file. */
export function writePidFile(config: Config, log: Log): () => void {
  const name = config.get('pidfile') || (wantsBackground(config) ? DAEMON_PID_FILE : '');
  if (name === '') return () => {};
  const path = config.resolvePath(name);
  try {
    writeFileSync(path, `${process.pid}\n`);
    return () => removeFile(path);
  } catch (error) {
    log.warning(`Failed to write PID file: ${(error as Error).message}`);
    return () => {};
  }
}

export function signalReady(config: Config, log: Log): void {
  const manager = managerOf(config);
  if (manager === 'upstart') process.kill(process.pid, 'SIGSTOP');
  if (manager !== 'systemd') return;
  // systemd's socket takes datagrams, which Node cannot send over a Unix socket.
  execFile('systemd-notify', ['--ready', `--pid=${process.pid}`, '--status=Ready to accept connections'], (error) => {
    if (error) log.warning(`Could not tell systemd that the server is ready: ${error.message}`);
  });
}
