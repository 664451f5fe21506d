import { formatFixed } from '../../numbers/double.ts';
import { Hook } from '../common/hook.ts';
import { type InfoFields, InfoLines } from './info-lines.ts';

export type { InfoFields };

/** Each section's title, in the order of the reply. */
const SECTIONS = {
  server: 'Server',
  clients: 'Clients',
  memory: 'Memory',
  persistence: 'Persistence',
  threads: 'Threads',
  stats: 'Stats',
  replication: 'Replication',
  cpu: 'CPU',
  hotkeys: 'Hotkeys',
  modules: 'Modules',
  search: 'Search',
  commandstats: 'Commandstats',
  errorstats: 'Errorstats',
  latencystats: 'Latencystats',
  cluster: 'Cluster',
  keyspace: 'Keyspace',
  keysizes: 'Keysizes',
  sentinel: 'Sentinel',
};
export type InfoSection = keyof typeof SECTIONS;

const UNITS = 'BKMGTP';
const TITLES = Object.entries(SECTIONS);
const ONLY_ON_REQUEST: readonly string[] = ['search', 'commandstats', 'latencystats', 'keysizes'];

/** The text of INFO. Each part of the server adds its own fields. */
export class Info {
  /** CONFIG RESETSTAT. */
  readonly reset = new Hook();
  private readonly sections = new Map<string, InfoLines>();
  private shown: readonly string[] = Object.keys(SECTIONS);

  /** A field that is given again takes the later value, in the earlier place. */
  add(section: InfoSection, source: () => InfoFields): void {
    const lines = this.sections.get(section) ?? new InfoLines();
    this.sections.set(section, lines);
    lines.sources.push(source);
  }

  /** Makes the other sections unknown, whatever is added to them. */
  limitTo(sections: readonly InfoSection[]): void {
    this.shown = sections;
  }

  /** `requests` are INFO's arguments, in lower case. */
  render(requests: readonly string[]): string {
    const wantsAll = requests.includes('all') || requests.includes('everything');
    const wantsDefault = requests.length === 0 || requests.includes('default');
    let text = '';
    for (const [name, title] of TITLES) {
      const isWanted = wantsAll || requests.includes(name) || (wantsDefault && !ONLY_ON_REQUEST.includes(name));
      const section = isWanted && this.shown.includes(name) && this.sections.get(name);
      if (section) text += `${text === '' ? '' : '\r\n'}# ${title}\r\n${section.render()}`;
    }
    return text;
  }
}

/** A size as INFO's `_human` fields show it. */
export function humanBytes(bytes: number): string {
  let unit = 0;
  let amount = bytes;
  for (; amount >= 1024 && unit < UNITS.length - 1; unit++) amount /= 1024;
  return `${unit === 0 ? amount : formatFixed(amount, 2)}${UNITS[unit]}`;
}
