/** The supervisor and the core each write the log. The core has the live settings, and the supervisor feeds syslog. */
import { appendFileSync } from 'node:fs';
import type { MessagePort } from 'node:worker_threads';
import { decodeUtf8 } from '../bytes/text.ts';
import type { Config } from '../config/config.ts';
import { ConfigError } from '../config/directive.ts';
import { Log } from '../log/log.ts';
import type { LogLevel } from '../log/log-line.ts';
import { Syslog } from '../log/syslog.ts';

const LIVE = [
  'loglevel',
  'log-format',
  'log-timestamp-format',
  'hide-user-data-from-log',
  'crash-log-enabled',
] as const;

export type LogMessage =
  | { readonly type: 'log-settings'; readonly settings: ReturnType<typeof settingsOf> }
  | { readonly type: 'syslog'; readonly level: LogLevel; readonly text: string };

function settingsOf(config: Config) {
  return {
    level: config.get('loglevel'),
    format: config.get('log-format'),
    timestampFormat: config.get('log-timestamp-format'),
    hidesUserData: config.get('hide-user-data-from-log'),
    showsCrashes: config.get('crash-log-enabled'),
  } satisfies Partial<Log>;
}

/** The log that the configuration asks for. Throws ConfigError if its file cannot be written. */
export function openLog(config: Config): Log {
  const log = new Log(config.get('logfile') === '' ? '' : config.resolvePath(config.get('logfile')));
  try {
    if (log.path !== '') appendFileSync(log.path, '');
  } catch (error) {
    throw new ConfigError(`Can't open the log file: ${(error as Error).message}`);
  }
  if (config.get('sentinel-mode')) log.role = 'X';
  config.follow(LIVE, () => Object.assign(log, settingsOf(config)));
  return log;
}

export function openCoreLog(config: Config, tell: (message: LogMessage) => void): Log {
  const log = openLog(config);
  config.onChange(LIVE, () => tell({ type: 'log-settings', settings: settingsOf(config) }));
  if (config.get('syslog-enabled')) log.copyTo = (level, text) => tell({ type: 'syslog', level, text });
  return log;
}

/** Sends the supervisor's log to syslog too, if the configuration asks for that. Throws ConfigError. */
export function openSyslog(config: Config, log: Log): Syslog | undefined {
  if (!config.get('syslog-enabled')) return undefined;
  const syslog = new Syslog(decodeUtf8(config.get('syslog-ident')), config.get('syslog-facility'));
  if (!syslog.open()) {
    throw new ConfigError(
      "syslog-enabled needs the program 'logger', which could not be started. Install it, or use logfile",
    );
  }
  log.copyTo = syslog.write;
  return syslog;
}

/** Has the supervisor's log act on what the core's tells it. */
export function followCoreLog(log: Log, core: MessagePort): void {
  core.on('message', (message: LogMessage) => {
    if (message.type === 'log-settings') Object.assign(log, message.settings);
    else if (message.type === 'syslog') log.copyTo?.(message.level, message.text);
  });
}
