/**
 * A server that stores nothing, to show the ceiling that the load generator, the kernel and Node's sockets set.
 *
 * It does only what no server can avoid. It reads every byte, finds where each request ends, and sends a reply of the
 * right size: OK to a SET, and to a GET a value as long as the last one that was set. It tells the two apart by their
 * first letter, refuses the rest, and trusts its input.
 */
import { writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { parseArgs } from 'node:util';
import { SocketWriter } from '../../src/connection/socket-writer.ts';
import { HandleSocket } from '../../src/io-workers/node-internals/handle-socket.ts';
import { acceptHandles } from '../../src/io-workers/node-internals/handles.ts';

const [ZERO, NINE, LINE_FEED, G, S] = Buffer.from('09\nGS');
const LINE_END_BYTES = 2;
const RUN_BYTES = 256 * 1024;

/** A reply, repeated in advance so that a pipeline's worth is one write with no copying. */
function repeated(text) {
  return { sizeBytes: text.length, run: Buffer.from(text.repeat(Math.ceil(RUN_BYTES / text.length))) };
}

const OK = repeated('+OK\r\n');
const REFUSAL = repeated('-ERR this server knows only GET and SET\r\n');
const input = Buffer.alloc(64 * 1024);
let valueBytes = -1;
let value = repeated('$-1\r\n');

class Connection {
  number = 0;
  argumentsLeft = 0;
  argumentBytes = 0;
  bytesToSkip = 0;
  letter = 0;
  reply = OK;
  owedBytes = 0;

  constructor(handle) {
    const raw = new HandleSocket(handle);
    this.writer = new SocketWriter(raw, { progressed() {}, drained() {} });
    raw.tune(0);
    raw.start(input, { read: (length) => this.receive(length), ended: () => raw.destroy(), closed() {} });
  }

  receive(length) {
    for (let at = 0; at < length; ) {
      if (this.bytesToSkip > 0) {
        this.letter ||= input[at];
        const skipped = Math.min(this.bytesToSkip, length - at);
        at += skipped;
        this.bytesToSkip -= skipped;
        if (this.bytesToSkip === 0 && --this.argumentsLeft === 0) this.answer();
      } else {
        const byte = input[at++];
        if (byte >= ZERO && byte <= NINE) this.number = this.number * 10 + byte - ZERO;
        else if (byte === LINE_FEED) this.endHeader();
      }
    }
    this.flush();
  }

  endHeader() {
    if (this.argumentsLeft === 0) {
      this.argumentsLeft = this.number;
      this.letter = 0;
    } else {
      this.argumentBytes = this.number;
      this.bytesToSkip = this.number + LINE_END_BYTES;
    }
    this.number = 0;
  }

  answer() {
    if (this.letter === S && this.argumentBytes !== valueBytes) {
      valueBytes = this.argumentBytes;
      value = repeated(`$${valueBytes}\r\n${'x'.repeat(valueBytes)}\r\n`);
    }
    const reply = this.letter === G ? value : this.letter === S ? OK : REFUSAL;
    if (reply !== this.reply) this.flush();
    this.reply = reply;
    this.owedBytes += reply.sizeBytes;
  }

  flush() {
    const { run } = this.reply;
    while (this.owedBytes > 0) {
      const length = Math.min(this.owedBytes, run.length);
      this.writer.write(run, 0, length);
      this.owedBytes -= length;
    }
  }
}

const text = { type: 'string' };
const { values } = parseArgs({ options: { port: text, bind: text, logfile: text }, strict: false });
const server = createServer().listen(Number(values.port), values.bind, () => {
  acceptHandles(server, (handle) => new Connection(handle));
  writeFileSync(values.logfile ?? process.stdout.fd, 'Ready to accept connections\n');
});
