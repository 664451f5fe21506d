// A result with `least` or `most` has a target for its `ratio`.

export const hasTarget = ({ least, most }) => least !== undefined || most !== undefined;

export const meetsTarget = ({ ratio, least = -Infinity, most = Infinity }) => ratio >= least && ratio <= most;

export const describeTarget = ({ least, most }) => (least === undefined ? `at most ${most}×` : `at least ${least}×`);

/** The ratio, with its target if it has one. */
export function describeRatio(result) {
  const figure = `${result.ratio.toFixed(2)}× ${result.peer}`;
  if (!hasTarget(result)) return figure;
  return `${figure} (${describeTarget(result)}: ${meetsTarget(result) ? 'met' : 'MISSED'})`;
}

export function summarizeTargets(results) {
  const width = Math.max(...results.map(({ title }) => title.length));
  return [
    `${results.filter(meetsTarget).length} of ${results.length} targets met`,
    ...results.map((result) => `    ${result.title.padEnd(width)}  ${describeRatio(result)}`),
  ].join('\n');
}
