// A machine that runs the real Member. Its server is a model, in which the data is no more than an offset.
import { Member, TICK_MS } from '../../../src/cluster/member/member.ts';

export class Machine {
  /** Undefined while the process is down. */
  member = undefined;
  hasPower = true;
  /** The text of nodes.conf. */
  disk = '';
  isBusSecure = false;
  offset = 0;
  isPaused = false;
  isLoading = false;
  delivered = [];
  droppedSlots = [];
  #source = undefined;
  #syncedMs = Number.NEGATIVE_INFINITY;
  #isSettling = false;
  /** The events that wait for the end of a slow script, while there is one. */
  #unheard = undefined;

  constructor(world, ip) {
    Object.assign(this, { world, ip, address: { ip: '', port: 6379, otherPort: 0, busPort: 16379 } });
  }

  get myself() {
    return this.member.view.myself;
  }

  start() {
    const { timeline, random, config, wires, newId, trace } = this.world;
    const note = (text) => trace?.push(`${timeline.nowMs % 1e7} ${this.ip} ${text}`);
    const save = (text) => Object.assign(this, { disk: text });
    const member = new Member({
      clock: timeline,
      random,
      config,
      newId,
      log: { verbose: () => {}, notice: note, warning: note },
      network: { connect: (ip, _port, listener) => wires.connect(this, ip, listener) },
      storage: { load: () => this.disk, save, saveRecent: save },
      host: this,
    });
    Object.assign(this, { member, hasPower: true, isPaused: false });
    member.start();
    member.settle();
    const tick = () => {
      if (this.member !== member) return;
      this.#replicate();
      if (this.#unheard) this.#act(() => member.tickWhileStuck(timeline.nowMs));
      else this.#act(() => member.tick());
      timeline.after(TICK_MS, tick);
    };
    timeline.after(random.below(TICK_MS), tick);
  }

  /** Without power, it does not even refuse connections. */
  crash({ hasPower = true } = {}) {
    for (const { inbound, outbound } of hasPower ? this.member.view.nodes : []) {
      for (const link of [inbound, outbound]) link?.connection.close();
    }
    Object.assign(this, { member: undefined, hasPower });
    this.#source = undefined;
    this.#syncedMs = Number.NEGATIVE_INFINITY;
  }

  /** At its end, timers come before sockets, as in Node's event loop. */
  runSlowScript(durationMs) {
    const unheard = [() => this.member.tick()];
    this.#unheard = unheard;
    this.world.timeline.run(durationMs);
    this.#unheard = undefined;
    for (const event of unheard) this.#act(event);
  }

  handle(event) {
    if (this.#unheard) this.#unheard.push(event);
    else this.#act(event);
  }

  /** The member settles a moment later, so a crash can come in between. */
  #act(event) {
    const { member } = this;
    event();
    if (this.#isSettling) return;
    this.#isSettling = true;
    this.world.timeline.after(1, () => {
      this.#isSettling = false;
      if (this.member === member) member.settle();
    });
  }

  get isInSync() {
    const source = this.#source;
    return source?.member !== undefined && this.world.wires.reaches(source, this) && this.dataAgeMs <= TICK_MS;
  }

  get dataAgeMs() {
    return this.world.timeline.nowMs - this.#syncedMs;
  }

  isFollowing({ ip }) {
    return this.#source?.ip === ip;
  }

  follow({ ip }) {
    this.#source = this.world.wires.machines.get(ip);
    this.offset = 0;
    this.#syncedMs = Number.NEGATIVE_INFINITY;
  }

  promote() {
    this.#source = undefined;
    this.#syncedMs = this.world.timeline.nowMs;
  }

  dropKeys(slots) {
    this.droppedSlots.push(...slots);
  }

  pauseWrites() {
    this.isPaused = true;
  }

  resumeWrites() {
    this.isPaused = false;
  }

  deliver({ payload }) {
    this.delivered.push(payload.toString());
  }

  viewChanged() {}

  /** A master takes a write each tick, and a replica copies what its master has. */
  #replicate() {
    const source = this.#source;
    if (source?.member && this.world.wires.reaches(source, this)) this.offset = source.offset;
    else if (!this.myself.isMaster) return;
    else if (this.member.health.isUp && !this.isPaused) this.offset++;
    this.#syncedMs = this.world.timeline.nowMs;
  }
}
