import { codedError } from '../errors.ts';
import { Session, type SessionOwner } from './session.ts';
import type { Transport } from './transport.ts';

const MAX_SPARE_COUNT = 16;

/** All the connections of one database handle. Each is made when it is first needed, and again after it is lost. */
export class Sessions implements SessionOwner {
  /** Why no more can be made. */
  closure: string | undefined;
  private readonly open = new Set<Session>();
  private readonly spares = new Set<Session>();
  private sharedSession: Session | undefined;

  constructor(readonly transport: Transport) {}

  /** For the commands that neither block nor change their connection. */
  get shared(): Session {
    if (this.closure !== undefined) throw this.lossError();
    this.sharedSession ??= this.create();
    return this.sharedSession;
  }

  create(): Session {
    if (this.closure !== undefined) throw this.lossError();
    const session = new Session(this);
    this.open.add(session);
    return session;
  }

  /** Gives `use` a connection that nothing else is using, which it must leave as it found it. Earlier calls run first. */
  async borrow<T>(use: (session: Session) => Promise<T>): Promise<T> {
    if (this.closure !== undefined) throw this.lossError();
    const [session = this.create()] = this.spares;
    this.spares.delete(session);
    try {
      if (!this.transport.isOrdered && this.sharedSession?.isWaiting) {
        await this.sharedSession.send(['PING']).catch(() => {});
      }
      return await use(session);
    } finally {
      if (this.spares.size < MAX_SPARE_COUNT && !session.isClosed) this.spares.add(session);
      else void session.end();
    }
  }

  /** Resolves once every command has been answered or, if it was blocked, rejected. */
  async close(): Promise<void> {
    this.closure ??= 'The database is closed';
    await Promise.all([...this.open].map((session) => session.end()));
  }

  lossError(): Error {
    if (this.closure !== undefined) return codedError('REDTHREAD_CLOSED', this.closure);
    return codedError(
      'REDTHREAD_DISCONNECTED',
      'The connection to the database has ended. The command may or may not have run',
    );
  }

  ended(session: Session): void {
    this.open.delete(session);
    this.spares.delete(session);
    if (session === this.sharedSession) this.sharedSession = undefined;
  }
}
