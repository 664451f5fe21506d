// One run of the generator for a person: progress while it lasts, and then the figures.
import { accessSync, constants, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { describeMachine } from '../lib/machine.js';
import { withGenerator } from './generator.js';
import { describeServer, withClient } from './target.js';

const CLEAR_LINE = '\r\x1b[K';
const whole = (number) => Math.round(number).toLocaleString('en');
const describeTimes = (times) =>
  Object.entries(times)
    .map(([name, timeMs]) => `${name.replace('p999', 'p99.9')} ${timeMs.toFixed(3)}`)
    .join('  ');

function progressOf(title) {
  let [seconds, previous] = [0, 0];
  return (count) => {
    const line = `${title}, ${++seconds} s: ${whole(count)} replies, ${whole(count - previous)} in the last second`;
    process.stderr.write(process.stderr.isTTY ? CLEAR_LINE + line : `${line}\n`);
    previous = count;
  };
}

function describeLimit({ lateMs, busyShare }) {
  const sign = lateMs
    ? `it sent late, by these ms: ${describeTimes(lateMs)}`
    : `it was ${whole(busyShare * 100)}% busy`;
  const remedy = lateMs ? 'a larger --depth' : '--replay';
  return `The generator was itself a limit: ${sign}.\nGive it more --threads and CPUs of its own, or ${remedy}.`;
}

export function describeLoad({ rate, requests, seconds, latencyMs, errors, firstError, unanswered, generator }) {
  const lines = [
    `${whole(rate)} requests a second: ${whole(requests)} in ${seconds.toFixed(2)} s`,
    `Latency in ms: ${describeTimes(latencyMs)}`,
    errors > 0 && `${whole(errors)} error replies, such as: ${JSON.stringify(firstError)}`,
    unanswered > 0 && `${whole(unanswered)} requests got no reply, and count with the time that they had waited`,
    generator.isLimit && describeLimit(generator),
  ];
  return lines.filter(Boolean).join('\n');
}

/** Fills the server if the mix says how, runs the plan and prints the result. `beforeRun` comes between the first two. */
export async function runAndPrint(plan, { threads, json }, beforeRun = () => {}) {
  const { target, ...settings } = plan;
  // A path that cannot be written should not cost a long run.
  if (json) accessSync(dirname(json), constants.W_OK);
  const result = await withGenerator(Number(threads), async (generator) => {
    if (plan.mix?.fill) await generator.fill(target, plan.mix, progressOf('Filling'));
    await beforeRun();
    return generator.run(plan, progressOf('Running'));
  });
  if (process.stderr.isTTY) process.stderr.write(CLEAR_LINE);
  console.log(describeLoad(result));
  if (!json) return result;
  const server = { address: target.label, ...(await withClient(target, describeServer)) };
  const { histogram, ...figures } = result;
  const load = { ...settings, threadCount: Number(threads) };
  const text = JSON.stringify({ ...figures, load, ...describeMachine(), server, histogram }, null, 2);
  writeFileSync(json, `${text.replace(/\[\s+([\d.]+),\s+(\d+)\s+\]/g, '[$1, $2]')}\n`);
  return result;
}
