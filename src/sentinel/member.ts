import type { LogLevel } from '../log/log-line.ts';
import type { Address } from './addresses.ts';
import { NEVER, Pacer } from './clock.ts';
import type { Contact } from './contact.ts';
import type { Context } from './context.ts';
import type { Group } from './group.ts';
import { formatHello, HELLO_CHANNEL } from './hello.ts';

/** A master, a replica or another Sentinel, as this Sentinel sees it. Each is pinged, and sent hello messages. */
export abstract class Member {
  abstract readonly kind: 'master' | 'slave' | 'sentinel';
  abstract readonly contact: Contact;
  /** Whether it is subjectively down: in this Sentinel's opinion alone. */
  isDown = false;
  wentDownMs = NEVER;
  readonly hellos: Pacer;
  protected readonly context: Context;

  constructor(
    readonly group: Group,
    readonly address: Address,
  ) {
    this.context = group.context;
    this.hellos = new Pacer(this.context.clock);
  }

  abstract get name(): string;
  abstract get runId(): string;
  /** Lets go of its links. */
  abstract release(): void;

  get isConnected(): boolean {
    return this.contact.link.localIp !== undefined;
  }

  /** How events name it. */
  get label(): string {
    const { group, context } = this;
    const own = [this.kind, this.name, ...context.addresses.announce(this.address)];
    if (this.kind === 'master') return own.join(' ');
    return [...own, '@', group.name, ...context.addresses.announce(group.master.address)].join(' ');
  }

  emit(level: LogLevel, type: string, details?: string): void {
    this.group.emit(level, type, details === undefined ? this.label : `${this.label} ${details}`);
  }

  /** Keeps in touch. */
  tick(): void {
    this.contact.tick(this.group.downAfterMs);
    if (this.contact.isReady && this.hellos.takeTurn(this.context.timings['publish-period'].value)) this.sayHello();
  }

  /** Brings `isDown` up to date. */
  judge(): void {
    if (this.isDown === this.seemsDown()) return;
    this.isDown = !this.isDown;
    if (this.isDown) this.wentDownMs = this.context.clock.nowMs;
    this.emit('warning', this.isDown ? '+sdown' : '-sdown');
  }

  protected seemsDown(): boolean {
    return this.contact.silenceMs > this.group.downAfterMs;
  }

  private sayHello(): void {
    const { settings, environment, addresses, id, epoch } = this.context;
    const { name, currentAddress, configEpoch } = this.group;
    const { link } = this.contact;
    const sender = {
      host: settings['announce-ip'].value || (link.localIp as string),
      port: settings['announce-port'].value || environment.network.ownPort,
    };
    const master = { host: addresses.announce(currentAddress)[0], port: currentAddress.port };
    const hello = formatHello({ sender, senderId: id, epoch, masterName: name, master, configEpoch });
    link.send(['PUBLISH', HELLO_CHANNEL, hello]);
  }
}
