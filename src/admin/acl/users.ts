import type { Config } from '../../config/config.ts';
import type { CommandTable } from '../../core/command/command-table.ts';
import { Hook } from '../../core/common/hook.ts';
import { type RuleContext, User } from './user.ts';

export const DEFAULT_USER = 'default';

/** The users of a server, by name. There is always a default one. */
export class Users {
  /** Users have been changed or removed: those with these names. */
  readonly changed = new Hook<ReadonlySet<string>>();
  private byName = new Map<string, User>();

  constructor(
    private readonly config: Config,
    private readonly commands: CommandTable,
  ) {
    this.replaceAll(new Map());
    this.followRequirepass();
  }

  get default(): User {
    return this.byName.get(DEFAULT_USER) as User;
  }

  get names(): string[] {
    return [...this.byName.keys()].sort();
  }

  get areAnyRestricted(): boolean {
    for (const user of this.byName.values()) if (user.isRestricted) return true;
    return false;
  }

  get(name: string): User | undefined {
    return this.byName.get(name);
  }

  /** A user that is not among them yet. Throws RuleError. */
  create(rules: readonly string[]): User {
    return new User(this.context).with(rules, this.context);
  }

  /** Changes a user, or adds one. Throws RuleError. */
  set(name: string, rules: readonly string[]): void {
    this.byName.set(name, this.byName.get(name)?.with(rules, this.context) ?? this.create(rules));
    this.changed.emit(new Set([name]));
  }

  /** Returns how many there were. */
  delete(names: readonly string[]): number {
    const deleted = new Set(names.filter((name) => this.byName.delete(name)));
    this.changed.emit(deleted);
    return deleted.size;
  }

  replaceAll(users: ReadonlyMap<string, User>): void {
    const names = new Set(this.byName.keys());
    this.byName = new Map([[DEFAULT_USER, this.createDefault()], ...users]);
    this.changed.emit(names);
  }

  /** Each user's name and rules. */
  describe(): string[][] {
    return this.names.map((name) => [name, ...(this.byName.get(name) as User).words]);
  }

  /** The default user where nothing but `requirepass` speaks of it. */
  createDefault(): User {
    return this.create(['on', '~*', '&*', '+@all', ...this.passwordRules]);
  }

  /**
   * A CONFIG SET that fails puts the old value back. That must bring back the old user too, who may have had passwords
   * from ACL rules: applying an empty `requirepass` would open the server to all.
   */
  private followRequirepass(): void {
    const setting = this.config.setting('requirepass');
    let applied = setting.value;
    let undo = { value: applied, user: this.default };
    this.config.onChange(['requirepass'], () => {
      if (setting.value === undo.value) {
        this.byName.set(DEFAULT_USER, undo.user);
      } else {
        undo = { value: applied, user: this.default };
        this.set(DEFAULT_USER, this.passwordRules);
      }
      applied = setting.value;
    });
  }

  private get context(): RuleContext {
    return { commands: this.commands, grantsAllChannels: this.config.get('acl-pubsub-default') === 'allchannels' };
  }

  private get passwordRules(): string[] {
    const { text } = this.config.get('requirepass');
    return text === '' ? ['nopass'] : ['resetpass', `>${text}`];
  }
}
