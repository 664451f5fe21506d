/** Which replica should take a master's place. */
import type { DataServer } from './data-server.ts';
import type { Group } from './group.ts';

/** A replica must have shown life within so many ping periods. */
const RECENT_PINGS = 5;
/** While the master works, reports are rare, and one may be so many periods old. */
const RECENT_REPORTS = 3;
/** A replica that lost its master more than so many times `down-after-milliseconds` before we did is too far behind. */
const TOLERATED_OUTAGES = 10;

function isEligible(replica: DataServer): boolean {
  const { master, context, downAfterMs } = replica.group;
  const { clock, timings } = context;
  const recentMs = timings['ping-period'].value * RECENT_PINGS;
  const maxReportAgeMs = master.isDown ? recentMs : timings['info-period'].value * RECENT_REPORTS;
  // A master that was lost during TILT is judged to be down only long afterwards.
  const masterDownMs = master.isDown
    ? Math.max(clock.since(master.wentDownMs), master.contact.silenceMs - downAfterMs)
    : 0;
  return (
    replica.isConnected &&
    !replica.isDown &&
    replica.report.priority !== 0 &&
    clock.since(replica.contact.lastSignOfLifeMs) <= recentMs &&
    clock.since(replica.reportedMs) <= maxReportAgeMs &&
    replica.report.linkDownMs <= masterDownMs + downAfterMs * TOLERATED_OUTAGES
  );
}

/** The lowest priority number, then the most data, then the first run id. */
function byMerit({ report: one }: DataServer, { report: other }: DataServer): number {
  return one.priority - other.priority || other.offset - one.offset || (one.runId < other.runId ? -1 : 1);
}

export function chooseSuccessor({ replicas }: Group): DataServer | undefined {
  return replicas.filter(isEligible).sort(byMerit)[0];
}
