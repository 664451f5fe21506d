// A bare RESP client that shows exactly what a server sent. All text is latin1, a character a byte.
import { connect as connectSocket } from 'node:net';

export class ReplyError extends Error {}

export function encode(args) {
  return `*${args.length}\r\n${args.map((arg) => `$${String(arg).length}\r\n${arg}\r\n`).join('')}`;
}

const DOUBLES = { inf: Number.POSITIVE_INFINITY, '-inf': Number.NEGATIVE_INFINITY };
const SCALARS = {
  '+': (line) => line,
  '-': (line) => new ReplyError(line),
  ':': (line) => (Number.isSafeInteger(Number(line)) ? Number(line) : BigInt(line)),
  '(': BigInt,
  ',': (line) => DOUBLES[line] ?? Number(line),
  '#': (line) => line === 't',
  _: () => null,
};

/** One value from `at` on, as `{ value, end }`; or `{ needs }`, the least length at which to try again. */
export function parseReply(text, at = 0) {
  const lineEnd = text.indexOf('\r\n', at);
  if (lineEnd < 0) return { needs: text.length + 1 };
  const type = text[at];
  const line = text.slice(at + 1, lineEnd);
  let end = lineEnd + 2;
  if (type in SCALARS) return { value: SCALARS[type](line), end };
  if (!'$=*~>%|'.includes(type)) throw new Error(`Not RESP: ${JSON.stringify(text.slice(at, lineEnd))}`);
  const count = Number(line);
  if (count < 0) return { value: null, end };
  if (type === '$' || type === '=') {
    const needs = end + count + 2;
    return text.length < needs ? { needs } : { value: text.slice(end, end + count), end: needs };
  }
  const value = [];
  while (value.length < (type === '%' || type === '|' ? count * 2 : count)) {
    const element = parseReply(text, end);
    if (element.needs) return element;
    value.push(element.value);
    end = element.end;
  }
  return type === '|' ? parseReply(text, end) : { value, end };
}

/** Maps, sets and pushes are read as flat arrays; use `raw` to see the types. */
export class Client {
  #text = '';
  #at = 0;
  #isClosed = false;
  #wake = () => {};
  #reading = Promise.resolve();

  constructor(socket) {
    this.socket = socket.setEncoding('latin1').setNoDelay(true);
    socket.on('error', () => {});
    socket.on('data', (chunk) => {
      this.#text += chunk;
      this.#wake();
    });
    /** Resolves, once the connection has closed, to whatever was left unread. */
    this.closed = new Promise((resolve) => {
      socket.on('close', () => {
        this.#isClosed = true;
        this.#wake();
        resolve(this.#text.slice(this.#at));
      });
    });
  }

  write(text) {
    this.socket.write(text, 'latin1');
  }

  send(...args) {
    this.write(encode(args));
  }

  /** The next reply, as `{ value, raw }`. Calls are answered in order. */
  readFull() {
    const reply = this.#reading.then(() => this.#next());
    this.#reading = reply.catch(() => {});
    return reply;
  }

  /** The next reply. An error reply rejects. */
  async read() {
    const { value } = await this.readFull();
    if (value instanceof ReplyError) throw value;
    return value;
  }

  call(...args) {
    this.send(...args);
    return this.read();
  }

  /** The bytes of the reply. */
  async raw(...args) {
    this.send(...args);
    return (await this.readFull()).raw;
  }

  /** Sends all the commands at once. Error replies are among the results. */
  async pipeline(commands) {
    this.write(commands.map(encode).join(''));
    const values = [];
    while (values.length < commands.length) values.push((await this.readFull()).value);
    return values;
  }

  /** The fields of INFO, as text. */
  async info(...sections) {
    const lines = (await this.call('INFO', ...sections)).matchAll(/^([^#:\r\n]+):(.*)$/gm);
    return Object.fromEntries([...lines].map(([, name, value]) => [name, value]));
  }

  close() {
    this.socket.destroy();
  }

  async #next() {
    for (;;) {
      const { value, end, needs } = parseReply(this.#text, this.#at);
      if (!needs) {
        const raw = this.#text.slice(this.#at, end);
        this.#at = end;
        return { value, raw };
      }
      const wanted = needs - this.#at;
      this.#text = this.#text.slice(this.#at);
      this.#at = 0;
      while (this.#text.length < wanted) {
        if (this.#isClosed) throw new Error('The connection is closed');
        await new Promise((resolve) => {
          this.#wake = resolve;
        });
      }
    }
  }
}

/** `target` is a port on 127.0.0.1, or options for `net.connect`. */
export function connect(target) {
  return new Promise((resolve, reject) => {
    const socket = connectSocket(typeof target === 'number' ? { host: '127.0.0.1', port: target } : target);
    socket.once('error', reject).once('connect', () => resolve(new Client(socket)));
  });
}
