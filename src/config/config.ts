import { resolve } from 'node:path';
import { quote, splitWords } from '../bytes/quoting.ts';
import { lowerCaseAscii } from '../bytes/slice.ts';
import { decodeUtf8 } from '../bytes/text.ts';
import type { Rows } from './directive.ts';
import { ConfigError, type Directive } from './directive.ts';
import { type DirectiveName, type DirectiveValue, directives } from './directives/index.ts';
import { dropOverruled } from './overruling.ts';

/** One directive as it was given at start. */
export interface ConfigLine {
  /** The name, then the values, in latin1. */
  readonly words: readonly string[];
  /** Where it stands, such as "redis.conf, line 12". */
  readonly origin: string;
  /** Missing for a line that someone wrote in the main file. A `generated` one was added to that file by a rewrite. */
  readonly place?: 'generated' | 'included' | 'option';
}

/** The live value of one directive. A hot path keeps its Setting and reads `value`. */
export class Setting<T> {
  value: T;
  /** What the value was last parsed from; empty while it is the default. */
  words: readonly string[] = [];
  /** Whether the config file or the command line named this directive. */
  wasGiven = false;
  /**
   * For a directive whose live state a feature holds: the words of each line that states it. `included` are those in
   * included files, which CONFIG REWRITE cannot change. It should repeat the ones that hold, and undo the others.
   */
  describe: ((included: Rows) => Rows) | undefined = undefined;
  /** Called before a run-time change. What it throws reaches the client as it is. */
  guard: (() => void) | undefined = undefined;
  readonly appliers: (() => void)[] = [];

  constructor(
    readonly name: string,
    readonly directive: Directive<T>,
  ) {
    this.value = directive.default;
  }

  get text(): string {
    return this.directive.format(this.value, this.words);
  }

  parse(given: readonly string[], isRepeat: boolean): void {
    const { takesWords, mayBeBare } = this.directive;
    if (given.length === 0 ? !mayBeBare : given.length > 1 && !takesWords)
      throw new ConfigError('wrong number of arguments');
    const words = takesWords && given.length === 1 && given[0] !== '' ? splitWords(given[0]) : given;
    if (!words) throw new ConfigError('Unbalanced quotes in configuration line');
    this.value = this.directive.parse(words, this.value, isRepeat);
    this.words = words;
  }
}

/** A run-time change that was refused and undone. */
export class ChangeRefused extends Error {
  constructor(
    readonly setting: Setting<unknown>,
    reason: string,
  ) {
    super(reason);
  }
}

export class Config {
  /** By name and by alias. */
  readonly settings = new Map<string, Setting<unknown>>();

  /** Throws a ConfigError that names the line at fault. `path` is that of the config file, if there is one. */
  constructor(
    lines: readonly ConfigLine[] = [],
    readonly path = '',
  ) {
    for (const [name, directive] of Object.entries<Directive<unknown>>(directives)) {
      const setting = new Setting(name, directive);
      for (const spelling of [name, ...(directive.aliases ?? [])]) this.settings.set(spelling, setting);
    }
    for (const line of dropOverruled(lines)) this.readLine(line);
  }

  setting<Name extends DirectiveName>(name: Name): Setting<DirectiveValue<Name>> {
    return this.settings.get(name) as Setting<DirectiveValue<Name>>;
  }

  get<Name extends DirectiveName>(name: Name): DirectiveValue<Name> {
    return this.setting(name).value;
  }

  /** Turns a path from the configuration into an absolute one. */
  resolvePath(latin1: string): string {
    return resolve(decodeUtf8(this.get('dir')), decodeUtf8(latin1));
  }

  /** Has `apply` called after a run-time change to any of these. It refuses the change by throwing ConfigError. */
  onChange(names: readonly DirectiveName[], apply: () => void): void {
    for (const name of names) this.setting(name).appliers.push(apply);
  }

  /** Like `onChange`, and also calls `apply` now. */
  follow(names: readonly DirectiveName[], apply: () => void): void {
    this.onChange(names, apply);
    apply();
  }

  /** Makes all of the changes or, throwing ChangeRefused, none. */
  change(changes: ReadonlyMap<Setting<unknown>, string>): void {
    for (const { guard } of changes.keys()) guard?.();
    const before = [...changes.keys()].map((setting) => ({ setting, value: setting.value, words: setting.words }));
    const applied = new Set<() => void>();
    let suspect = before[0].setting;
    try {
      for (const [setting, text] of changes) {
        suspect = setting;
        setting.parse([text], false);
      }
      for (const { setting, value } of before) {
        suspect = setting;
        if (setting.value === value) continue;
        for (const apply of setting.appliers.filter((applier) => !applied.has(applier))) {
          applied.add(apply);
          apply();
        }
      }
    } catch (error) {
      if (!(error instanceof ConfigError)) throw error;
      for (const { setting, ...state } of before) Object.assign(setting, state);
      for (const apply of applied) reapply(apply);
      throw new ChangeRefused(suspect, error.message);
    }
  }

  private readLine({ words: [name, ...values], origin }: ConfigLine): void {
    const setting = this.settings.get(lowerCaseAscii(name));
    if (!setting) throw new ConfigError(`${origin}: ${quote(name)}: Bad directive or wrong number of arguments`);
    try {
      setting.parse(setting.directive.mayLackQuotes ? [values.join(' ')] : values, setting.wasGiven);
      setting.wasGiven = true;
    } catch (error) {
      if (!(error instanceof ConfigError)) throw error;
      const shown = setting.directive.sensitive ? [setting.name] : [setting.name, ...values.map(quote)];
      throw new ConfigError(`${origin}: '${shown.join(' ')}': ${error.message}`);
    }
  }
}

/** An old value may no longer work either, as when its certificate has been deleted; the first refusal is the news. */
function reapply(apply: () => void): void {
  try {
    apply();
  } catch (error) {
    if (!(error instanceof ConfigError)) throw error;
  }
}
