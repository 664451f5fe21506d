import { LOG_FORMATS, LOG_LEVELS, TIMESTAMP_FORMATS } from '../../log/log-line.ts';
import { boolean, choice, text } from '../directive.ts';

export const loggingDirectives = {
  loglevel: choice({ default: 'notice', of: LOG_LEVELS, summary: 'The least severe level that is logged.' }),
  logfile: text({ default: '', immutable: true, summary: 'The log file. Empty means standard output.' }),
  'log-format': choice({ default: 'legacy', of: LOG_FORMATS, summary: "The form of a line. `legacy` is Redis's." }),
  'log-timestamp-format': choice({ default: 'legacy', of: TIMESTAMP_FORMATS, summary: "The form of a line's time." }),
  'hide-user-data-from-log': boolean({
    default: false,
    summary: "Keeps keys, values, other arguments and clients' names out of the log.",
  }),
  'crash-log-enabled': boolean({ default: true, summary: 'Whether a crash is logged with its error and stack trace.' }),
  'syslog-enabled': boolean({
    default: false,
    immutable: true,
    summary: 'Also sends the log to syslog, through the program `logger`. Without that program, the start stops.',
  }),
  'syslog-ident': text({ default: 'redis', immutable: true, summary: 'The name under which syslog gets the log.' }),
  'syslog-facility': choice({
    default: 'local0',
    of: ['user', 'local0', 'local1', 'local2', 'local3', 'local4', 'local5', 'local6', 'local7'],
    immutable: true,
    summary: 'The syslog facility.',
  }),
};
