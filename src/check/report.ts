import { type Finding, type Findings, showCount } from './findings.ts';

/** All that a run has to say. */
export interface Report {
  /** Lines about what was looked at. */
  readonly heading: readonly string[];
  /** The same, for JSON. */
  readonly facts: object;
  readonly findings: Findings;
  /** The last line, if nothing was found. */
  readonly success: string;
}

/** A server's text must not steer the terminal. */
export function printable(line: string): string {
  return line.replace(/\p{Cc}/gu, (control) => `\\x${control.charCodeAt(0).toString(16).padStart(2, '0')}`);
}

/** Neighbours that have one remedy share it. */
function section(title: string, list: readonly Finding[]): string[] {
  const lines = list.flatMap(({ problem, remedy }, at) => [
    `  - ${problem}`,
    ...(list[at + 1]?.remedy === remedy ? [] : [`    ${remedy}`]),
  ]);
  return lines.length === 0 ? [] : ['', title, ...lines];
}

function verdictOf({ findings: { obstacles, unchecked }, success }: Report): string {
  if (obstacles.length > 0) return `Found ${showCount(obstacles.length, 'obstacle')}.`;
  return unchecked.length > 0 ? 'Found no obstacle, but could not check everything.' : success;
}

export function asText(report: Report): string {
  const { obstacles, unchecked, notes } = report.findings;
  const sections = [section('Obstacles', obstacles), section('Not checked', unchecked), section('Notes', notes)];
  return `${[...report.heading, ...sections.flat(), '', verdictOf(report)].map(printable).join('\n')}\n`;
}

export function asJson({ facts, findings }: Report): string {
  const { obstacles, unchecked, notes, exitCode } = findings;
  return `${JSON.stringify({ ok: exitCode === 0, ...facts, obstacles, unchecked, notes }, undefined, 2)}\n`;
}
