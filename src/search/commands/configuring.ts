/** FT.CONFIG: the `search-*` directives under their older names. */
import { ChangeRefused, type Setting } from '../../config/config.ts';
import { SEARCH_OPTIONS } from '../../config/directives/search-options.ts';
import type { Call } from '../../core/command/call.ts';
import { CommandError } from '../../core/command/errors.ts';
import { Fault } from '../arguments.ts';
import type { Search } from '../module.ts';

type Options = Map<string, Setting<unknown>>;

/** Any result is allowed from this limit on. */
const UNLIMITED = 2 ** 31;

function optionsNamed({ core }: Search, word: string): Options {
  const named = Object.entries(SEARCH_OPTIONS).filter(([name]) => word === '*' || word === name);
  return new Map(
    named.map(([name, directive]) => [name.toUpperCase(), core.config.setting(directive) as Setting<unknown>]),
  );
}

function shownValue({ name, value, text }: Setting<unknown>): string {
  return name.endsWith('-results') && (value === -1 || Number(value) >= UNLIMITED) ? 'unlimited' : text;
}

function describe({ reply }: Call, options: Options, withHelp: boolean): void {
  const isMap = reply.protocol === 3;
  if (isMap) reply.map(options.size);
  else reply.array(options.size);
  for (const [name, setting] of options) {
    if (!isMap) reply.array(withHelp ? 5 : 2);
    reply.status(name);
    if (withHelp) {
      if (isMap) reply.map(2);
      for (const line of ['Description', setting.directive.summary, 'Value']) reply.status(line);
    }
    reply.text(shownValue(setting));
  }
}

function change({ args, reply }: Call, { core }: Search, options: Options): void {
  const [setting] = options.values();
  if (options.size !== 1) throw new CommandError('Invalid option');
  if (setting.directive.immutable) throw new CommandError('Not modifiable at runtime');
  if (args.count < 4) throw new CommandError(Fault.Missing);
  try {
    core.config.change(new Map([[setting, args.word(3)]]));
  } catch (error) {
    if (!(error instanceof ChangeRefused)) throw error;
    throw new CommandError(reasonFor(setting, args.word(3)));
  }
  reply.status(args.count > 4 ? 'EXCESSARGS' : 'OK');
}

function reasonFor({ name }: Setting<unknown>, value: string): string {
  if (name === 'search-on-timeout') return 'Invalid ON_TIMEOUT value';
  return /^-?\d+$/.test(value) ? Fault.OutOfBounds : Fault.Malformed;
}

export function configure(call: Call, search: Search): void {
  const action = call.args.word(1);
  const options = optionsNamed(search, call.args.word(2));
  if (action === 'get' || action === 'help') describe(call, options, action === 'help');
  else if (action === 'set') change(call, search, options);
  else call.reply.status('No such configuration action');
}
