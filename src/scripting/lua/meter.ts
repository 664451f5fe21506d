/**
 * Keeps a script within its time and memory.
 *
 * Every loop turn and call spends a tick, and library functions spend in proportion to their work. When the ticks run
 * out, the host is asked whether the script may go on. A full V8 heap would abort the process, so memory is watched
 * too: a large allocation is checked before it is made, and small ones by measuring the heap every few milliseconds,
 * in which they cannot add up to much.
 */

import { performance } from 'node:perf_hooks';
import { heapUse, objectBytes } from '../../bytes/process-memory.ts';
import { MAX_STRING_LENGTH, outOfMemory } from './errors.ts';
import type { Value } from './values.ts';

/** Whoever runs a script. */
export interface Host {
  /** How much more memory the script may hold than there was in use when it started. */
  readonly memoryLimitBytes: number;
  /** Called many times a millisecond. It may throw a fatal error. */
  poll(): void;
  collectGarbage(): void;
  /** Is shown the script's result while the meter still runs. It may throw a fatal error. */
  accept?(result: Value): void;
}

const TICKS_PER_POLL = 1000;
const BYTES_PER_TICK = 64;
const LAZY_BYTES_PER_TICK = 8192;
/** Copying a shorter string takes no more memory than the code that reads it. */
export const SHORT_STRING_LENGTH = 256;
export const AUDIT_INTERVAL_MS = 10;
/** An audit takes longer than most scripts, and before so many polls a script has allocated a few megabytes at most. */
const UNAUDITED_POLLS = 3;
/** Without this allowance, a script close to its limit would cause one collection after another. */
export const GARBAGE_SHARE = 0.25;
const LARGE_ALLOCATION_BYTES = 1024 * 1024;
/** V8 joins strings lazily, and copies them when they are first read. Longer ones are copied at once, to be seen. */
export const LAZY_STRING_MAX_LENGTH = 256 * 1024;

/** Compiled code spends its ticks here directly. */
export const meter = { ticks: TICKS_PER_POLL, lastByteRead: 0 };

let host: Host | undefined;
let auditedMs = 0;
let pollCount = 0;
/** Measured at a script's first audit, since most scripts end before they have one. */
let baselineBytes: number | undefined;

/** Returns the host that it replaces. */
export function meterFor(newHost: Host | undefined): Host | undefined {
  const oldHost = host;
  host = newHost;
  baselineBytes = undefined;
  pollCount = 0;
  return oldHost;
}

/** Does work that must not be stopped half way, at no cost to the script. */
export function unmetered<T>(work: () => T): T {
  const { ticks } = meter;
  const outerHost = meterFor(undefined);
  const made = work();
  meterFor(outerHost);
  meter.ticks = ticks;
  return made;
}

/** The share of its memory that the script would be using. */
function shareUsed(wantedBytes: number, limitBytes: number): number {
  const used = objectBytes();
  baselineBytes = Math.min(baselineBytes ?? used, used);
  // The data has objects on the heap too, and may have left less room than the limit.
  const heap = heapUse();
  const ceilingBytes = heap.limitBytes / 2;
  return Math.max((used + wantedBytes - baselineBytes) / limitBytes, (heap.usedBytes + wantedBytes) / ceilingBytes);
}

export function refillTicks(): void {
  meter.ticks = TICKS_PER_POLL;
}

export function poll(wantedBytes = 0): void {
  refillTicks();
  if (host === undefined) return;
  host.poll();
  if (++pollCount <= UNAUDITED_POLLS && wantedBytes < LARGE_ALLOCATION_BYTES) return;
  const nowMs = performance.now();
  if (wantedBytes < LARGE_ALLOCATION_BYTES && nowMs - auditedMs < AUDIT_INTERVAL_MS) return;
  auditedMs = nowMs;
  if (shareUsed(wantedBytes, host.memoryLimitBytes) <= 1 + GARBAGE_SHARE) return;
  host.collectGarbage();
  if (shareUsed(wantedBytes, host.memoryLimitBytes) > 1) throw outOfMemory();
}

export function spend(ticks: number): void {
  meter.ticks -= ticks;
  if (meter.ticks < 0) poll();
}

export function chargeReading(sizeBytes: number): void {
  spend((sizeBytes / BYTES_PER_TICK) | 0);
}

/** Comes before allocating so many bytes. */
export function charge(sizeBytes: number): void {
  if (sizeBytes >= LARGE_ALLOCATION_BYTES) poll(sizeBytes);
  else chargeReading(sizeBytes);
}

export function chargeString(length: number): void {
  if (length > MAX_STRING_LENGTH) throw outOfMemory();
  charge(length);
}

/** Comes before reading any part of a string. If it was joined lazily, V8 then copies all of it. */
export function chargeAccess({ length }: string): void {
  if (length > SHORT_STRING_LENGTH && length <= LAZY_STRING_MAX_LENGTH) spend(1 + ((length / LAZY_BYTES_PER_TICK) | 0));
}

/** Makes a string that was built by joining take the memory that it was charged. */
export function materialize(text: string): string {
  if (text.length > LAZY_STRING_MAX_LENGTH) meter.lastByteRead = text.charCodeAt(0);
  return text;
}

/** Builds a string whose length is not known in advance. */
export class TextBuilder {
  private text = '';

  add(piece: string): void {
    if (this.text.length + piece.length > MAX_STRING_LENGTH) throw outOfMemory();
    spend(1);
    this.text += piece;
  }

  finish(): string {
    charge(this.text.length);
    return materialize(this.text);
  }
}
