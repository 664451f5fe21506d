import { Region, writeText } from '../bytes/region.ts';
import { lowerCaseAscii, Slice } from '../bytes/slice.ts';
import { CommandError } from '../core/command/errors.ts';
import { compile, Role } from './lua/compiler/compile.ts';
import { settledEnvironment } from './lua/environment.ts';
import type { Table } from './lua/table.ts';
import { sha1 } from './redis-api.ts';
import type { Runnable } from './runner.ts';
import { readScriptFlags, withoutShebang } from './shebang.ts';

export interface Script extends Runnable {
  /** Its name again, as bytes, which are much the quicker to compare. */
  readonly sha: Slice;
  readonly source: string;
  readonly compiledBytes: number;
  /** When it was last run, counted in runs of any script. */
  lastUse: number;
}

/** How many scripts that came by EVAL are kept. Those from SCRIPT LOAD stay until they are flushed. */
const MAX_EVICTABLE = 500;
const RECENT_SLOTS = 256;
const RECENT_SOURCE_SLOTS = 31;
const MAX_RECENT_SOURCE_BYTES = 4096;
export const SHA_LENGTH = 40;

export class ScriptCache {
  evictedCount = 0;
  sourceBytes = 0;
  compiledBytes = 0;
  private readonly bySha = new Map<string, Script>();
  /** Looking a script up by its text is much faster than working out its SHA-1. */
  private readonly evictableBySource = new Map<string, Script>();
  /** Finds most scripts without making a string of the SHA-1. */
  private readonly recent = new Array<Script | undefined>(RECENT_SLOTS);
  /** The same for short sources. */
  private readonly recentSources = new Array<{ source: Slice; script: Script } | undefined>(RECENT_SOURCE_SLOTS);
  private useCount = 0;

  /** `globals` is called when the first script is compiled. */
  constructor(private readonly globals: () => Table) {}

  get size(): number {
    return this.bySha.size;
  }

  /** The digits may be in either case. */
  withSha(sha: Slice): Script | undefined {
    if (sha.length !== SHA_LENGTH) return undefined;
    const slot = (sha.at(0) * 16 + sha.at(1)) % RECENT_SLOTS;
    const recent = this.recent[slot];
    if (recent && sha.equals(recent.sha)) return recent;
    this.recent[slot] = this.bySha.get(lowerCaseAscii(sha.toString()));
    return this.recent[slot];
  }

  /** Finds the scripts that came by EVAL. The source must be short enough for a string. */
  withSource(source: Slice): Script | undefined {
    const slot = source.length % RECENT_SOURCE_SLOTS;
    const recent = this.recentSources[slot];
    if (recent && source.equals(recent.source)) return recent.script;
    const script = this.evictableBySource.get(source.toString());
    if (script && source.length <= MAX_RECENT_SOURCE_BYTES)
      this.recentSources[slot] = { source: source.copy(), script };
    return script;
  }

  /** For EVAL, if `withSource` finds nothing. Throws CommandError if the script does not compile. */
  loadEvictable(source: string): Script {
    const sha = sha1(source);
    const loaded = this.bySha.get(sha);
    if (loaded) return loaded;
    const script = this.add(sha, source);
    if (this.evictableBySource.size === MAX_EVICTABLE) this.evictOldest();
    this.evictableBySource.set(source, script);
    return script;
  }

  /** For SCRIPT LOAD. */
  load(source: string): Script {
    const sha = sha1(source);
    this.evictableBySource.delete(source);
    return this.bySha.get(sha) ?? this.add(sha, source);
  }

  noteUse(script: Script): void {
    script.lastUse = ++this.useCount;
  }

  flush(): void {
    this.bySha.clear();
    this.forgetRecent();
    this.evictableBySource.clear();
    this.sourceBytes = this.compiledBytes = 0;
  }

  private add(name: string, source: string): Script {
    const flags = readScriptFlags(source);
    const compiled = compile(withoutShebang(source), '@user_script', settledEnvironment(this.globals()), Role.Script);
    if (typeof compiled === 'string') throw new CommandError(`ERR Error compiling script (new function): ${compiled}`);
    const { main, sizeBytes: compiledBytes } = compiled;
    const sha = new Slice().set(Region.allocate(SHA_LENGTH), 0, SHA_LENGTH);
    writeText(name, sha.region, 0);
    const script: Script = { kind: 'SCRIPT', name, sha, flags, main, source, compiledBytes, lastUse: this.useCount };
    this.bySha.set(name, script);
    this.sourceBytes += source.length;
    this.compiledBytes += compiledBytes;
    return script;
  }

  private forgetRecent(): void {
    this.recent.fill(undefined);
    this.recentSources.fill(undefined);
  }

  /** A search costs little beside the compiling that calls for it, and spares each run the upkeep of a list. */
  private evictOldest(): void {
    const oldest = [...this.evictableBySource.values()].reduce((a, b) => (b.lastUse < a.lastUse ? b : a));
    this.evictableBySource.delete(oldest.source);
    this.bySha.delete(oldest.name);
    this.forgetRecent();
    this.sourceBytes -= oldest.source.length;
    this.compiledBytes -= oldest.compiledBytes;
    this.evictedCount++;
  }
}
