import type { Slice } from '../../bytes/slice.ts';
import type { Client } from '../clients/client.ts';
import type { LookUps } from '../keyspace/prefetcher.ts';
import type { Args } from './args.ts';
import type { Call } from './call.ts';
import { CommandStats } from './command-stats.ts';
import type { CommandError } from './errors.ts';
import { findKeysBySpecs, type KeyPosition, type KeySpec } from './key-specs.ts';
import { lookUpsOf } from './look-ups.ts';

/** Up to AllowBusy, these are the flags of COMMAND INFO, in its order. */
export enum Flag {
  None = 0,
  Write = 1 << 0,
  Readonly = 1 << 1,
  DenyOom = 1 << 2,
  Admin = 1 << 3,
  PubSub = 1 << 4,
  NoScript = 1 << 5,
  Blocking = 1 << 6,
  Loading = 1 << 7,
  Stale = 1 << 8,
  SkipMonitor = 1 << 9,
  SkipSlowlog = 1 << 10,
  Asking = 1 << 11,
  Fast = 1 << 12,
  NoAuth = 1 << 13,
  NoMandatoryKeys = 1 << 14,
  NoAsyncLoading = 1 << 15,
  NoMulti = 1 << 16,
  AllowBusy = 1 << 17,
  /** Not a write, but it may reach replicas: PUBLISH, EVAL, PFCOUNT. */
  MayReplicate = 1 << 18,
  /** It may expire keys that it does not name, and those deletions need not be one transaction. */
  TouchesArbitraryKeys = 1 << 19,
  /** Runs at once inside MULTI instead of being queued. */
  ControlsTransaction = 1 << 20,
  /** Not Fast, but it takes long only if it moves many bytes: in its arguments, its reply, or memory taken or freed. */
  Brief = 1 << 21,
}

/** In the order in which Redis lists them. A family may name another, which comes after these. */
const CATEGORIES = [
  'keyspace',
  'read',
  'write',
  'set',
  'sortedset',
  'list',
  'hash',
  'string',
  'array',
  'bitmap',
  'hyperloglog',
  'geo',
  'stream',
  'pubsub',
  'admin',
  'fast',
  'slow',
  'blocking',
  'dangerous',
  'connection',
  'transaction',
  'scripting',
  'bloom',
] as const;
export type Category = (typeof CATEGORIES)[number] | (string & {});

function inListedOrder(categories: ReadonlySet<Category>): Category[] {
  return [...new Set([...CATEGORIES.filter((category) => categories.has(category)), ...categories])];
}

/** The categories that ACL rules may name. */
export function allCategories(commands: readonly Command[]): Category[] {
  return [...new Set([...CATEGORIES, ...commands.flatMap(({ categories }) => categories)])];
}

/** One command, as its family's file declares it. */
export interface Declaration {
  /** In lower case. A subcommand is "container|name", and its container is a declaration with no `run`. */
  readonly name: string;
  /** For one that a module of Redis registers in upper case, which shows when it gets too few or too many arguments. */
  readonly nameInErrors?: string;
  /** For one that is in upper case wherever Redis lists or names it. */
  readonly shownName?: string;
  /** Another name of a command, which only servers use. The reference leaves it out. */
  readonly isInternal?: boolean;
  /** It is declared only to say that it is not supported. */
  readonly isRefused?: boolean;
  /** The number of arguments with the name, or minus the least number. */
  readonly arity: number;
  readonly flags: Flag;
  readonly keys?: readonly KeySpec[];
  /** ACL categories, in place of those of the family. Those that follow from the flags are always added. */
  readonly categories?: readonly Category[];
  /** Hints for cluster clients, such as "request_policy:all_shards". */
  readonly tips?: readonly string[];
  /** The Redis version that introduced it. */
  readonly since: string;
  /** What follows the name: keywords in upper case, `[optional]`, `<one | other>`, and `...` for repetition. */
  readonly syntax: string;
  readonly summary: string;
  /** Finds the keys where the specs cannot say it all. Undefined means that the arguments make no sense. */
  findKeys?(args: Args): KeyPosition[] | undefined;
  /** The channels that it publishes or subscribes to, which ACLs restrict. */
  findChannels?(args: Args): { index: number; isPattern: boolean }[];
  /** The indexes of the arguments that must not be shown or logged. */
  findSecrets?(args: Args): number[];
  /** Its flags for these arguments, where they vary. A script states its own. */
  flagsFor?(args: Args): Flag;
  /** Its own words for a refusal by a gate. */
  wordRefusal?(error: CommandError): string;
  run?(call: Call): void;
}

export interface Family {
  /** As COMMAND DOCS reports it, such as "sorted-set". */
  readonly group: string;
  /** The group's heading in the reference, for a group that the reference does not list itself. */
  readonly title?: string;
  /**
   * The name of the module that has these commands in Redis. Their flags then imply no category but `read` or `write`,
   * and none at all for a declaration that states its own.
   */
  readonly module?: string;
  readonly categories: readonly Category[];
  readonly declarations: readonly Declaration[];
}

export function family(traits: Omit<Family, 'declarations'>, declarations: readonly Declaration[]): Family {
  return { ...traits, declarations };
}

export function acceptsCount(arity: number, argumentCount: number): boolean {
  // Both are always worked out, or V8 would compile all of dispatch anew at the first command of the other kind.
  const isExact = argumentCount === arity;
  const isVariable = arity < 0;
  return (argumentCount + arity >= 0 && isVariable) || isExact;
}

function categoriesOf(flags: Flag, stated: readonly Category[]): Category[] {
  const all = new Set(stated);
  if (flags & Flag.Write) all.add('write');
  if (flags & Flag.Readonly && !all.has('scripting')) all.add('read');
  if (flags & Flag.Admin) all.add('admin').add('dangerous');
  if (flags & Flag.PubSub) all.add('pubsub');
  if (flags & Flag.Blocking) all.add('blocking');
  all.add(flags & Flag.Fast ? 'fast' : 'slow');
  return inListedOrder(all);
}

function moduleCategoriesOf({ flags, categories }: Declaration, ofFamily: readonly Category[]): Category[] {
  const implied = flags & Flag.Write ? ['write'] : flags & Flag.Readonly ? ['read'] : [];
  return inListedOrder(new Set(categories ?? [...implied, ...ofFamily]));
}

/** A declaration in a server's table. All have one shape, which keeps dispatch monomorphic. */
export class Command {
  readonly name: string;
  /** The part of the name after the bar, if there is one. */
  readonly ownName: string;
  readonly arity: number;
  readonly flags: Flag;
  readonly group: string;
  readonly groupTitle: string | undefined;
  readonly module: string | undefined;
  readonly categories: readonly Category[];
  readonly keySpecs: readonly KeySpec[];
  readonly lookUps: LookUps;
  /** Whether its cost is bounded, unless it moves many bytes. */
  readonly isBrief: boolean;
  readonly run: ((call: Call) => void) | undefined;
  private readonly findFlags: Declaration['flagsFor'];
  readonly stats = new CommandStats();
  /** Undefined unless this is a container. */
  subcommands: readonly Command[] | undefined = undefined;
  /** Refuses this one command to some clients, ahead of all the gates. */
  guard: ((client: Client) => CommandError | undefined) | undefined = undefined;

  /** `id` is unique among commands and subcommands, and small enough to index a bit set. */
  constructor(
    readonly id: number,
    readonly declaration: Declaration,
    { group, title, module, categories }: Family,
    readonly container: Command | undefined,
  ) {
    this.name = declaration.name;
    this.ownName = this.name.slice(this.name.indexOf('|') + 1);
    this.arity = declaration.arity;
    this.flags = declaration.flags;
    this.group = group;
    this.groupTitle = title;
    this.module = module;
    this.categories = module
      ? moduleCategoriesOf(declaration, categories)
      : categoriesOf(this.flags, declaration.categories ?? categories);
    this.keySpecs = declaration.keys ?? [];
    const needsValue = !(this.flags & Flag.Fast && this.categories.includes('keyspace'));
    this.lookUps = lookUpsOf(declaration.syntax, this.keySpecs, needsValue);
    this.isBrief = (this.flags & (Flag.Fast | Flag.Brief)) !== 0 && (this.flags & Flag.PubSub) === 0;
    this.run = declaration.run;
    this.findFlags = declaration.flagsFor;
  }

  get shownName(): string {
    return this.declaration.shownName ?? this.name;
  }

  /** There are few, so comparing with each is quicker than making a string to look up. */
  subcommand(word: Slice): Command | undefined {
    return this.subcommands?.find(({ ownName }) => word.is(ownName));
  }

  accepts(argumentCount: number): boolean {
    return acceptsCount(this.arity, argumentCount);
  }

  flagsFor(args: Args): Flag {
    return this.findFlags === undefined ? this.flags : this.findFlags(args);
  }

  /** Includes shard channels, which have the flag `not_key`. Undefined means that the arguments make no sense. */
  findKeys(args: Args): KeyPosition[] | undefined {
    const { findKeys } = this.declaration;
    return findKeys !== undefined ? findKeys(args) : findKeysBySpecs(this.keySpecs, args);
  }
}
