/** The subcommands that read and set options. Each makes all of its changes or none. */
import { matchesGlob } from '../../bytes/glob.ts';
import { lowerCaseAscii, Slice } from '../../bytes/slice.ts';
import type { Config } from '../../config/config.ts';
import type { Call } from '../../core/command/call.ts';
import type { Declaration } from '../../core/command/command.ts';
import { CommandError } from '../../core/command/errors.ts';
import { LOG_LEVELS } from '../../log/log-line.ts';
import type { Group } from '../group.ts';
import { findOption, Option, type OptionTable, parseWhole, SCRIPT_TITLES } from '../options.ts';
import type { Sentinel } from '../sentinel.ts';
import { objectionToScript } from '../statements.ts';
import { FIRST, readGroup, saveAndReply, subcommand } from './subcommand.ts';

type Change = () => void;

const SCRIPTS_ARE_FIXED = new CommandError(
  'ERR Reconfiguration of scripts path is denied for security reasons. ' +
    'Check the deny-scripts-reconfig configuration directive in your Sentinel configuration',
);
const CONFIG_USAGE = new CommandError(
  'ERR Only SENTINEL CONFIG GET <param> [<param> <param> ...] / SET <param> <value> [<param> <value> ...] are supported.',
);

function refuse(message: string): never {
  throw new CommandError(`ERR ${message}`);
}

/** For SENTINEL SET and SENTINEL DEBUG, which `verb` tells apart. */
function planChange(verb: string, table: OptionTable, name: string, text: string | undefined): Change {
  const option = findOption(table, name);
  if (!option || text === undefined) refuse(`Unknown option or number of arguments for SENTINEL ${verb} '${name}'`);
  const value = option.parse(text) ?? refuse(`Invalid argument '${text}' for SENTINEL ${verb} '${name}'`);
  return () => {
    option.value = value;
  };
}

function planRename({ renamedCommands }: Group, name: string, [usual, actual]: readonly string[]): Change {
  if (actual === undefined) refuse(`Unknown option or number of arguments for SENTINEL SET '${name}'`);
  if (usual === '' || actual === '') refuse(`Invalid argument '' for SENTINEL SET '${name}'`);
  const key = lowerCaseAscii(usual);
  return () => (key === lowerCaseAscii(actual) ? renamedCommands.delete(key) : renamedCommands.set(key, actual));
}

function planGroupChange(group: Group, name: string, [text]: readonly string[]): Change {
  const { context } = group;
  const key = lowerCaseAscii(name);
  const quorum = new Option(group.quorum, (given) => parseWhole(given, 1));
  const change = planChange('SET', { ...group.options, quorum }, name, text);
  if (SCRIPT_TITLES.has(key) && context.guards['deny-scripts-reconfig'].value) throw SCRIPTS_ARE_FIXED;
  const objection = objectionToScript(context, key, text);
  if (objection) refuse(objection);
  return () => {
    change();
    if (key === 'quorum') group.quorum = quorum.value;
    if (key.startsWith('auth-')) for (const server of group.servers) server.release();
  };
}

function setGroupOptions(sentinel: Sentinel, { args, reply }: Call): void {
  const group = readGroup(sentinel, args);
  const changes: { change: Change; shown: string[] }[] = [];
  for (let index = FIRST + 1; index < args.count; ) {
    const isRename = args.is(index, 'rename-command');
    const end = Math.min(index + (isRename ? 3 : 2), args.count);
    const [name, ...values] = args.range(index, end).map(String);
    const change = (isRename ? planRename : planGroupChange)(group, name, values);
    changes.push({ change, shown: [name, ...(args.is(index, 'auth-pass') ? ['******'] : values)] });
    index = end;
  }
  for (const { change, shown } of changes) {
    change();
    group.master.emit('warning', '+set', shown.join(' '));
  }
  saveAndReply(sentinel, reply);
}

/** Sentinel's own settings, and a stand-in for the server's log level. */
function settingsOf({ context }: Sentinel, config: Config) {
  const parseLevel = (text: string) => LOG_LEVELS.find((level) => level === lowerCaseAscii(text));
  return { ...context.settings, loglevel: new Option(config.get('loglevel'), parseLevel) };
}

/** A config file with a name in it is refused at start unless names are resolved. */
function requireAllResolved({ groups, context }: Sentinel): void {
  const hosts = [...groups.values()].flatMap(({ members }) => members.map(({ address }) => address.host));
  const unresolved = hosts.find((host) => context.addresses.ipOf(host) === undefined);
  if (unresolved !== undefined) refuse(`resolve-hostnames must stay on while '${unresolved}' has no address`);
}

function setSettings(sentinel: Sentinel, config: Config, { args, reply }: Call): void {
  const table = settingsOf(sentinel, config);
  const values = new Map<Option, unknown>();
  for (let index = FIRST + 1; index < args.count; index += 2) {
    const name = args.text(index);
    const option = findOption(table, name) ?? refuse(`Invalid argument '${name}' to SENTINEL CONFIG SET`);
    if (values.has(option)) refuse(`Duplicate argument '${name}' to SENTINEL CONFIG SET`);
    if (index + 1 === args.count) refuse(`Missing argument '${name}' value`);
    const text = args.text(index + 1);
    values.set(option, option.parse(text) ?? refuse(`Invalid value '${text}' to SENTINEL CONFIG SET '${name}'`));
  }
  if (values.get(table['resolve-hostnames']) === false) requireAllResolved(sentinel);
  for (const [option, value] of values) option.value = value;
  config.change(new Map([[config.setting('loglevel'), table.loglevel.text]]));
  if (values.has(table['sentinel-user']) || values.has(table['sentinel-pass'])) {
    sentinel.context.peerContacts.reconnectAll();
  }
  saveAndReply(sentinel, reply);
}

function getSettings(sentinel: Sentinel, config: Config, { args, reply }: Call): void {
  const entries = Object.entries(settingsOf(sentinel, config));
  const matches = args
    .range(FIRST + 1)
    .flatMap((pattern) => entries.filter(([name]) => matchesGlob(pattern, Slice.of(name), true)));
  reply.value(new Map(matches.map(([name, { text }]) => [name, text])));
}

function debug({ context: { timings } }: Sentinel, { args, reply }: Call): void {
  if (args.count === FIRST) {
    reply.value(new Map(Object.entries(timings).map(([name, { text }]) => [name.toUpperCase(), text])));
    return;
  }
  const words = args.range(FIRST).map(String);
  const changes = words.flatMap((name, at) =>
    at % 2 === 0 ? [planChange('DEBUG', timings, name, words[at + 1])] : [],
  );
  for (const change of changes) change();
  reply.ok();
}

export function configuringSubcommands(sentinel: Sentinel, config: Config): Declaration[] {
  return [
    subcommand({
      name: 'set',
      arity: -5,
      syntax: 'master-name option value [option value ...]',
      summary: "Sets a master's options.",
      run: (call) => setGroupOptions(sentinel, call),
    }),
    subcommand({
      name: 'config',
      arity: -4,
      since: '6.2.0',
      syntax: '<SET parameter value [parameter value ...] | GET parameter [parameter ...]>',
      summary: 'Reads or sets the options that hold for all masters.',
      run(call) {
        const { args } = call;
        if (args.is(FIRST, 'get')) getSettings(sentinel, config, call);
        else if (args.is(FIRST, 'set') && args.count > FIRST + 2) setSettings(sentinel, config, call);
        else throw CONFIG_USAGE;
      },
    }),
    subcommand({
      name: 'debug',
      arity: -2,
      since: '7.0.0',
      syntax: '[parameter value [parameter value ...]]',
      summary: "Lists Sentinel's periods and timeouts, in milliseconds, or sets some until the next start.",
      run: (call) => debug(sentinel, call),
    }),
  ];
}
