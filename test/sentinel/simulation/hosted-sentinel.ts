// The real Sentinel on a simulated machine, with a clock that can jump and a disk that can fail.
import { Sentinel } from '../../../src/sentinel/sentinel.ts';
import { applyStatements } from '../../../src/sentinel/statements.ts';
import { Machine } from './world.ts';

export const SENTINEL_PORT = 26379;

export class HostedSentinel extends Machine {
  clockOffsetMs = 1_700_000_000_000;
  /** What happens at each write: nothing amiss, 'full', or a 'crash-before' or 'crash-after' it, once. */
  diskFault = undefined;
  /** As "type message". */
  events = [];
  logged = [];
  onEvent = undefined;
  /** Each has `argv`, and `exit(code, signal)` to end it. */
  scriptRuns = [];

  constructor(world, ip, statements) {
    super(world, ip);
    this.disk = statements;
    this.start();
  }

  start() {
    const life = { ends: new Set() };
    this.life = life;
    this.sentinel = new Sentinel(this.#environment(life));
    applyStatements(this.sentinel, this.disk);
    if (!this.sentinel.start()) this.crash();
    const tick = () => {
      const stallMs = this.stalledUntilMs - this.world.nowMs;
      if (this.life === life) this.world.after(stallMs > 0 ? stallMs : this.sentinel.tick(), tick);
    };
    this.world.after(this.world.random.below(100), tick);
  }

  serve(end, [name, ...args]) {
    if (name === 'PUBLISH') this.sentinel.onHello(args[1]);
    if (name !== 'SENTINEL') return end.reply(name === 'PING' ? 'PONG' : 'OK');
    const [, host, port, epoch, candidate] = args;
    const answer = this.sentinel.answerPeer({ host, port: Number(port) }, Number(epoch), candidate);
    if (this.life) end.reply(answer);
  }

  #save(statements) {
    const fault = this.diskFault;
    if (fault === 'full') throw new Error('No space left on device');
    if (fault !== 'crash-before') this.disk = statements;
    if (!fault) return;
    this.world.note(`${this.ip} crashes while it saves`);
    this.diskFault = undefined;
    this.crash();
  }

  #environment(life) {
    const { world } = this;
    // A crash cannot stop the code that is running, so from then on nothing that it does has any effect.
    const whileAlive =
      (action) =>
      (...args) =>
        this.life === life && action(...args);
    const deadConnection = { send() {}, close() {} };
    return {
      random: world.random,
      readClock: () => world.nowMs + this.clockOffsetMs,
      network: {
        ownPort: SENTINEL_PORT,
        ownPassword: '',
        connect: (ip, _, listener) => (this.life === life ? world.connect(this, ip, listener) : deadConnection),
        lookUp: (host, done) => world.after(20, () => done([world.names.get(host) ?? []].flat())),
      },
      scripts: {
        isExecutable: () => true,
        run: (argv, exit) => ({
          pid: this.scriptRuns.push({ argv, exit }),
          kill: () => world.after(1, () => exit(0, 9)),
        }),
      },
      save: whileAlive((statements) => this.#save(statements)),
      log: (_, message) => this.logged.push(message),
      publish: whileAlive((type, message) => {
        this.events.push(`${type} ${message}`);
        world.note(`${this.ip} ${type} ${message}`);
        this.onEvent?.(type, message);
      }),
      crash: () => this.crash(),
    };
  }
}
