import type { Address } from './addresses.ts';
import { COMPLAINT_PERIOD_MS, NEVER, Pacer } from './clock.ts';
import type { Context } from './context.ts';
import { type Connection, ErrorReply, type PeerReply } from './environment.ts';

export type ReplyHandler = (reply: PeerReply) => void;

/** How to address one kind of server. */
export interface Manners {
  /** The arguments of AUTH, or none. */
  credentials(): string[];
  /** The name that a command goes by there. */
  spell(command: string): string;
}

export interface LinkOwner {
  /** The greeting has been sent on a new connection. */
  onOpen(): void;
  onClose?(): void;
  /** Gets what arrives unasked. */
  onMessage?: ReplyHandler;
}

export function credentialsOf(user: string, password: string): string[] {
  if (password === '') return [];
  return user === '' ? [password] : [user, password];
}

const ID_PREFIX_LENGTH = 8;
/** How a server that is working, but has no data to serve yet, answers. */
export const NOT_SERVING = /^(?:LOADING|MASTERDOWN)\b/;
/** The error for an unknown command repeats its arguments, which may be a password. */
const ECHOED_ARGUMENTS = /, with args beginning.*/s;

/** A connection that is made again whenever it is lost. It hands each reply to whoever sent the command. */
export class Link {
  private connection: Connection | undefined = undefined;
  private handlers: (ReplyHandler | undefined)[] = [];
  private openedMs = NEVER;
  private remoteIp: string | undefined = undefined;
  private readonly attempts: Pacer;
  private readonly complaints: Pacer;

  /** `purpose` ends the name under which the server lists this client. */
  constructor(
    private readonly context: Context,
    private readonly address: Address,
    private readonly manners: Manners,
    private readonly purpose: 'cmd' | 'pubsub',
    private readonly owner: LinkOwner,
  ) {
    this.attempts = new Pacer(context.clock);
    this.complaints = new Pacer(context.clock);
  }

  /** This end's address, while the link is established. */
  get localIp(): string | undefined {
    return this.connection?.localIp;
  }

  get pendingCount(): number {
    return this.handlers.length;
  }

  /** Connects if need be. A link that `seemsDead` is replaced, but not so young that a slow one never gets going. */
  maintain(seemsDead: boolean): void {
    const { clock, timings, addresses } = this.context;
    const ip = addresses.ipOf(this.address.host);
    const isMature = clock.since(this.openedMs) > timings['min-link-reconnect-period'].value;
    if (ip !== this.remoteIp || (seemsDead && isMature)) this.close();
    if (this.connection || this.address.port === 0 || !this.attempts.takeTurn(timings['ping-period'].value)) return;
    // The answer is not waited for. If the name has moved, this connection is then replaced.
    addresses.refresh(this.address.host);
    if (ip !== undefined) this.open(ip);
  }

  /** Without a connection this does nothing, and a reply that is lost with its connection is never handled. */
  send([command, ...args]: readonly string[], onReply?: ReplyHandler): void {
    if (!this.connection) return;
    this.handlers.push(onReply);
    this.connection.send([this.manners.spell(command), ...args]);
  }

  close(): void {
    if (!this.connection) return;
    this.connection.close();
    this.connection = undefined;
    this.handlers = [];
    this.owner.onClose?.();
  }

  private open(ip: string): void {
    const { environment, clock, id } = this.context;
    this.openedMs = clock.nowMs;
    this.remoteIp = ip;
    this.connection = environment.network.connect(ip, this.address.port, {
      onReply: (reply) => {
        if (reply instanceof ErrorReply) this.complain(reply);
        (this.handlers.length > 0 ? this.handlers.shift() : this.owner.onMessage)?.(reply);
      },
      onClose: () => this.close(),
    });
    const credentials = this.manners.credentials();
    if (credentials.length > 0) this.send(['AUTH', ...credentials]);
    this.send(['CLIENT', 'SETNAME', `sentinel-${id.slice(0, ID_PREFIX_LENGTH)}-${this.purpose}`]);
    this.owner.onOpen();
  }

  /** A wrong password or a forbidden command would otherwise show only as a server that is down, or a failed failover. */
  private complain({ message }: ErrorReply): void {
    if (NOT_SERVING.test(message) || !this.complaints.takeTurn(COMPLAINT_PERIOD_MS)) return;
    const { host, port } = this.address;
    this.context.environment.log(
      'warning',
      `${host}:${port} refused a command: ${message.replace(ECHOED_ARGUMENTS, '')}`,
    );
  }
}
