// As much of a Redis server as Sentinel can see.
import { ErrorReply } from '../../../src/sentinel/environment.ts';
import { Machine } from './world.ts';

export const SERVER_PORT = 6379;
const SYNC_MS = 200;

export class ModelServer extends Machine {
  priority = 100;
  offset = 0;
  /** The errors that it gives, by command. */
  refusals = {};
  /** If set, it is given each command. */
  onCommand = undefined;
  #linkDownMs = undefined;

  constructor(world, ip, master) {
    super(world, ip);
    this.savedMaster = master;
    this.start();
    const sync = () => {
      if (this.life) this.#sync();
      world.after(SYNC_MS, sync);
    };
    sync();
  }

  start() {
    this.life = { ends: new Set(), runId: String(this.world.random.below(2 ** 40)).padStart(40, '0') };
    this.#follow(this.savedMaster);
  }

  get isLinked() {
    return this.life && this.master && this.#linkDownMs === undefined;
  }

  get replicas() {
    return [...new Set(this.world.machines.values())].filter((other) => other.master === this && other.isLinked);
  }

  serve(end, words) {
    this.onCommand?.(words);
    if (this.refusals[words[0]]) {
      end.reply(new ErrorReply(this.refusals[words[0]]));
    } else if (words[0] === 'EXEC') {
      end.reply(end.queued.map((queued) => this.#run(end, queued)));
      end.queued = undefined;
    } else {
      end.reply(end.queued?.push(words) ? 'QUEUED' : this.#run(end, words));
    }
  }

  #follow(master) {
    this.master = master;
    this.#linkDownMs = this.world.nowMs;
  }

  #sync() {
    const { master, world } = this;
    if (!master) {
      this.offset += world.random.below(100);
    } else if (master.life && (!master.master || master.isLinked) && world.reaches(master, this)) {
      this.#linkDownMs = undefined;
      this.offset = master.offset;
    } else {
      this.#linkDownMs ??= world.nowMs;
    }
  }

  #run(end, [name, ...args]) {
    if (name === 'PING') return 'PONG';
    if (name === 'INFO') return this.#info();
    if (name === 'PUBLISH') this.#publish(args, new Set());
    if (name === 'SUBSCRIBE') end.isSubscribed = true;
    if (name === 'MULTI') end.queued = [];
    if (name === 'SLAVEOF') this.#follow(this.world.machines.get(this.world.names.get(args[0]) ?? args[0]));
    if (name === 'CONFIG') this.savedMaster = this.master;
    if (name === 'CLIENT' && args[0] === 'KILL') for (const other of this.life.ends) if (other !== end) other.close();
    return 'OK';
  }

  #publish(args, reached) {
    reached.add(this);
    for (const end of this.life.ends) if (end.isSubscribed) end.reply(['message', ...args]);
    for (const replica of this.replicas) {
      if (!reached.has(replica) && this.world.reaches(this, replica)) replica.#publish(args, reached);
    }
  }

  #info() {
    const { master, world } = this;
    const asReplica = master && {
      master_host: master.ip,
      master_port: SERVER_PORT,
      master_link_status: this.isLinked ? 'up' : 'down',
      master_link_down_since_seconds: this.isLinked ? 0 : Math.ceil((world.nowMs - this.#linkDownMs) / 1000),
      slave_repl_offset: this.offset,
      slave_priority: this.priority,
    };
    const replicas = this.replicas.map(({ ip }, index) => [
      `slave${index}`,
      `ip=${ip},port=${SERVER_PORT},state=online`,
    ]);
    const fields = Object.entries({ run_id: this.life.runId, role: master ? 'slave' : 'master', ...asReplica });
    return [...fields, ...replicas].map((field) => `${field.join(':')}\r\n`).join('');
  }
}
