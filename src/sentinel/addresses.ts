import { isIP } from 'node:net';
import { lowerCaseAscii } from '../bytes/slice.ts';
import { COMPLAINT_PERIOD_MS, Pacer, type SteadyClock } from './clock.ts';
import type { Environment } from './environment.ts';
import { MAX_PORT, parseWhole, type Settings } from './options.ts';

/** `host` is an IP address or, with `resolve-hostnames`, a name. */
export interface Address {
  readonly host: string;
  readonly port: number;
}

export const NAMES_ARE_OFF = "A name needs 'sentinel resolve-hostnames yes'.";
const HOST_NAME = /^[\w.-]{1,253}$/;
const MAX_REMEMBERED_NAMES = 100_000;

export function parseAddress(host: string, portText: string): Address | undefined {
  const port = parseWhole(portText, 0, MAX_PORT);
  return port === undefined ? undefined : { host, port };
}

/** Compares and shows addresses. Names are looked up in the background, so a slow DNS server stalls nothing. */
export class AddressBook {
  /** The latest address found for each name that has been looked up. */
  private readonly ips = new Map<string, string | undefined>();
  private readonly lookups = new Map<string, (() => void)[]>();
  private readonly complaints: Pacer;

  constructor(
    private readonly environment: Pick<Environment, 'network' | 'log'>,
    clock: SteadyClock,
    private readonly settings: Settings,
  ) {
    this.complaints = new Pacer(clock);
  }

  accepts(host: string): boolean {
    return isIP(host) !== 0 || this.isName(host);
  }

  /** Like `accepts`, for a host that a replica or a peer has announced, with nobody to hear a refusal but the log. */
  heeds(host: string): boolean {
    if (this.accepts(host)) return true;
    if (HOST_NAME.test(host) && this.complaints.takeTurn(COMPLAINT_PERIOD_MS)) {
      this.environment.log('warning', `Failed to resolve hostname '${host}'. ${NAMES_ARE_OFF}`);
    }
    return false;
  }

  /** Undefined for a name that has no address, or none yet. */
  ipOf(host: string): string | undefined {
    if (isIP(host) !== 0) return host;
    if (!this.ips.has(host)) this.refresh(host);
    return this.ips.get(host);
  }

  areSame(one: Address, other: Address): boolean {
    const identify = ({ host }: Address): string => lowerCaseAscii(this.ipOf(host) ?? host);
    if (one.port !== other.port) return false;
    return lowerCaseAscii(one.host) === lowerCaseAscii(other.host) || identify(one) === identify(other);
  }

  /** The host and the port, as clients and other servers are told them. */
  announce({ host, port }: Address): [string, string] {
    return [this.settings['announce-hostnames'].value ? host : (this.ipOf(host) ?? host), String(port)];
  }

  /** The host and the port for the config file, which keeps a name for as long as it may hold one. */
  record({ host, port }: Address): [string, string] {
    return [this.isName(host) ? host : (this.ipOf(host) ?? host), String(port)];
  }

  /** Calls `done` once a name has been looked up again, and at once for anything else. */
  refresh(host: string, done?: () => void): void {
    if (!this.isName(host)) {
      done?.();
      return;
    }
    if (!this.lookups.has(host)) {
      this.lookups.set(host, []);
      this.environment.network.lookUp(host, (ips) => this.learn(host, ips));
    }
    if (done) this.lookups.get(host)?.push(done);
  }

  /** Calls `action` once these hosts can be compared with others: at once, unless one is a new name. */
  whenKnown(hosts: readonly string[], action: () => void): void {
    const unknown = hosts.find((host) => this.isName(host) && !this.ips.has(host));
    if (unknown === undefined) action();
    else this.refresh(unknown, () => this.whenKnown(hosts, action));
  }

  private isName(host: string): boolean {
    return this.settings['resolve-hostnames'].value && isIP(host) === 0 && HOST_NAME.test(host);
  }

  /** A name with several addresses keeps the one that it had, so that links do not hop among them. */
  private learn(host: string, found: readonly string[]): void {
    const isNew = !this.ips.has(host);
    if (isNew && found.length === 0) this.environment.log('warning', `Failed to resolve hostname '${host}'`);
    if (isNew && this.ips.size === MAX_REMEMBERED_NAMES) this.ips.delete(this.ips.keys().next().value as string);
    const known = this.ips.get(host);
    this.ips.set(host, found.find((ip) => ip === known) ?? found[0] ?? known);
    const waiting = this.lookups.get(host) ?? [];
    this.lookups.delete(host);
    for (const done of waiting) done();
  }
}
