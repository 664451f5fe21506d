/** A Sentinel's options. The config file and the commands that read and set them share these tables. */
import { lowerCaseAscii } from '../bytes/slice.ts';

export const MAX_PORT = 65535;

export function parseWhole(text: string, min = 0, max = Number.MAX_SAFE_INTEGER): number | undefined {
  const value = /^\d+$/.test(text) ? Number(text) : Number.NaN;
  return value >= min && value <= max ? value : undefined;
}

export class Option<T = unknown> {
  /** `parse` gives undefined for text that is no value of this option. */
  constructor(
    readonly initial: T,
    readonly parse: (text: string) => T | undefined,
    public value = initial,
  ) {}

  get text(): string {
    if (typeof this.value !== 'boolean') return String(this.value);
    return this.value ? 'yes' : 'no';
  }
}

export type OptionTable = Readonly<Record<string, Option>>;

export function findOption(table: OptionTable, name: string): Option | undefined {
  const key = lowerCaseAscii(name);
  return Object.hasOwn(table, key) ? table[key] : undefined;
}

const ANSWERS = new Map([
  ['yes', true],
  ['no', false],
]);

const yesOrNo = (initial: boolean) => new Option(initial, (text) => ANSWERS.get(lowerCaseAscii(text)));
const positive = (initial: number, value?: number) => new Option(initial, (text) => parseWhole(text, 1), value);
/** Empty means that there is none. */
const anyText = () => new Option('', (text) => text);

export type Settings = ReturnType<typeof createSettings>;

/** What SENTINEL CONFIG reads and sets. */
export function createSettings() {
  return {
    'resolve-hostnames': yesOrNo(false),
    'announce-hostnames': yesOrNo(false),
    // A comma would shift the fields of a hello message.
    'announce-ip': new Option('', (text) => (/^[!-+\--~]*$/.test(text) ? text : undefined)),
    'announce-port': new Option(0, (text) => parseWhole(text, 0, MAX_PORT)),
    'sentinel-user': anyText(),
    'sentinel-pass': anyText(),
  };
}

/** What only the config file may set. */
export function createGuards() {
  return { 'deny-scripts-reconfig': yesOrNo(true) };
}

export type Timings = ReturnType<typeof createTimings>;

/** In milliseconds. SENTINEL DEBUG changes them until the next start. */
export function createTimings() {
  return {
    'info-period': positive(10_000),
    'ping-period': positive(1000),
    'ask-period': positive(1000),
    'publish-period': positive(2000),
    'default-down-after': positive(30_000),
    'default-failover-timeout': positive(180_000),
    'tilt-trigger': positive(2000),
    'tilt-period': positive(30_000),
    'slave-reconf-timeout': positive(10_000),
    'min-link-reconnect-period': positive(15_000),
    'election-timeout': positive(10_000),
    'script-max-runtime': positive(60_000),
    'script-retry-delay': positive(30_000),
  };
}

export type GroupOptions = ReturnType<typeof createGroupOptions>;

/** What is set for each master. */
export function createGroupOptions(timings: Timings) {
  const like = ({ initial, value }: Option<number>) => positive(initial, value);
  return {
    'down-after-milliseconds': like(timings['default-down-after']),
    'failover-timeout': like(timings['default-failover-timeout']),
    'parallel-syncs': positive(1),
    'notification-script': anyText(),
    'client-reconfig-script': anyText(),
    'auth-pass': anyText(),
    'auth-user': anyText(),
    'master-reboot-down-after-period': new Option(0, parseWhole),
  };
}

/** The options that name a program, and what an error calls each. */
export const SCRIPT_TITLES: ReadonlyMap<string, string> = new Map([
  ['notification-script', 'Notification script'],
  ['client-reconfig-script', 'Client reconfiguration script'],
]);
