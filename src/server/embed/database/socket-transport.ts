import { connect } from 'node:net';
import { ByteBuffer } from '../../../bytes/byte-buffer.ts';
import { type DatabaseAddress, readAddress } from '../address-file.ts';
import { appendCommand } from './requests.ts';
import { type Channel, type ChannelEvents, soon, type Transport } from './transport.ts';

const FLUSH_BYTES = 64 * 1024;

/** Reaches a database that another process has open, or whichever one opens it next. */
export class SocketTransport implements Transport {
  readonly isOrdered = false;

  constructor(
    private readonly dir: string,
    private address: DatabaseAddress,
  ) {}

  get password(): string {
    return this.address.password;
  }

  connect(events: ChannelEvents): Channel {
    try {
      this.address = readAddress(this.dir);
    } catch {
      // Nobody has it open, so the connection fails.
    }
    const socket = connect({ path: this.address.path }).unref();
    socket.on('data', (bytes) => events.received(bytes, 0, bytes.length));
    socket.on('error', () => {}).once('close', () => events.closed());
    const output = new ByteBuffer();
    const flush = (): void => {
      if (output.length > 0 && socket.writable)
        socket.write(Buffer.from(output.region.bytes.subarray(0, output.length)));
      output.clear();
    };
    return {
      send(command) {
        if (output.length === 0) soon(flush);
        appendCommand(output, command);
        if (output.length >= FLUSH_BYTES) flush();
      },
      hold: (isHeld) => void (isHeld ? socket.ref() : socket.unref()),
      end() {
        flush();
        socket.end();
      },
    };
  }
}
