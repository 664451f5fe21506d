import type { Socket } from 'node:net';
import { openLink } from '../../connection/outgoing-link.ts';
import type { Commands, Failure, Migration } from './migration.ts';

/** No answer to AUTH, SELECT or RESTORE comes near this. */
const MAX_LINE_LENGTH = 64 * 1024;

/** A connection to a target of MIGRATE. It closes at any fault, and when it has been silent for its timeout. */
export class TargetLink {
  /** The SELECT that is in force. */
  selection: Uint8Array | undefined = undefined;
  hasTimedOut = false;
  private readonly socket: Socket;
  private hasConnected = false;
  private unsentCount = 0;
  private partialLine = '';
  private lines: string[] = [];
  private awaitedCount = 0;
  private settle = (): void => {};

  constructor({ host, port, linkOptions }: Migration, onClose: () => void) {
    const socket = openLink(host, port, linkOptions, () => {
      this.hasConnected = true;
    });
    this.socket = socket.setEncoding('latin1');
    socket.on('data', (text: string) => this.receive(text));
    // 'close' follows, and the phase that it ends says all that the client is told.
    socket.on('error', () => {});
    socket.on('timeout', () => {
      this.hasTimedOut = true;
      this.close();
    });
    socket.on('close', () => {
      onClose();
      this.settle();
    });
  }

  get isClosed(): boolean {
    return this.socket.destroyed;
  }

  /** What the link was doing when it closed. */
  get failure(): Failure {
    if (!this.hasConnected) return 'connecting';
    return this.unsentCount > 0 ? 'writing' : 'reading';
  }

  set timeoutMs(timeoutMs: number) {
    this.socket.setTimeout(timeoutMs);
  }

  close(): void {
    this.socket.destroy();
  }

  /** Gives a line for each command, or fewer if the link closes first. */
  exchange({ bytes, count }: Commands): Promise<string[]> {
    const lines: string[] = [];
    if (this.isClosed) return Promise.resolve(lines);
    this.lines = lines;
    this.awaitedCount = count;
    this.unsentCount++;
    this.socket.write(bytes, (error) => {
      if (!error && !this.isClosed) this.unsentCount--;
    });
    return new Promise((resolve) => {
      this.settle = () => resolve(lines);
    });
  }

  private receive(text: string): void {
    const lines = (this.partialLine + text).split('\r\n');
    this.partialLine = lines.pop() as string;
    for (const line of lines) {
      // After anything else, later lines could not be matched with their commands.
      if (this.awaitedCount === 0 || !/^[+-]/.test(line)) {
        this.close();
        return;
      }
      this.lines.push(line);
      if (--this.awaitedCount === 0) this.settle();
    }
    if (this.partialLine.length > MAX_LINE_LENGTH) this.close();
  }
}
