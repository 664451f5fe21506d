// V8's .cpuprofile files: a tree of call frames, and a list of samples that each name one of them.
import { existsSync, readFileSync } from 'node:fs';
import { SourceMap } from 'node:module';
import { fileURLToPath } from 'node:url';

const IDLE = '(idle)';
/** 0x hides frames whose names are in parentheses, and only idle time deserves that. */
const SHOWN_AS = { '(garbage collector)': 'garbage collector', '(program)': 'native code and socket reads' };

/** Only the samples between two times of the monotonic clock, and only the frames that they reach. */
export function cut(profile, fromMicroseconds, toMicroseconds) {
  const kept = { samples: [], timeDeltas: [] };
  let [time, previous] = [profile.startTime, fromMicroseconds];
  for (const [index, id] of profile.samples.entries()) {
    time += profile.timeDeltas[index];
    if (time < fromMicroseconds || time > toMicroseconds) continue;
    kept.samples.push(id);
    kept.timeDeltas.push(time - previous);
    previous = time;
  }
  const byId = new Map(profile.nodes.map((node) => [node.id, { ...node, positionTicks: undefined, hitCount: 0 }]));
  for (const id of kept.samples) byId.get(id).hitCount++;
  const prune = (node) => {
    const branches = (node.children ?? []).map((id) => prune(byId.get(id))).filter((branch) => branch.length > 0);
    if (branches.length === 0 && node.hitCount === 0) return [];
    return [{ ...node, children: branches.map(([{ id }]) => id) }, ...branches.flat()];
  };
  return { nodes: prune(byId.get(profile.nodes[0].id)), startTime: fromMicroseconds, endTime: toMicroseconds, ...kept };
}

const sourceMaps = new Map();

function sourceMapOf(url) {
  if (!sourceMaps.has(url)) {
    const path = url.startsWith('file:') && `${fileURLToPath(url)}.map`;
    sourceMaps.set(url, path && existsSync(path) ? new SourceMap(JSON.parse(readFileSync(path, 'utf8'))) : undefined);
  }
  return sourceMaps.get(url);
}

function locateInSource(frame) {
  const entry = sourceMapOf(frame.url)?.findEntry(frame.lineNumber, frame.columnNumber);
  if (!entry?.originalSource) return frame;
  const url = entry.originalSource.replace(/^\.\.\//, '');
  return { ...frame, url, lineNumber: entry.originalLine, columnNumber: entry.originalColumn };
}

const mapFrames = (profile, change) => ({
  ...profile,
  nodes: profile.nodes.map((node) => ({ ...node, callFrame: change(node.callFrame) })),
});

/** With places in src/ for those in the bundles. */
export const inSource = (profile) => mapFrames(profile, locateInSource);

/** With names and line numbers as people read them; V8 counts lines from 0. */
export const forReading = (profile) =>
  mapFrames(profile, (frame) => ({
    ...frame,
    functionName: SHOWN_AS[frame.functionName] ?? (frame.functionName || 'anonymous'),
    lineNumber: frame.lineNumber + 1,
  }));

const labelOf = ({ functionName, url, lineNumber }) => functionName + (url && ` ${url}:${lineNumber}`);

/** 0x takes a frame outside a .js file for one of V8's own, and hides it, unless its label ends in a full stop. */
export const forZeroX = (profile) =>
  mapFrames(profile, (frame) => ({ functionName: `${labelOf(frame)}.`, url: '', lineNumber: 0 }));

/** The share of the samples that are not idle, and the functions with the largest shares of those. */
export function summarize({ nodes, samples }, functionCount) {
  const hits = new Map();
  for (const { callFrame, hitCount } of nodes.filter(({ callFrame }) => callFrame.functionName !== IDLE)) {
    const name = labelOf(callFrame);
    if (hitCount > 0) hits.set(name, (hits.get(name) ?? 0) + hitCount);
  }
  const busyCount = [...hits.values()].reduce((sum, count) => sum + count, 0);
  const hottest = [...hits].toSorted(([, a], [, b]) => b - a).slice(0, functionCount);
  return {
    busyShare: busyCount / samples.length,
    hottest: hottest.map(([name, count]) => ({ name, share: count / busyCount })),
  };
}
