import { matchesGlob } from '../../bytes/glob.ts';
import { lowerCaseAscii, Slice } from '../../bytes/slice.ts';
import type { Args } from '../../core/command/args.ts';
import { type Command, Flag } from '../../core/command/command.ts';
import type { CommandTable } from '../../core/command/command-table.ts';
import type { KeyFlag } from '../../core/command/key-specs.ts';
import { CommandRules } from './command-rules.ts';
import { Complaint, RuleError, readWord } from './rule-error.ts';

enum Access {
  None = 0,
  Read = 1 << 0,
  Write = 1 << 1,
  Both = Read | Write,
}

const KEY_PREFIXES = { [Access.None]: '', [Access.Read]: '%R~', [Access.Write]: '%W~', [Access.Both]: '~' };
const KEY_RULE = /^(?:~|%(R|W|RW|WR)(?:~|$))(.*)$/is;
const SYNONYMS = new Map([
  ['allkeys', '~*'],
  ['allchannels', '&*'],
  ['allcommands', '+@all'],
  ['nocommands', '-@all'],
]);

/** In the order in which a selector checks them. */
export const DENIAL_REASONS = ['command', 'key', 'channel'] as const;

export interface Denial {
  readonly reason: (typeof DENIAL_REASONS)[number];
  /** The argument at fault. */
  readonly index: number;
}

const COMMAND_DENIED: Denial = { reason: 'command', index: 0 };

function accessFor(flags: readonly KeyFlag[]): Access {
  const writes = flags.includes('update') || flags.includes('insert') || flags.includes('delete');
  return (flags.includes('access') ? Access.Read : Access.None) | (writes ? Access.Write : Access.None);
}

/** One set of permissions: commands, and the keys and channels that those commands may be used on. */
export class Selector {
  private commands = new CommandRules();
  /** Both by pattern, and undefined where everything is allowed. */
  private keys: Map<string, { readonly glob: Slice; readonly access: Access }> | undefined = new Map();
  private channels: Map<string, Slice> | undefined;

  constructor(allowsAllChannels: boolean) {
    this.channels = allowsAllChannels ? undefined : new Map();
  }

  get allowsAll(): boolean {
    return this.commands.allowsAll && !this.keys && !this.channels;
  }

  get readsAllKeys(): boolean {
    return !this.keys || ((this.keys.get('*')?.access ?? Access.None) & Access.Read) !== 0;
  }

  clone(): Selector {
    const copy = new Selector(true);
    copy.commands = this.commands.clone();
    copy.keys = this.keys && new Map(this.keys);
    copy.channels = this.channels && new Map(this.channels);
    return copy;
  }

  apply(given: string, commands: CommandTable): void {
    const keyword = lowerCaseAscii(given);
    const rule = SYNONYMS.get(keyword) ?? given;
    // Valkey's word for what every selector has here.
    if (keyword === 'alldbs') return;
    if (keyword === 'resetdbs' || keyword.startsWith('db=')) throw new RuleError(Complaint.Databases);
    if (keyword === 'resetkeys') this.keys = new Map();
    else if (keyword === 'resetchannels') this.channels = new Map();
    else if (rule === '~*') this.keys = undefined;
    else if (rule === '&*') this.channels = undefined;
    else if (rule[0] === '~' || rule[0] === '%') this.addKeyPattern(rule);
    else if (rule[0] === '&') this.addChannelPattern(rule.slice(1));
    else if (rule[0] === '+' || rule[0] === '-') this.commands.apply(rule, commands);
    else throw new RuleError(Complaint.Syntax);
  }

  check(command: Command, args: Args): Denial | undefined {
    if (!(command.flags & Flag.NoAuth || this.commands.allows(command, args))) return COMMAND_DENIED;
    // Arguments in which no keys can be found are refused by the command itself.
    for (const { index, flags } of (this.keys && command.findKeys(args)) ?? []) {
      if (flags.includes('not_key') || this.allowsKey(args.bytes(index), accessFor(flags))) continue;
      return { reason: 'key', index };
    }
    for (const { index, isPattern } of (this.channels && command.declaration.findChannels?.(args)) ?? []) {
      if (!this.allowsChannel(args.bytes(index), isPattern)) return { reason: 'channel', index };
    }
    return undefined;
  }

  /**
   * Whether one pattern covers all the keys that begin with a prefix: it ends in a star, and matches the prefix. That the
   * star is not escaped or in a class shows in its matching a longer key too.
   */
  allowsPrefix(prefix: string, writes: boolean): boolean {
    if (!this.keys) return true;
    const needed = writes ? Access.Both : Access.Read;
    const samples = [prefix, `${prefix}\0\xff`].filter(Boolean).map(Slice.of);
    return [...this.keys].some(
      ([pattern, { glob, access }]) =>
        (access & needed) === needed &&
        (prefix === '' ? /^\*+$/ : /\*$/).test(pattern) &&
        samples.every((sample) => matchesGlob(glob, sample)),
    );
  }

  /** A subscription to a pattern needs that very pattern, since one glob cannot be matched against another. */
  allowsChannel(name: Slice, isPattern: boolean): boolean {
    if (!this.channels) return true;
    for (const glob of this.channels.values()) if (isPattern ? glob.equals(name) : matchesGlob(glob, name)) return true;
    return false;
  }

  /** As ACL GETUSER shows it. */
  describe() {
    const keys = this.keys && [...this.keys].map(([pattern, { access }]) => KEY_PREFIXES[access] + pattern);
    const channels = this.channels && [...this.channels.keys()].map((pattern) => `&${pattern}`);
    return { commands: this.commands.toString(), keys: keys?.join(' ') ?? '~*', channels: channels?.join(' ') ?? '&*' };
  }

  /** The rules that make it, whatever `acl-pubsub-default` is. */
  toString(): string {
    const { commands, keys, channels } = this.describe();
    return [keys, this.channels && 'resetchannels', channels, commands].filter(Boolean).join(' ');
  }

  private allowsKey(key: Slice, needed: Access): boolean {
    for (const { glob, access } of this.keys?.values() ?? []) {
      if ((access & needed) === needed && matchesGlob(glob, key)) return true;
    }
    return false;
  }

  private addKeyPattern(rule: string): void {
    if (!this.keys) throw new RuleError(Complaint.KeysAfterAll);
    const match = KEY_RULE.exec(readWord(rule));
    if (!match) throw new RuleError(Complaint.Syntax);
    const [, letters = 'RW', pattern] = match;
    const added = (/r/i.test(letters) ? Access.Read : Access.None) | (/w/i.test(letters) ? Access.Write : Access.None);
    const access = added | (this.keys.get(pattern)?.access ?? Access.None);
    this.keys.set(pattern, { glob: Slice.of(pattern), access });
  }

  private addChannelPattern(pattern: string): void {
    if (!this.channels) throw new RuleError(Complaint.ChannelsAfterAll);
    this.channels.set(readWord(pattern), Slice.of(pattern));
  }
}
