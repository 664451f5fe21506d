// A network that behaves like TCP: each connection keeps its order, and a cut delays data rather than losing it.
import { decode } from '../../../src/cluster/bus/decoder.ts';
import { encode, packetBytesOf } from '../../../src/cluster/bus/encoder.ts';

const RETRANSMIT_MS = 200;

/** One end of a connection. It dies with the life of its machine that made it. */
class End {
  backlogBytes = 0;
  partialBytes = 0;
  isClosed = false;
  peer = undefined;
  /** What is to happen at the other end, in order. */
  #queue = [];

  constructor(wires, machine, remote, listener) {
    Object.assign(this, { wires, machine, remote, listener, member: machine.member });
  }

  get localIp() {
    return this.machine.ip;
  }

  get remoteIp() {
    return this.remote.ip;
  }

  get isAlive() {
    return !this.isClosed && this.machine.member === this.member;
  }

  send(messages) {
    for (const message of messages) this.#sendOne(message);
  }

  #sendOne(message) {
    const { wires } = this;
    wires.observe(message);
    const arrival = wires.usesBytes ? decode(encode(message)) : message;
    this.transmit(() => {
      if (this.peer?.isAlive) this.peer.tell('received', arrival);
      else this.tell('closed');
    });
  }

  close() {
    this.isClosed = true;
    this.transmit(() => this.peer?.tell('closed'));
  }

  tell(event, message) {
    if (this.isAlive) this.machine.handle(() => this.listener[event](message));
  }

  transmit(effect) {
    if (this.#queue.push(effect) === 1) this.wires.timeline.after(this.wires.latencyMs(), this.#arrive);
  }

  #arrive = () => {
    if (this.wires.reaches(this.machine, this.remote)) for (const effect of this.#queue.splice(0)) effect();
    else if (this.isAlive) this.wires.timeline.after(RETRANSMIT_MS, this.#arrive);
  };
}

export class Wires {
  machines = new Map();
  /** Whether messages pass through the encoder and the decoder. */
  usesBytes = false;
  /** One transmission in ten is up to this late, which reorders the messages of different connections. */
  maxDelayMs = 0;
  isCut = (_from, _to) => false;
  watch = (_message) => {};
  messageCount = 0;
  sentBytes = 0;

  constructor(timeline, random) {
    Object.assign(this, { timeline, random });
  }

  reaches(from, to) {
    return to.hasPower && !this.isCut(from, to);
  }

  latencyMs() {
    return 1 + (this.maxDelayMs > 0 && this.random.below(10) === 0 ? this.random.below(this.maxDelayMs) : 0);
  }

  observe(message) {
    this.messageCount++;
    this.sentBytes += packetBytesOf(message.body);
    this.watch(message);
  }

  connect(machine, ip, listener) {
    const remote = this.machines.get(ip);
    const end = new End(this, machine, remote, listener);
    end.transmit(() => {
      if (!remote.member || this.isCut(remote, machine)) return end.tell('closed');
      remote.member.links.accept((remoteListener) => {
        end.peer = Object.assign(new End(this, remote, machine, remoteListener), { peer: end });
        return end.peer;
      });
      end.peer.transmit(() => end.tell('opened'));
    });
    return end;
  }
}
