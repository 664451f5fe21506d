import { ByteBuffer } from '../../bytes/byte-buffer.ts';
import type { Slice } from '../../bytes/slice.ts';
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

const ONLY_ON_REQUEST: readonly string[] = ['search', 'commandstats', 'latencystats', 'keysizes'];

/** The text of INFO. Each part of the server adds its own fields. */
export class Info {
  /** CONFIG RESETSTAT. */
  readonly reset = new Hook();
  private sections = Object.entries(SECTIONS).map(([name, title]) => ({
    name,
    heading: `# ${title}\r\n`,
    isDefault: !ONLY_ON_REQUEST.includes(name),
    lines: new InfoLines(),
  }));
  private readonly text = new ByteBuffer();

  /** A field that is given again takes the later value, in the earlier place. */
  add(section: InfoSection, source: () => InfoFields): void {
    this.sections.find(({ name }) => name === section)?.lines.sources.push(source);
  }

  /** For a field whose name is not known beforehand. An object literal with such a name is slow to make. */
  addField(section: InfoSection, name: string, read: () => InfoFields[string]): void {
    const fields: InfoFields = {};
    this.add(section, () => {
      fields[name] = read();
      return fields;
    });
  }

  /** Makes the other sections unknown, whatever is added to them. */
  limitTo(known: readonly InfoSection[]): void {
    this.sections = this.sections.filter(({ name }) => known.includes(name as InfoSection));
  }

  /** `requests` are INFO's arguments, in lower case. The text is valid until the next call. */
  render(requests: readonly string[]): Slice {
    const wantsAll = requests.includes('all') || requests.includes('everything');
    const wantsDefault = requests.length === 0 || requests.includes('default');
    const { text } = this;
    text.clear();
    for (const { name, heading, isDefault, lines } of this.sections) {
      if (lines.sources.length === 0 || !(wantsAll || (wantsDefault && isDefault) || requests.includes(name))) continue;
      if (text.length > 0) text.appendText('\r\n');
      text.appendText(heading);
      text.append(lines.render());
    }
    return text.toSlice();
  }
}
