import { Hook } from '../common/hook.ts';

/** A list stands for as many fields of the same name. */
export type InfoFields = Record<string, string | number | bigint | boolean | readonly string[]>;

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

const ONLY_ON_REQUEST: readonly string[] = ['search', 'commandstats', 'latencystats', 'keysizes'];

/** The text of INFO. Each part of the server adds its own fields. */
export class Info {
  /** CONFIG RESETSTAT. */
  readonly reset = new Hook();
  private readonly sources = new Map<string, (() => InfoFields)[]>();
  private shown: readonly string[] = Object.keys(SECTIONS);

  /** A field that is given again takes the later value, in the earlier place. */
  add(section: InfoSection, source: () => InfoFields): void {
    this.sources.set(section, [...(this.sources.get(section) ?? []), source]);
  }

  /** Makes the other sections unknown, whatever is added to them. */
  limitTo(sections: readonly InfoSection[]): void {
    this.shown = sections;
  }

  /** `requests` are INFO's arguments, in lower case. */
  render(requests: readonly string[]): string {
    const wantsAll = requests.includes('all') || requests.includes('everything');
    const wantsDefault = requests.length === 0 || requests.includes('default');
    return Object.entries(SECTIONS)
      .filter(([name]) => this.sources.has(name) && this.shown.includes(name))
      .filter(([name]) => wantsAll || requests.includes(name) || (wantsDefault && !ONLY_ON_REQUEST.includes(name)))
      .map(([name, title]) => `# ${title}\r\n${this.renderFields(name)}`)
      .join('\r\n');
  }

  private renderFields(section: string): string {
    const fields: InfoFields = Object.assign({}, ...(this.sources.get(section) ?? []).map((source) => source()));
    return Object.entries(fields)
      .flatMap(([name, value]) => [value].flat().map((one) => [name, one]))
      .map(([name, value]) => `${name}:${typeof value === 'boolean' ? Number(value) : value}`)
      .map((line) => `${line.replace(/[\r\n]/g, '_')}\r\n`)
      .join('');
  }
}

/** A size as INFO's `_human` fields show it. */
export function humanBytes(bytes: number): string {
  const power = Math.min(Math.floor(Math.log2(Math.max(bytes, 1)) / 10), 5);
  return power === 0 ? `${bytes}B` : `${(bytes / 1024 ** power).toFixed(2)}${'KMGTP'[power - 1]}`;
}
