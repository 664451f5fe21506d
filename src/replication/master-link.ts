import { quote } from '../bytes/quoting.ts';
import { linkOptions, openLink } from '../connection/outgoing-link.ts';
import { type Client, ClientFlag, Hold } from '../core/clients/client.ts';
import type { CommandError } from '../core/common/command-error.ts';
import type { Core } from '../core/core.ts';
import { Applier, type ApplierParts } from './applier.ts';
import type { Address, LinkState } from './control.ts';
import { Download } from './download.ts';
import { DurableOffset } from './durable-offset.ts';
import { introduce, requestSync } from './handshake.ts';
import { CannotFollow, Disconnection, LinkError, LinkSocket } from './link-socket.ts';
import { type ResyncParts, resync } from './resync.ts';
import type { Traffic } from './wire.ts';

export interface LinkParts extends ApplierParts, ResyncParts, Pick<Core, 'clients'> {
  readonly traffic: Traffic;
}

export interface LinkEvents {
  /** Whether the other side is to be made the master. Asked just before PSYNC. */
  isFailover(): boolean;
  /** The master has agreed to a sync of either kind. */
  accepted(): void;
  loaded(aux: ReadonlyMap<string, string>): void;
  inSync(): void;
  /** A command from the master has failed, and the setting says to go on. */
  ignoredFailure(): void;
  /** Not called after `close`. */
  failed(error: LinkError): void;
}

/** One connection to the master, from the handshake until it ends. */
export class MasterLink {
  state: LinkState = 'connecting';
  download: Download | undefined = undefined;
  private readonly socket: LinkSocket;
  private readonly closing = new AbortController();
  private client: Client | undefined = undefined;
  private applier: Applier | undefined = undefined;
  private durable: DurableOffset | undefined = undefined;
  private isAcknowledgementDue = false;
  private wake = (): void => {};

  /** Throws if the address or the settings for links cannot be used at all. */
  constructor(
    private readonly parts: LinkParts,
    { host, port }: Address,
    private readonly events: LinkEvents,
  ) {
    // Node would take no name at all for this machine's.
    if (!/^[!-~]+$/.test(host)) throw new LinkError('that is not a host name or an address');
    const options = linkOptions(parts.config, 'tls-replication');
    const onReady = (): void => {
      this.state = 'handshake';
    };
    this.socket = new LinkSocket((onread) => openLink(host, port, options, onReady, onread), parts.traffic);
    this.run().catch((error) => {
      if (this.closing.signal.aborted) return;
      if (!(error instanceof LinkError)) throw error;
      this.fail(error);
    });
  }

  get silenceMs(): number {
    return this.socket.silenceMs;
  }

  /** Whether the data may be elsewhere than the history says. */
  get isChangingData(): boolean {
    return this.applier?.isRunning ?? this.state === 'sync';
  }

  /** What has come from the master and has not been applied. */
  get waitingBytes(): number {
    return this.applier?.waitingBytes ?? 0;
  }

  /** Answers once the batch is over, so that the answer covers its writes, and their fsync if it has one. */
  readonly acknowledgeSoon = (): void => {
    if (this.isAcknowledgementDue) return;
    this.isAcknowledgementDue = true;
    this.parts.loop.requestTurn();
    setImmediate(() => this.acknowledge());
  };

  everySecond(): void {
    const { download, state } = this;
    if (this.socket.hasTimedOut(this.parts.config.get('repl-timeout') * 1000)) {
      this.fail(new LinkError(state === 'connected' ? 'MASTER timeout' : 'Timeout connecting to the MASTER'));
    } else if (state === 'connected') {
      this.acknowledgeSoon();
    } else if (download && download.receivedBytes > 0) {
      this.socket.sendSignOfLife();
    }
  }

  close(): void {
    const { clients, persistence } = this.parts;
    this.closing.abort();
    this.socket.close();
    clients.closed.remove(this.onClientClosed);
    clients.released.remove(this.onClientReleased);
    persistence.aof.synced.remove(this.onSynced);
    if (this.client) clients.forget(this.client);
    this.wake();
  }

  private async run(): Promise<void> {
    const { config, history, log } = this.parts;
    const { socket, events } = this;
    await introduce(socket, config, log);
    const answer = await requestSync(socket, history.backlog && history.position, events.isFailover());
    this.closing.signal.throwIfAborted();
    events.accepted();
    if (answer.isFull) {
      log.notice(`Full resync from master: ${answer.id}:${answer.offset}`);
      this.state = 'sync';
      this.download = new Download(socket);
      const aux = await resync(this.parts, this.download, answer, this.closing.signal);
      this.download = undefined;
      this.closing.signal.throwIfAborted();
      events.loaded(aux);
    } else {
      this.resume(answer.id ?? history.id);
    }
    await this.stream(this.beginStream());
  }

  private resume(id: string): void {
    const { history, log, replicas } = this.parts;
    log.notice('Successful partial resynchronization with master.');
    if (id === history.id) return;
    log.notice(`Master replication ID changed to ${id}`);
    history.branch(id);
    replicas.dropAll();
  }

  private beginStream(): Applier {
    const { clients, history, keyspace, persistence } = this.parts;
    const { databaseIndex } = history.position;
    const db = keyspace.databases[databaseIndex];
    if (!db) throw new CannotFollow(`the master uses database ${databaseIndex}, which this server does not have`);
    this.client = clients.createInternal(ClientFlag.Master);
    this.client.db = db;
    clients.enlist(this.client, this.socket.peer);
    clients.closed.add(this.onClientClosed);
    clients.released.add(this.onClientReleased);
    persistence.aof.synced.add(this.onSynced);
    this.applier = new Applier(this.parts, this.client, history, (name, error) => this.judgeFailure(name, error));
    this.durable = new DurableOffset(persistence.aof, history);
    this.state = 'connected';
    this.events.inSync();
    this.acknowledge();
    return this.applier;
  }

  private async stream(applier: Applier): Promise<void> {
    const { signal } = this.closing;
    const apply = (): boolean => {
      const isDone = applier.run();
      this.durable?.update();
      return isDone;
    };
    while (!signal.aborted) {
      await this.socket.readWhile((bytes) => {
        applier.receive(bytes);
        return apply();
      });
      // The master's client is being held.
      do await this.untilWoken();
      while (!signal.aborted && !apply());
    }
  }

  private untilWoken(): Promise<void> {
    return new Promise((resolve) => {
      if (this.client?.holds === Hold.None) resolve();
      else this.wake = resolve;
    });
  }

  private judgeFailure(name: string, { kind, message }: CommandError): void {
    const { config, log } = this.parts;
    const behavior = config.get('propagation-error-behavior');
    const description = `the command ${quote(name)} from the master failed: ${log.errorReply(message)}`;
    // A master passes on what it did to a damaged HyperLogLog before it failed itself, so any client can cause that.
    if (behavior === 'stop' && kind !== 'damaged-value') throw new CannotFollow(description);
    log.warning(`== CRITICAL == This replica's data may differ from its master's: ${description}`);
    // On a writable replica, its own clients may be the cause.
    if (behavior.startsWith('panic') && config.get('replica-read-only')) {
      throw new Error(`propagation-error-behavior is ${behavior}, and ${description}`);
    }
    this.events.ignoredFailure();
  }

  private acknowledge(): void {
    const durableOffset = this.durable?.update();
    this.isAcknowledgementDue = false;
    const fsynced = durableOffset === undefined ? [] : ['FACK', durableOffset];
    this.socket.send('REPLCONF', 'ACK', this.parts.history.offset, ...fsynced);
  }

  private fail(error: LinkError): void {
    this.close();
    this.parts.clock.sync();
    this.events.failed(error);
  }

  /** With `appendfsync always` this follows every batch, and a master that waits for it has asked anyway. */
  private readonly onSynced = (): void => {
    if (this.parts.config.get('appendfsync') !== 'always') this.acknowledgeSoon();
  };

  private readonly onClientClosed = (client: Client): void => {
    if (client === this.client) this.fail(new Disconnection('the link was killed'));
  };

  private readonly onClientReleased = (client: Client): void => {
    if (client === this.client) setImmediate(this.wake);
  };
}
