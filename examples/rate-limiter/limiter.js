// A token bucket. The script reads the server's clock, so the application's machines need not agree on the time.
const TAKE = `
local capacity, refill_ms = tonumber(ARGV[1]), tonumber(ARGV[2])
local time = redis.call('TIME')
local now = time[1] * 1000 + math.floor(time[2] / 1000)

-- The whole state is one number: the time at which the bucket will be full again.
local full_at = math.max(tonumber(redis.call('GET', KEYS[1])) or now, now) + refill_ms
local spare_ms = capacity * refill_ms - (full_at - now)
if spare_ms < 0 then return {0, 0, -spare_ms} end

redis.call('SET', KEYS[1], full_at, 'PXAT', full_at)
return {1, math.floor(spare_ms / refill_ms), 0}
`;

/** Allows a burst of `capacity` requests for each id, and then one every `refillMs`. */
export function createLimiter(client, { capacity, refillMs }) {
  client.defineCommand('takeToken', { numberOfKeys: 1, lua: TAKE });
  return async (id) => {
    const [allowed, remaining, retryAfterMs] = await client.takeToken(`rate:${id}`, capacity, refillMs);
    return { allowed: allowed === 1, remaining, retryAfterMs };
  };
}
