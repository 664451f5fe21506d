/**
 * Verifies a copy key by key, while clients may be writing. A key that differs is only a suspect at first, and is looked
 * at again after the copy has had time to catch up. It then matches, differs in the same way each time, or keeps
 * changing, and the last is reported as not checked.
 */
import { setTimeout as sleep } from 'node:timers/promises';
import { CheckFailure } from '../failure.ts';
import { type Area, type Findings, showCount, showKey } from '../findings.ts';
import { Model } from '../model.ts';
import { Progress } from '../progress.ts';
import type { RemoteServer } from '../remote/remote-server.ts';
import { describeIndexes } from './indexes.ts';
import { type Difference, Pair } from './pair.ts';
import { compareKey } from './values.ts';

const FURTHER_LOOKS = 4;
const PAUSE_MS = 100;
const MAX_PAUSES = 50;
/** A database with more is no copy, and the rest are counted with no second look. */
const MAX_SUSPECTS = 100_000;
const BATCH_KEYS = 500;
const MAX_LISTED_KEYS = 20;
const RECOPY = 'If the copy is a replica, see that its link is up and that nothing else writes to it. Then copy again.';

export interface ComparisonSummary {
  keyCount: number;
  differentCount: number;
  changingCount: number;
}

interface Suspect {
  difference: Difference;
  hasChanged: boolean;
}

/** Pauses and, if one server replicates the other, goes on waiting a while for the writes that are under way. */
async function catchUp(servers: readonly RemoteServer[]): Promise<void> {
  const readStates = () => Promise.all(servers.map((server) => server.info('replication')));
  const offsetOf = (state: Map<string, string>) => Number(state.get('master_repl_offset'));
  const states = await readStates();
  const isLinked =
    states[0].get('master_replid') === states[1].get('master_replid') &&
    states.some((state) => state.get('master_link_status') === 'up');
  const goal = Math.max(...states.map(offsetOf));
  for (let pause = 0; pause < MAX_PAUSES; pause++) {
    await sleep(PAUSE_MS);
    if (!isLinked || (await readStates()).every((state) => offsetOf(state) >= goal)) return;
  }
}

class Comparer {
  readonly summary: ComparisonSummary = { keyCount: 0, differentCount: 0, changingCount: 0 };
  private readonly pair: Pair;
  private readonly model = new Model();
  private readonly progress: Progress;
  private readonly suspects = new Map<string, Suspect>();

  constructor(
    private readonly original: RemoteServer,
    private readonly copy: RemoteServer,
    private readonly findings: Findings,
  ) {
    this.pair = new Pair(original.connection, copy.connection);
    this.progress = new Progress('Comparing', original.keyCount);
  }

  async compareKeys(): Promise<void> {
    const { original, copy, pair } = this;
    pair.hasExpiryTimes = original.version >= 7 && copy.version >= 7;
    pair.hasFieldExpiries = await Promise.all([original, copy].map((server) => server.hasCommand('HPEXPIRETIME')));
    for (const db of new Set([...original.keyCounts.keys(), ...copy.keyCounts.keys()])) {
      await Promise.all([original.select(db), copy.select(db)]);
      await this.walk();
      for (let look = 0; look < FURTHER_LOOKS && this.suspects.size > 0; look++) await this.lookAgain();
      this.report(db);
    }
    this.progress.end();
  }

  private async walk(): Promise<void> {
    for await (const keys of this.original.scan()) {
      await this.look(keys);
      this.summary.keyCount += keys.length;
      this.progress.advance(keys.length);
    }
    for await (const keys of this.copy.scan()) {
      const counts = await Promise.all(keys.map((key) => this.pair.fromOriginal<number>('EXISTS', key)));
      await this.look(keys.filter((_, at) => counts[at] === 0));
      this.progress.advance(0);
    }
  }

  private async lookAgain(): Promise<void> {
    await catchUp([this.original, this.copy]);
    const keys = [...this.suspects.keys()];
    for (let at = 0; at < keys.length; at += BATCH_KEYS) await this.look(keys.slice(at, at + BATCH_KEYS));
  }

  private async look(keys: readonly string[]): Promise<void> {
    const { suspects } = this;
    const differences = await Promise.all(keys.map((key) => compareKey(this.pair, key, this.model)));
    for (const [at, key] of keys.entries()) {
      const difference = differences[at];
      const earlier = suspects.get(key);
      if (!difference) suspects.delete(key);
      else if (earlier) earlier.hasChanged ||= earlier.difference.fingerprint !== difference.fingerprint;
      else if (suspects.size < MAX_SUSPECTS) suspects.set(key, { difference, hasChanged: false });
      else this.summary.differentCount++;
    }
  }

  private report(db: number): void {
    const { findings, summary } = this;
    for (const [key, { difference, hasChanged }] of this.suspects) {
      const subject = showKey(key);
      const place = `${subject} in database ${db}`;
      if (hasChanged) {
        summary.changingCount++;
        if (summary.changingCount > MAX_LISTED_KEYS) continue;
        const problem = `${place} kept changing, and never matched.`;
        findings.unchecked.push({ area: 'copy', subject, problem, remedy: 'Compare again while writes are stopped.' });
      } else {
        summary.differentCount++;
        if (findings.obstacles.length >= MAX_LISTED_KEYS) continue;
        findings.obstacles.push({ area: 'copy', subject, problem: `${place}: ${difference.what}.`, remedy: RECOPY });
      }
    }
    this.suspects.clear();
  }
}

/** For what is no key, and has a name. */
function compareNamed(
  findings: Findings,
  area: Area,
  kind: string,
  sides: Promise<Map<string, string>>[],
): Promise<void> {
  return findings.attempt(area, async () => {
    const [originals, copies] = await Promise.all(sides);
    for (const name of new Set([...originals.keys(), ...copies.keys()])) {
      if (originals.get(name) === copies.get(name)) continue;
      const problem = `The ${kind} ${name} differs, or only one server has it.`;
      findings.obstacles.push({ area, subject: name, problem, remedy: RECOPY });
    }
  });
}

export async function compare(
  original: RemoteServer,
  copy: RemoteServer,
  findings: Findings,
): Promise<ComparisonSummary> {
  const runId = original.facts.get('run_id');
  if (runId && runId === copy.facts.get('run_id')) {
    throw new CheckFailure(`${original.label} and ${copy.label} are the same server.`);
  }
  const comparer = new Comparer(original, copy, findings);
  await findings.attempt('copy', () => comparer.compareKeys());
  const { differentCount } = comparer.summary;
  const unlistedCount = differentCount - findings.obstacles.length;
  if (unlistedCount > 0) {
    const problem = `There are differences in ${showCount(unlistedCount, 'other key')} too.`;
    findings.obstacles.push({ area: 'copy', subject: 'other keys', problem, remedy: RECOPY });
  }
  await compareNamed(findings, 'functions', 'library of functions', [original.libraries(), copy.libraries()]);
  await compareNamed(findings, 'modules', 'search index', [original, copy].map(describeIndexes));
  return comparer.summary;
}
