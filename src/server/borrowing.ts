import { performance } from 'node:perf_hooks';
import type { Core } from '../core/core.ts';
import { toNewSocket } from '../io-workers/accepted.ts';
import type { PipeInvitation } from '../io-workers/handle-pipe.ts';
import { ListenerBorrower } from '../io-workers/listener-loan.ts';
import type { SocketTally } from '../io-workers/socket-tally.ts';

const CORE = 0;
const PERIOD_MS = 100;
const LEAST_CLOSINGS = 50;
/** With more work than this for each connection, turns are too long to accept in, and a handover is small change. */
const MOST_BUSY_MS_EACH = 0.4;
const IDLE_BUSY_MS = 2;

/** Has the core accept its own connections while they are many and short. */
export function borrowListeners(core: Core, invitation: PipeInvitation, tally: SocketTally): ListenerBorrower {
  const { clients, config, cron, loop } = core;
  const borrower = new ListenerBorrower(invitation, config, (handle, isTuned) => {
    const socket = toNewSocket(handle, 'tcp');
    if (tally.isFull) {
      tally.refuse(socket);
    } else {
      tally.add(CORE, 1);
      loop.host.adopt(socket, isTuned);
    }
  });
  let closingCount = 0;
  let earlierBusyMs = 0;
  clients.closed.add(() => closingCount++);
  cron.every(PERIOD_MS, () => {
    const busyMs = performance.eventLoopUtilization().active - earlierBusyMs;
    if (closingCount >= LEAST_CLOSINGS && busyMs <= closingCount * MOST_BUSY_MS_EACH) borrower.borrow();
    else if (busyMs > IDLE_BUSY_MS) borrower.giveBack();
    earlierBusyMs += busyMs;
    closingCount = 0;
  });
  return borrower;
}
