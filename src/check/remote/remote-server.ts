import { CheckFailure } from '../failure.ts';
import type { Address } from './address.ts';
import { RemoteConnection } from './connection.ts';
import type { Value } from './reply-parser.ts';

const SCAN_COUNT = 500;

/** RESP2 gives a map as a flat array. */
export function toMap<T extends Value = Value>(flat: readonly Value[]): Map<string, T> {
  const map = new Map<string, T>();
  for (let at = 0; at < flat.length; at += 2) map.set(flat[at] as string, flat[at + 1] as T);
  return map;
}

async function readInfo(connection: RemoteConnection, ...section: string[]): Promise<Map<string, string>> {
  const text = await connection.call<string>('INFO', ...section);
  return new Map([...text.matchAll(/^([^#:\r\n]+):([^\r\n]*)/gm)].map(([, name, value]) => [name, value]));
}

/** A running Redis, Valkey or redthread. Nothing that is sent to it changes its data or its configuration. */
export class RemoteServer {
  private selected = 0;

  private constructor(
    readonly connection: RemoteConnection,
    /** The default sections of INFO, as they were at the start. */
    readonly facts: ReadonlyMap<string, string>,
  ) {}

  static async open(address: Address, timeoutMs: number): Promise<RemoteServer> {
    const connection = await RemoteConnection.open(address, timeoutMs);
    const server = new RemoteServer(connection, await readInfo(connection));
    if (server.mode === 'sentinel') {
      throw new CheckFailure(`${address.label} is a Sentinel, which holds no data. Check the masters that it watches.`);
    }
    if (server.facts.get('loading') === '1') throw new CheckFailure(`${address.label} is still loading its data.`);
    await connection.ask('CLIENT', 'SETNAME', 'redthread-check');
    // Where the server has this, reading a key does not save it from eviction.
    await connection.ask('CLIENT', 'NO-TOUCH', 'ON');
    if (server.mode === 'cluster') await connection.ask('READONLY');
    return server;
  }

  get label(): string {
    return this.connection.address.label;
  }

  get mode(): string {
    return this.facts.get('server_mode') ?? this.facts.get('redis_mode') ?? 'standalone';
  }

  /** Such as "Valkey 9.1.0". */
  get product(): string {
    const name = ['redthread', 'Valkey'].find((other) => this.facts.has(`${other.toLowerCase()}_version`)) ?? 'Redis';
    return `${name} ${this.facts.get(`${name.toLowerCase()}_version`) ?? 'of an unknown version'}`;
  }

  /** The version of Redis whose commands it has, such as 7.2. */
  get version(): number {
    return Number.parseFloat(this.facts.get('redis_version') ?? '');
  }

  /** How many keys each database had at the start, for those that had any. */
  get keyCounts(): Map<number, number> {
    const lines = [...this.facts].filter(([name]) => /^db\d+$/.test(name));
    return new Map(lines.map(([name, value]) => [Number(name.slice(2)), Number(/keys=(\d+)/.exec(value)?.[1])]));
  }

  get keyCount(): number {
    return [...this.keyCounts.values()].reduce((sum, count) => sum + count, 0);
  }

  info(section: string): Promise<Map<string, string>> {
    return readInfo(this.connection, section);
  }

  async hasCommand(name: string): Promise<boolean> {
    const [description] = await this.connection.call<Value[]>('COMMAND', 'INFO', name);
    return description !== null;
  }

  /** A cluster, a proxy or an ACL may refuse SELECT, so it is sent only if it changes something. */
  async select(db: number): Promise<void> {
    if (db !== this.selected) await this.connection.call('SELECT', db);
    this.selected = db;
  }

  /** The keys of the selected database, some hundreds at a time. While the table is resized, a key may come twice. */
  async *scan(): AsyncGenerator<string[]> {
    let cursor = '0';
    do {
      const page = await this.connection.call<[string, string[]]>('SCAN', cursor, 'COUNT', SCAN_COUNT);
      cursor = page[0];
      yield page[1];
    } while (cursor !== '0');
  }

  /** The code of each library of functions, by name. */
  async libraries(): Promise<Map<string, string>> {
    if (this.version < 7) return new Map();
    const libraries = (await this.connection.call<Value[][]>('FUNCTION', 'LIST', 'WITHCODE')).map(toMap<string>);
    return new Map(libraries.map((fields) => [fields.get('library_name') ?? '', fields.get('library_code') ?? '']));
  }
}
