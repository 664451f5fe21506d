// A lock that its owner may take again, on a lease that is renewed while the owner lives.
// The key is a hash from the owner's id to how many times it holds the lock.
import { randomUUID } from 'node:crypto';

const ACQUIRE = `
if redis.call('EXISTS', KEYS[1]) == 1 and redis.call('HEXISTS', KEYS[1], ARGV[1]) == 0 then return 0 end
local depth = redis.call('HINCRBY', KEYS[1], ARGV[1], 1)
redis.call('PEXPIRE', KEYS[1], ARGV[2])
return depth`;

const RENEW = `
if redis.call('HEXISTS', KEYS[1], ARGV[1]) == 0 then return 0 end
return redis.call('PEXPIRE', KEYS[1], ARGV[2])`;

const RELEASE = `
if redis.call('HEXISTS', KEYS[1], ARGV[1]) == 0 then return 0 end
local depth = redis.call('HINCRBY', KEYS[1], ARGV[1], -1)
if depth == 0 then redis.call('DEL', KEYS[1]) end
return depth`;

/** Each object is one owner. */
export class Lock {
  #id = randomUUID();
  #renewal;

  /** `onLost` is called if the lease runs out or cannot be renewed. The work under the lock must then stop. */
  constructor(client, name, { leaseMs = 30_000, renewEveryMs = leaseMs / 3, onLost = () => {} } = {}) {
    Object.assign(this, { client, name, leaseMs, renewEveryMs, onLost });
  }

  /** Resolves to false if another owner has it. */
  async acquire() {
    if ((await this.#run(ACQUIRE)) === 0) return false;
    this.#renewal ??= setInterval(() => this.#renew(), this.renewEveryMs).unref();
    return true;
  }

  async release() {
    // After a failure too: the lease then frees the lock.
    let depth = 0;
    try {
      depth = await this.#run(RELEASE);
    } finally {
      if (depth === 0) this.#stopRenewing();
    }
  }

  async #renew() {
    const renewal = this.#renewal;
    const isHeld = await this.#run(RENEW).catch(() => 0);
    if (isHeld || renewal !== this.#renewal) return;
    this.#stopRenewing();
    this.onLost();
  }

  #stopRenewing() {
    clearInterval(this.#renewal);
    this.#renewal = undefined;
  }

  #run(script) {
    return this.client.eval(script, 1, `lock:${this.name}`, this.#id, this.leaseMs);
  }
}
