/** The `sentinel …` lines of the config file, which hold both a Sentinel's options and its memory. */

import { quote } from '../bytes/quoting.ts';
import { lowerCaseAscii } from '../bytes/slice.ts';
import type { Rows } from '../config/directive.ts';
import { ConfigError } from '../config/directive.ts';
import { type Address, NAMES_ARE_OFF, parseAddress } from './addresses.ts';
import type { Context } from './context.ts';
import type { Group } from './group.ts';
import { SENTINEL_ID } from './hello.ts';
import {
  createGroupOptions,
  createSettings,
  createTimings,
  findOption,
  type Option,
  type OptionTable,
  parseWhole,
  SCRIPT_TITLES,
} from './options.ts';
import { NOBODY } from './peer.ts';
import type { Sentinel } from './sentinel.ts';

const UNRECOGNIZED = 'Unrecognized sentinel configuration statement.';

function refuse(reason: string): never {
  throw new ConfigError(reason);
}

function readEpoch(context: Context, text: string): number {
  const epoch = parseWhole(text) ?? refuse('Invalid epoch.');
  context.epoch = Math.max(context.epoch, epoch);
  return epoch;
}

function readAddress({ addresses }: Context, host: string, port: string): Address {
  if (!addresses.accepts(host)) refuse(`Can't resolve instance hostname. ${NAMES_ARE_OFF}`);
  return parseAddress(host, port) ?? refuse('Invalid port number.');
}

function readId(text: string): string {
  return SENTINEL_ID.test(text) ? text : refuse('Malformed Sentinel id.');
}

function assign(option: Option | undefined, values: readonly string[]): void {
  if (!option || values.length !== 1) refuse(UNRECOGNIZED);
  option.value = option.parse(values[0]) ?? refuse(`Invalid value ${quote(values[0])}.`);
}

/** Why an option cannot have this value, if it names a script that cannot be run. */
export function objectionToScript({ environment }: Context, name: string, path: string): string | undefined {
  const title = SCRIPT_TITLES.get(name);
  if (!title || path === '' || environment.scripts.isExecutable(path)) return undefined;
  return `${title} seems non existing or non executable`;
}

function applyGlobal({ context }: Sentinel, name: string, values: readonly string[]): void {
  if (name === 'myid') context.id = readId(values[0]);
  else if (name === 'current-epoch') readEpoch(context, values[0]);
  else assign(findOption({ ...context.settings, ...context.guards }, name), values);
}

function applyMonitor(sentinel: Sentinel, _: string, values: readonly string[]): void {
  if (values.length !== 4) refuse(UNRECOGNIZED);
  const [name, host, port, quorumText] = values;
  const quorum = parseWhole(quorumText, 1) ?? refuse('Quorum must be 1 or greater.');
  const outcome = sentinel.monitor(name, readAddress(sentinel.context, host, port), quorum);
  if (typeof outcome === 'string') refuse(outcome);
}

function applyToGroup({ groups, context }: Sentinel, name: string, [groupName, ...values]: readonly string[]): void {
  if (values.length === 0) refuse(UNRECOGNIZED);
  const group = groups.get(groupName) ?? refuse('No such master with specified name.');
  const is = (wanted: string, count: number): boolean => name === wanted && values.length === count;
  const [first, second, third] = values;
  if (is('config-epoch', 1)) {
    group.configEpoch = readEpoch(context, first);
  } else if (is('leader-epoch', 1)) {
    group.elector.vote = { leader: NOBODY, epoch: readEpoch(context, first) };
  } else if (is('known-replica', 2) || is('known-slave', 2)) {
    group.addReplica(readAddress(context, first, second));
  } else if (is('known-sentinel', 3) || is('known-sentinel', 2)) {
    // Very old files have no id, and the peer is met again by its next hello.
    if (third !== undefined && third !== context.id) group.addPeer(readId(third), readAddress(context, first, second));
  } else if (is('rename-command', 2)) {
    if (group.renamedCommands.has(lowerCaseAscii(first))) refuse('Same command renamed multiple times.');
    group.renamedCommands.set(lowerCaseAscii(first), second);
  } else {
    assign(findOption(group.options, name), values);
    const objection = objectionToScript(context, name, first);
    if (objection) refuse(`${objection}.`);
  }
}

/** Statements may stand in any order, and are applied in this one. */
const PASSES = [applyGlobal, applyMonitor, applyToGroup];

/** Throws a ConfigError that names the statement at fault, without any password in it. */
export function applyStatements(sentinel: Sentinel, statements: readonly (readonly string[])[]): void {
  for (const pass of PASSES) {
    for (const [word, ...values] of statements) {
      const name = lowerCaseAscii(word);
      const apply = name === 'monitor' ? applyMonitor : values.length === 1 ? applyGlobal : applyToGroup;
      try {
        if (apply === pass) apply(sentinel, name, values);
      } catch (error) {
        if (!(error instanceof ConfigError)) throw error;
        const subject = sentinel.groups.has(values[0]) || name === 'monitor' ? ` ${values[0] ?? ''}` : '';
        refuse(`sentinel ${name}${subject}: ${error.message}`);
      }
    }
  }
}

function changedOptions(table: OptionTable): string[][] {
  return Object.entries(table)
    .filter(([, { value, initial }]) => value !== initial)
    .map(([name, { text }]) => [name, text]);
}

function describeGroup(group: Group): string[][] {
  const { addresses } = group.context;
  const { currentAddress } = group;
  const replicas = group.servers.filter(({ address }) => address !== currentAddress);
  return [
    ['monitor', ...addresses.record(currentAddress), String(group.quorum)],
    ...changedOptions(group.options),
    ...[...group.renamedCommands].map((names) => ['rename-command', ...names]),
    ['config-epoch', String(group.configEpoch)],
    ['leader-epoch', String(group.elector.vote.epoch)],
    ...replicas.map(({ address }) => ['known-replica', ...addresses.record(address)]),
    ...[...group.peers.values()].map(({ address, id }) => ['known-sentinel', ...addresses.record(address), id]),
  ].map(([name, ...values]) => [name, group.name, ...values]);
}

/** The statements that bring a new Sentinel to the state of this one. */
export function describeState({ context, groups }: Sentinel): string[][] {
  return [
    ['myid', context.id],
    ['current-epoch', String(context.epoch)],
    ...changedOptions({ ...context.settings, ...context.guards }),
    ...[...groups.values()].flatMap(describeGroup),
  ];
}

/**
 * What must be said besides `statements` so that the `included` ones, which cannot be rewritten, do not bring back an
 * option that is at its default again. No statement undoes one about a master that has been removed.
 */
export function undoIncluded(statements: Rows, included: Rows, onRemoved: (groupName: string) => void): Rows {
  const isStated = (...start: string[]): boolean =>
    statements.some((words) => start.every((word, at) => words[at] === word));
  const [globals, groupOptions] = [createSettings(), createGroupOptions(createTimings())];
  return included.flatMap(([word = '', ...values]) => {
    const name = lowerCaseAscii(word);
    const subject = values.length > 1 ? [name, values[0]] : [name];
    if (values.length > 1 && !isStated('monitor', values[0])) {
      onRemoved(values[0]);
      return [];
    }
    const option = findOption(values.length > 1 ? groupOptions : globals, name);
    return option && !isStated(...subject) ? [[...subject, option.text]] : [];
  });
}
