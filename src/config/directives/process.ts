import { boolean, ConfigError, choice, type Directive, text } from '../directive.ts';

export const TITLE_FIELDS = [
  'title',
  'listen-addr',
  'server-mode',
  'port',
  'tls-port',
  'unixsocket',
  'config-file',
] as const;
export type TitleField = (typeof TITLE_FIELDS)[number];
/** `{field}`, or a doubled brace, which stands for one. */
export const TITLE_PLACEHOLDER = /\{\{|\{([^}]*)\}?/g;

function checkTitleTemplate(template: string): void {
  const isKnown = (text: string): boolean => text === '{{' || TITLE_FIELDS.some((field) => text === `{${field}}`);
  if (template.trim() === '' || !(template.match(TITLE_PLACEHOLDER) ?? []).every(isKnown)) {
    throw new ConfigError('template format is invalid or contains unknown variables');
  }
}

const MAX_OOM_SCORE = 2000;

const oomScores: Directive<readonly number[]> = {
  default: [0, 200, 800],
  summary: 'The scores of a master, a replica and the snapshot writer. Linux kills the process with the highest first.',
  syntax: 'master replica writer',
  takesWords: true,
  parse(words) {
    if (words.length !== 3) throw new ConfigError('wrong number of arguments');
    if (!words.every((word) => /^-?\d+$/.test(word) && Math.abs(Number(word)) <= MAX_OOM_SCORE)) {
      throw new ConfigError('Invalid oom-score-adj-values, elements must be between -2000 and 2000.');
    }
    return words.map(Number);
  },
  format: (scores) => scores.join(' '),
};

/** How the server stands among the machine's processes. */
export const processDirectives = {
  daemonize: boolean({
    default: false,
    immutable: true,
    summary: 'Runs the server in the background. The command returns once it is ready, or has failed.',
  }),
  pidfile: text({ default: '', immutable: true, summary: 'A file that holds the process id while the server runs.' }),
  supervised: choice({
    default: 'no',
    of: ['upstart', 'systemd', 'auto', 'no'],
    immutable: true,
    summary: 'The service manager to tell when the server is ready. systemd is told through `systemd-notify`.',
  }),
  'set-proc-title': boolean({
    default: true,
    immutable: true,
    summary: 'Whether `ps` shows `proc-title-template` in place of the command line, which may hold a password.',
  }),
  'proc-title-template': text({
    default: '{title} {listen-addr} {server-mode}',
    mayLackQuotes: true,
    check: checkTitleTemplate,
    summary: 'What `ps` shows. It may also have `{port}`, `{tls-port}`, `{unixsocket}` and `{config-file}`.',
  }),
  'oom-score-adj': choice({
    default: 'no',
    of: ['no', 'yes', 'relative', 'absolute'],
    summary:
      'Whether `oom-score-adj-values` are applied: `absolute` as they are, the others added to the score at start.',
  }),
  'oom-score-adj-values': oomScores,
};
