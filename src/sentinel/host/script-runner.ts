import { spawn } from 'node:child_process';
import { accessSync, constants, statSync } from 'node:fs';
import { constants as system } from 'node:os';
import { decodeUtf8 } from '../../bytes/text.ts';
import type { Config } from '../../config/config.ts';
import type { ScriptRunner } from '../environment.ts';

/** The exit code that stands for a script that could not be started. It is not tried again. */
const NOT_STARTED = 2;

/** Runs scripts in `dir`. No shell sees their arguments. */
export function scriptRunner(config: Config): ScriptRunner {
  return {
    isExecutable(path) {
      try {
        accessSync(config.resolvePath(path), constants.X_OK);
        return statSync(config.resolvePath(path)).isFile();
      } catch {
        return false;
      }
    },
    run([path, ...args], onExit) {
      try {
        const child = spawn(config.resolvePath(path), args.map(decodeUtf8), {
          cwd: config.resolvePath('.'),
          stdio: ['ignore', 'inherit', 'inherit'],
          windowsHide: true,
        });
        child.on('error', () => child.pid === undefined && onExit(NOT_STARTED, 0));
        child.on('exit', (code, signal) => onExit(code ?? 0, signal ? system.signals[signal] : 0));
        return { pid: child.pid ?? 0, kill: () => child.kill('SIGKILL') };
      } catch {
        // Some failures are thrown rather than emitted, such as an argument that is too long or holds a NUL.
        setImmediate(onExit, NOT_STARTED, 0);
        return { pid: 0, kill() {} };
      }
    },
  };
}
