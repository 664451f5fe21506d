// Simulated time, and a TCP-like network: a connection keeps its order, and a cut only holds its traffic back.
import { Random } from '../../../src/numbers/random.ts';

const RETRANSMIT_MS = 300;

export class World {
  nowMs = 0;
  maxDelayMs = 5;
  /** By IP address. A machine has `life`, an object that is new at each start, and `serve(end, words)`. */
  machines = new Map();
  /** An IP address, or several, by host name. */
  names = new Map();
  /** Pairs of addresses, as "from to", between which nothing passes. */
  cuts = new Set();
  trace = [];
  #due = new Map();

  constructor(seed) {
    this.random = new Random(seed);
  }

  pick(items) {
    return items[this.random.below(items.length)];
  }

  note(text) {
    this.trace.push(`${(this.nowMs / 1000).toFixed(3)} ${text}`);
  }

  after(delayMs, task) {
    const atMs = this.nowMs + Math.max(delayMs, 1);
    if (!this.#due.has(atMs)) this.#due.set(atMs, []);
    this.#due.get(atMs).push(task);
  }

  run(durationMs) {
    for (const endMs = this.nowMs + durationMs; this.nowMs < endMs; ) {
      for (const task of this.#due.get(++this.nowMs) ?? []) task();
      this.#due.delete(this.nowMs);
    }
  }

  /** Returns whether the condition came to hold in time. */
  runUntil(condition, limitMs) {
    for (const endMs = this.nowMs + limitMs; !condition(); this.run(100)) if (this.nowMs >= endMs) return false;
    return true;
  }

  reaches(from, to) {
    return this.cuts.size === 0 || !this.cuts.has(`${from.ip} ${to.ip}`);
  }

  /** Cuts these machines off from all others. */
  isolate(machines) {
    for (const inside of machines) {
      for (const outside of [...this.machines.values()].filter((other) => !machines.includes(other))) {
        this.cuts.add(`${inside.ip} ${outside.ip}`).add(`${outside.ip} ${inside.ip}`);
      }
    }
  }

  /** One direction of a connection. Returns a function that has a task run at the far end. */
  #pipe(from, to) {
    const queue = [];
    const deliver = () => {
      if (!this.reaches(from, to) || this.nowMs < to.stalledUntilMs) return this.after(RETRANSMIT_MS, deliver);
      for (const task of queue.splice(0)) task();
    };
    return (task) => {
      if (queue.push(task) === 1) this.after(this.random.below(this.maxDelayMs), deliver);
    };
  }

  /** What Sentinel's environment calls a connection. */
  connect(client, ip, listener) {
    const server = this.machines.get(ip);
    const [forth, back] = [this.#pipe(client, server), this.#pipe(server, client)];
    const clientLife = client.life;
    let serverLife;
    let isOpen = true;
    const tell = (task) => back(() => isOpen && client.life === clientLife && task());
    const end = {
      reply: (reply) => tell(() => listener.onReply(reply)),
      close() {
        serverLife?.ends.delete(end);
        tell(listener.onClose);
      },
    };
    const connection = {
      localIp: undefined,
      send(words) {
        if (client.life !== clientLife) return;
        forth(() => (server.life?.ends.has(end) ? server.serve(end, words) : end.close()));
      },
      close() {
        isOpen = false;
        forth(end.close);
      },
    };
    forth(() => {
      serverLife = server.life;
      if (!serverLife) return end.close();
      serverLife.ends.add(end);
      tell(() => Object.assign(connection, { localIp: client.ip }));
    });
    return connection;
  }
}

export class Machine {
  life = undefined;
  stalledUntilMs = 0;

  constructor(world, ip) {
    Object.assign(this, { world, ip });
    world.machines.set(ip, this);
  }

  /** When a process dies its connections are closed; when its machine does, they just go silent. */
  crash(isSilent = false) {
    if (!isSilent) for (const end of this.life?.ends ?? []) end.close();
    this.life = undefined;
  }
}
