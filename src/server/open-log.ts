import { appendFileSync } from 'node:fs';
import type { Config } from '../config/config.ts';
import { ConfigError } from '../config/directive.ts';
import { Log } from '../log/log.ts';

/** The log that the configuration asks for. Throws ConfigError if its file cannot be written. */
export function openLog(config: Config): Log {
  const log = new Log(config.get('logfile') === '' ? '' : config.resolvePath(config.get('logfile')));
  try {
    if (log.path !== '') appendFileSync(log.path, '');
  } catch (error) {
    throw new ConfigError(`Can't open the log file: ${(error as Error).message}`);
  }
  if (config.get('sentinel-mode')) log.role = 'X';
  config.follow(['loglevel'], () => {
    log.level = config.get('loglevel');
  });
  return log;
}
