/**
 * Chooses what a pass of compaction moves. There are three kinds of waste, each with its remedy:
 *
 * - Free blocks in slabs. Each class keeps its fullest slabs, as many as its blocks need, and the others are emptied.
 * - Segments that the data does not need. Only a whole segment can go back to the OS, so the emptiest are cleared.
 * - Holes too short for the longest runs in use. The windows of a few megabytes that have the most of those are cleared,
 *   each into one long hole. What they held fills short holes elsewhere, or else the long ones of the pass before.
 */

import { alignUp } from '../../bytes/region.ts';
import type { Span } from './holes.ts';
import { type Ref, SEGMENT_BYTES, SLAB_BYTES, SLABS_PER_SEGMENT } from './ref.ts';
import type { Runs } from './runs.ts';
import { MAX_RUN_BYTES } from './runs.ts';
import type { Segment } from './segment.ts';
import type { SlabCensus, SlabCount } from './slab-census.ts';

/** A span of a segment, which counts the slabs, runs and holes that start in it. */
interface Window extends Span {
  readonly segment: Segment;
  readonly slabs: SlabCount[];
  /** What clearing it would copy. */
  liveBytes: number;
  /** Its free memory that clearing it would make useful, and that which is useful already. */
  gainBytes: number;
  roomBytes: number;
}

export interface EvacuationPlan {
  readonly slabs: readonly number[];
  readonly runs: readonly Ref[];
  /** Nothing may be moved into these. */
  readonly windows: readonly Window[];
}

export const NO_EVACUATION: EvacuationPlan = { slabs: [], runs: [], windows: [] };

/** Room to grow that the remaining segments keep, so that a segment is not emptied only to be needed again. */
const SPARE_SHARE = 0.1;
/** Runs that are this small a share of the data do not decide how long a hole must be. */
const RARE_SHARE = 0.01;
/** A cleared window leaves less than one run unused, so it must be as long as several. */
const GRAINS_PER_WINDOW = 12;
const MAX_WINDOW_BYTES = 2 * MAX_RUN_BYTES;
/** A window is not worth clearing for less than this share of what it holds. */
const MIN_WINDOW_GAIN = 0.04;
/** The most that a pass adds to the memory taken, should nothing from its windows fit a hole. */
const GROWTH_SHARE = 0.03;

function sum(windows: readonly Window[], measure: (window: Window) => number): number {
  return windows.reduce((total, window) => total + measure(window), 0);
}

/** Whether what is left in a segment is worth moving even to a fresh one, which commits only the pages that it needs. */
function isHollow({ segment, liveBytes }: Window): boolean {
  return segment.frontier >= SEGMENT_BYTES / 2 && liveBytes <= segment.frontier / 4;
}

/** The windows that gain most for what they cost, within a budget. Their own long holes are lost as room. */
function chooseWindows(windows: readonly Window[], budgetBytes: number): Window[] {
  const costOf = ({ liveBytes, roomBytes }: Window): number => liveBytes + roomBytes;
  const chosen: Window[] = [];
  let leftBytes = budgetBytes;
  for (const window of windows.toSorted((a, b) => b.gainBytes / costOf(b) - a.gainBytes / costOf(a))) {
    leftBytes -= costOf(window);
    if (leftBytes < 0 && chosen.length > 0) break;
    chosen.push(window);
  }
  return chosen;
}

export class EvacuationPlanner {
  private readonly neededBytes: number;
  /** A hole is useful only for the pieces of this length that fit in it. */
  private readonly grainBytes: number;

  /** `segments` are those that hold anything. */
  constructor(
    private readonly segments: readonly Segment[],
    private readonly slabs: SlabCensus,
    private readonly runs: Runs,
  ) {
    this.neededBytes = slabs.neededBytes + runs.sizeBytes;
    this.grainBytes = Math.max(runs.longestBeyond(this.neededBytes * RARE_SHARE), SLAB_BYTES);
  }

  /** Gives NO_EVACUATION if less than `minBytes` would become free for any use. */
  plan(minBytes: number): EvacuationPlan {
    const segments = this.divide(SEGMENT_BYTES);
    const surplusCount = segments.length - Math.ceil((this.neededBytes * (1 + SPARE_SHARE)) / SEGMENT_BYTES);
    const surplus = this.chooseSurplus(segments, surplusCount);
    if (sum(surplus, ({ segment }) => segment.frontier) >= minBytes) return this.clear(surplus);
    const hollow = segments.filter(isHollow);
    if (sum(hollow, ({ segment, liveBytes }) => segment.frontier - liveBytes) >= minBytes) return this.clear(hollow);

    const { recoverableBytes } = this.slabs;
    const windows = this.findCrumbledWindows();
    const roomBytes = sum(segments, (segment) => segment.roomBytes);
    const needsRoom = surplusCount > 0 || roomBytes < minBytes;
    const windowGainBytes = needsRoom ? sum(windows, (window) => window.gainBytes) : 0;
    if (Math.max(recoverableBytes, windowGainBytes) < minBytes) return NO_EVACUATION;
    const budgetBytes = recoverableBytes + Math.max(roomBytes, this.neededBytes * GROWTH_SHARE);
    return this.clear(chooseWindows(windows, budgetBytes));
  }

  /** Up to `count` of the emptiest segments, as long as the others surely have room for what they hold. */
  private chooseSurplus(segments: readonly Window[], count: number): Window[] {
    // The slabs that empty lie anywhere, so they are no room for long runs.
    const gainShare = this.grainBytes === SLAB_BYTES ? 1 : 0;
    const roomIn = ({ segment, slabs, roomBytes }: Window): number =>
      roomBytes +
      this.usefulPartOf(SEGMENT_BYTES - segment.frontier) +
      gainShare * slabs.reduce((total, slab) => total + this.slabs.recoverableBytesOf(slab), 0);
    const chosen: Window[] = [];
    let leftBytes = sum(segments, roomIn);
    for (const segment of segments.toSorted((a, b) => a.liveBytes - b.liveBytes)) {
      leftBytes -= roomIn(segment) + segment.liveBytes;
      if (leftBytes < 0 || chosen.length >= count) break;
      chosen.push(segment);
    }
    return chosen;
  }

  /** Among slabs alone, every hole is useful. */
  private findCrumbledWindows(): Window[] {
    if (this.runs.sizeBytes <= this.neededBytes * RARE_SHARE) return [];
    const windows = this.divide(Math.min(alignUp(GRAINS_PER_WINDOW * this.grainBytes, SLAB_BYTES), MAX_WINDOW_BYTES));
    return windows.filter(({ liveBytes, gainBytes }) => liveBytes > 0 && gainBytes >= liveBytes * MIN_WINDOW_GAIN);
  }

  private clear(windows: readonly Window[]): EvacuationPlan {
    const leaving = new Set(windows.flatMap((window) => window.slabs));
    const slabs = [...leaving, ...this.slabs.spareBeside(leaving)].map(({ slab }) => slab);
    const runs: Ref[] = [];
    for (const window of windows) this.runs.forEachIn(window.segment.index, window, (run) => runs.push(run));
    return { slabs, runs, windows };
  }

  private usefulPartOf(holeBytes: number): number {
    return holeBytes - (holeBytes % this.grainBytes);
  }

  /** All the segments, as windows of this length. */
  private divide(windowBytes: number): Window[] {
    const bySegment = new Map(this.segments.map((segment) => [segment.index, this.windowsOf(segment, windowBytes)]));
    for (const slab of this.slabs.slabs) {
      const windows = bySegment.get(Math.floor(slab.slab / SLABS_PER_SEGMENT)) as Window[];
      const window = windows[Math.floor(((slab.slab % SLABS_PER_SEGMENT) * SLAB_BYTES) / windowBytes)];
      const freeBytes = this.slabs.recoverableBytesOf(slab);
      window.slabs.push(slab);
      window.liveBytes += SLAB_BYTES - freeBytes;
      window.gainBytes += freeBytes;
    }
    return [...bySegment.values()].flat();
  }

  /** With their runs and holes counted. */
  private windowsOf(segment: Segment, windowBytes: number): Window[] {
    const windows: Window[] = [];
    for (let start = 0; start < SEGMENT_BYTES; start += windowBytes) {
      const end = Math.min(start + windowBytes, SEGMENT_BYTES);
      const window: Window = { segment, start, end, slabs: [], liveBytes: 0, gainBytes: 0, roomBytes: 0 };
      this.runs.forEachIn(segment.index, window, (run) => {
        window.liveBytes += this.runs.capacityOf(run);
      });
      for (const [rank, hole] of segment.holesIn(window).entries()) {
        const usefulBytes = this.usefulPartOf(hole.end - hole.start);
        window.roomBytes += usefulBytes;
        // The holes of a window become one, so nothing is gained from the first.
        if (rank > 0) window.gainBytes += hole.end - hole.start - usefulBytes;
      }
      windows.push(window);
    }
    return windows;
  }
}
