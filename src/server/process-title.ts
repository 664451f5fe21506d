/** What `ps` shows. The core knows it, and only the main thread can set it. */
import { decodeUtf8 } from '../bytes/text.ts';
import type { Config } from '../config/config.ts';
import { TITLE_PLACEHOLDER, type TitleField } from '../config/directives/process.ts';

export const TITLE_DIRECTIVES = ['proc-title-template', 'bind', 'port', 'tls-port'] as const;

export function formatTitle(config: Config): string {
  const port = config.get('port') || config.get('tls-port');
  const unixsocket = decodeUtf8(config.get('unixsocket'));
  const mode = config.get('sentinel-mode') ? '[sentinel]' : config.get('cluster-enabled') ? '[cluster]' : '';
  const fields: Record<TitleField, string | number> = {
    title: 'redthread-server',
    'listen-addr': port === 0 ? `unixsocket:${unixsocket}` : `${config.get('bind')[0] ?? '*'}:${port}`,
    'server-mode': mode,
    port: config.get('port'),
    'tls-port': config.get('tls-port'),
    unixsocket,
    'config-file': config.path || '-',
  };
  return decodeUtf8(config.get('proc-title-template'))
    .replace(TITLE_PLACEHOLDER, (_, field?: TitleField) => (field === undefined ? '{' : String(fields[field])))
    .trim();
}

/** A title takes the place of the command line, and cannot be longer. Words that do not fit are left out whole. */
export function setTitle(title: string): void {
  process.title = title;
  if (process.title !== title) process.title = title.slice(0, process.title.length + 1).replace(/ +[^ ]*$/, '');
}
