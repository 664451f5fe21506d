/** A command's declaration in the shapes of COMMAND INFO and COMMAND DOCS. */
import { type Command, Flag } from '../core/command/command.ts';
import type { KeySpec } from '../core/command/key-specs.ts';
import type { Reply, ReplyValue } from '../core/command/reply.ts';
import { parseSyntax, type SyntaxNode } from '../core/command/syntax.ts';

const FLAG_NAMES: readonly [Flag, string][] = [
  [Flag.Write, 'write'],
  [Flag.Readonly, 'readonly'],
  [Flag.DenyOom, 'denyoom'],
  [Flag.Admin, 'admin'],
  [Flag.PubSub, 'pubsub'],
  [Flag.NoScript, 'noscript'],
  [Flag.Blocking, 'blocking'],
  [Flag.Loading, 'loading'],
  [Flag.Stale, 'stale'],
  [Flag.SkipMonitor, 'skip_monitor'],
  [Flag.SkipSlowlog, 'skip_slowlog'],
  [Flag.Asking, 'asking'],
  [Flag.Fast, 'fast'],
  [Flag.NoAuth, 'no_auth'],
  [Flag.NoMandatoryKeys, 'no_mandatory_keys'],
  [Flag.NoAsyncLoading, 'no_async_loading'],
  [Flag.NoMulti, 'no_multi'],
  [Flag.AllowBusy, 'allow_busy'],
];

const BEFORE_MODULE = ['write', 'readonly', 'denyoom'];

export function statusSet(words: readonly string[]): ReplyValue {
  return new Set(words.map((word) => (reply: Reply) => reply.status(word)));
}

/** The first key, last key and step that older clients go by, and whether those leave any key out. */
function simpleRange(specs: readonly KeySpec[]): { range: number[]; isMovable: boolean } {
  let range = [0, 0, 0];
  let isMovable = false;
  for (const { search, extent, flags } of specs) {
    const isFirst = range[0] === 0;
    if (search.type === 'index' && extent.type === 'range' && (isFirst || search.index === range[1] + 1)) {
      const last = extent.lastKey < 0 ? extent.lastKey : search.index + extent.lastKey;
      range = [isFirst ? search.index : range[0], last, extent.step];
      isMovable ||= flags.includes('incomplete');
    } else {
      isMovable = true;
    }
  }
  return { range, isMovable };
}

function describeKeySpec({ notes, flags, search, extent }: KeySpec): ReplyValue {
  const searches = {
    index: search.type === 'index' && { index: search.index },
    keyword: search.type === 'keyword' && { keyword: search.keyword, startfrom: search.startFrom },
    unknown: undefined,
  };
  const extents = {
    range: extent.type === 'range' && { lastkey: extent.lastKey, keystep: extent.step, limit: extent.limit },
    keynum: extent.type === 'keynum' && { keynumidx: 0, firstkey: 1, keystep: extent.step ?? 1 },
    unknown: undefined,
  };
  return {
    ...(notes === undefined ? {} : { notes }),
    flags: statusSet(flags),
    begin_search: { type: search.type, spec: searches[search.type] || {} },
    find_keys: { type: extent.type, spec: extents[extent.type] || {} },
  };
}

export function describeInfo(command: Command): ReplyValue {
  const { shownName, arity, flags, categories, keySpecs, declaration, subcommands } = command;
  const { range, isMovable } = simpleRange(keySpecs);
  const flagNames = FLAG_NAMES.filter(([flag]) => flags & flag).map(([, flagName]) => flagName);
  if (command.module) flagNames.splice(flagNames.filter((flag) => BEFORE_MODULE.includes(flag)).length, 0, 'module');
  return [
    shownName,
    arity,
    statusSet(isMovable ? [...flagNames, 'movablekeys'] : flagNames),
    ...range,
    statusSet(categories.map((category) => `@${category}`)),
    new Set(declaration.tips),
    new Set(keySpecs.map(describeKeySpec)),
    subcommands ? subcommands.map(describeInfo) : new Set<ReplyValue>(),
  ];
}

function describeArgument({ name, type, token, children, ...node }: SyntaxNode): ReplyValue {
  const flags = [
    node.isOptional && 'optional',
    node.isMultiple && 'multiple',
    node.hasMultipleTokens && 'multiple_token',
  ];
  const flagNames = flags.filter((flag) => typeof flag === 'string');
  return {
    name,
    type,
    ...(children ? {} : { display_text: name }),
    ...(token ? { token } : {}),
    ...(flagNames.length > 0 ? { flags: statusSet(flagNames) } : {}),
    ...(children ? { arguments: children.map(describeArgument) } : {}),
  };
}

export function describeDocs(commands: Iterable<Command>): ReplyValue {
  return new Map(
    [...commands].map(({ name, group, module, declaration: { summary, since, syntax }, subcommands }) => [
      name,
      {
        summary,
        since,
        ...(module ? { group: 'module', module } : { group }),
        ...(syntax === '' ? {} : { arguments: parseSyntax(syntax).map(describeArgument) }),
        ...(subcommands ? { subcommands: describeDocs(subcommands) } : {}),
      },
    ]),
  );
}
