import { encode } from '../lib/load.js';
import { ReplyCounter } from './reply-counter.js';
import { greetingOf, openSocket } from './target.js';

/** One for all of a thread's connections, since each read is counted at once. */
const input = Buffer.allocUnsafe(256 * 1024);

/** A connection of the load generator. It remembers when each request that it has sent was due. */
export class Channel {
  counter = new ReplyCounter();
  /** Called when all that was sent has been answered. */
  onIdle = () => {};
  /** Pairs of a due time and a number of requests, oldest first from `#head` on. */
  #unanswered = [];
  #head = 0;
  #unsent = '';
  #tally;

  /** Connects and logs in. From then on, `tally.answered` is told of replies, and `tally.fail` of the end. */
  static async open(target, tally) {
    const channel = new Channel();
    const callback = (length) => void channel.#take(channel.counter.feed(input, length));
    const fail = (reason) => channel.#tally.fail(new Error(`${target.label}: ${reason}`));
    channel.socket = openSocket(target, { onread: { buffer: input, callback } });
    channel.socket.on('error', (error) => fail(error.message || error.code));
    channel.socket.on('close', () => fail('it closed a connection'));
    await new Promise((resolve, reject) => {
      const greeting = greetingOf(target);
      channel.#tally = { answered() {}, fail: reject };
      channel.onIdle = resolve;
      channel.send(greeting.map(encode).join(''), 0, greeting.length);
    });
    if (channel.counter.errorCount > 0) throw new Error(`${target.label}: ${channel.counter.firstError}`);
    channel.#tally = tally;
    return channel;
  }

  /** Holds requests until `flush`. Returns whether they are the first to be held. */
  queue(text, dueMs, count) {
    const isFirst = this.#unsent === '';
    this.#unanswered.push(dueMs, count);
    this.#unsent += text;
    return isFirst;
  }

  flush() {
    this.socket.write(this.#unsent, 'latin1');
    this.#unsent = '';
  }

  /** `requests` is latin1 text or bytes. */
  send(requests, dueMs, count) {
    this.#unanswered.push(dueMs, count);
    this.socket.write(requests, 'latin1');
  }

  /** Closes the connection, and tells `visit` the due time and the number of what is still unanswered. */
  close(visit) {
    this.#tally = { answered() {}, fail() {} };
    this.socket.destroy();
    for (let at = this.#head; at < this.#unanswered.length; at += 2)
      visit(this.#unanswered[at], this.#unanswered[at + 1]);
  }

  #take(replyCount) {
    const unanswered = this.#unanswered;
    const nowMs = performance.now();
    for (let left = replyCount; left > 0 && this.#head < unanswered.length; ) {
      const count = Math.min(left, unanswered[this.#head + 1]);
      this.#tally.answered(unanswered[this.#head], nowMs, count);
      left -= count;
      unanswered[this.#head + 1] -= count;
      if (unanswered[this.#head + 1] === 0) this.#head += 2;
    }
    if (this.#head === 0 || this.#head * 2 < unanswered.length) return;
    this.#unanswered = unanswered.slice(this.#head);
    this.#head = 0;
    if (this.#unanswered.length === 0) this.onIdle();
  }
}
