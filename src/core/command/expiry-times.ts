import { addInt64, type Int64, toInt64 } from '../../numbers/int64.ts';
import type { Call } from './call.ts';
import { invalidExpireTime } from './errors.ts';
import { position } from './options.ts';

/** The ways to state an expiry, by the names of SET's options. */
export const TIME_UNITS = {
  ex: { unitMs: 1000, isRelative: true },
  px: { unitMs: 1, isRelative: true },
  exat: { unitMs: 1000, isRelative: false },
  pxat: { unitMs: 1, isRelative: false },
};
export type TimeUnit = keyof typeof TIME_UNITS;

/** Options that belong to this group exclude EX, PX, EXAT and PXAT. */
export const EXPIRY_GROUP = { groups: ['expiry'] };

/** Spread these into a command's option table, and read the result with `expiryFromOptions`. */
export const EXPIRY_OPTIONS = {
  ex: position(EXPIRY_GROUP),
  px: position(EXPIRY_GROUP),
  exat: position(EXPIRY_GROUP),
  pxat: position(EXPIRY_GROUP),
};

/** Unix milliseconds, or undefined if that overflows 64 bits. */
export function toExpiry(amount: Int64, unit: TimeUnit, nowMs: number): Int64 | undefined {
  const { unitMs, isRelative } = TIME_UNITS[unit];
  const product = Number(amount) * unitMs;
  const milliseconds = Number.isSafeInteger(product) ? product : toInt64(BigInt(amount) * BigInt(unitMs));
  return isRelative && milliseconds !== undefined ? addInt64(milliseconds, nowMs) : milliseconds;
}

/** Reads an expiry that must be positive, as that of SET. */
export function readPositiveExpiry({ args, command, nowMs }: Call, index: number, unit: TimeUnit): Int64 {
  const amount = args.int64(index);
  const expiry = amount > 0 ? toExpiry(amount, unit, nowMs) : undefined;
  if (expiry === undefined) throw invalidExpireTime(command.name);
  return expiry;
}

export function expiryFromOptions(call: Call, options: Partial<Record<TimeUnit, number>>): Int64 | undefined {
  const { ex, px, exat, pxat } = options;
  if (ex !== undefined) return readPositiveExpiry(call, ex, 'ex');
  if (px !== undefined) return readPositiveExpiry(call, px, 'px');
  if (exat !== undefined) return readPositiveExpiry(call, exat, 'exat');
  return pxat === undefined ? undefined : readPositiveExpiry(call, pxat, 'pxat');
}
