/** Measures what the balancer decides by. */
import { performance } from 'node:perf_hooks';
import { Gauge, Total } from '../connection/gauges.ts';
import type { Client } from '../core/clients/client.ts';
import type { Core } from '../core/core.ts';
import type { Flow, Load } from '../core/execution/balancer.ts';
import { Mover } from '../core/execution/mover.ts';
import { Figure, ThreadMeter } from '../io-workers/thread-meter.ts';
import { usableCpuCount } from '../system/cpu-count.ts';
import { readSystemFile } from '../system/proc.ts';

/** A read and the write that answers it take as long as copying, parsing and encoding so many bytes. */
const BYTES_PER_READ = 4000;
const MS_PER_TICK = 10;
const IDLE_FIELD = 4;

/** Counters that only grow, but for that of commands. */
interface Reading {
  readonly atMs: number;
  readonly busyMs: readonly number[];
  readonly commandCount: number;
  readonly coreCpuMs: number;
  readonly ownCpuMs: number;
  readonly idleCpuMs: number;
}

/** Of all the machine's CPUs. This and the next are NaN where the system does not say cheaply. */
function idleCpuMs(): number {
  return Number(readSystemFile('/proc/stat').split(/ +/, IDLE_FIELD + 1)[IDLE_FIELD]) * MS_PER_TICK;
}

function threadCpuMs(): number {
  return Number.parseInt(readSystemFile('/proc/thread-self/schedstat'), 10) / 1e6;
}

export class LoadMeter {
  private readonly cpuCount = usableCpuCount();
  private readonly workerMeters: ThreadMeter[];
  private previous: Reading | undefined = undefined;
  private trafficCount = 0;

  constructor(private readonly core: Pick<Core, 'clients' | 'executor' | 'loop' | 'threadMemory'>) {
    const { loop, threadMemory } = core;
    this.workerMeters = threadMemory.links.map(
      (link, index) => new ThreadMeter(link.meter, loop.endpoints[index + 1].gauges),
    );
  }

  /** The load since the last call. There is none for the first period after a silence, in which nothing is measured. */
  endPeriod(): Load<Client> | undefined {
    const { previous } = this;
    const now = this.hasHadTraffic() ? this.read() : undefined;
    this.previous = now;
    if (!now) return undefined;
    const flows = this.weighClients();
    if (!previous || now.commandCount < previous.commandCount) return undefined;
    const periodMs = now.atMs - previous.atMs;
    const unusedCpus = this.cpuCount - (now.ownCpuMs - previous.ownCpuMs) / periodMs;
    const idleCpus = (now.idleCpuMs - previous.idleCpuMs) / periodMs;
    const busyShares = now.busyMs.map((busyMs, thread) => Math.min((busyMs - previous.busyMs[thread]) / periodMs, 1));
    return {
      busyShares,
      coreRunningShare: (now.coreCpuMs - previous.coreCpuMs) / periodMs || busyShares[0],
      commandsPerSecond: ((now.commandCount - previous.commandCount) * 1000) / periodMs,
      freeCpus: Number.isNaN(idleCpus) ? unusedCpus : Math.min(idleCpus, unusedCpus),
      flows,
    };
  }

  private hasHadTraffic(): boolean {
    const before = this.trafficCount;
    this.trafficCount = this.core.loop.endpoints.reduce((count, { gauges }) => count + gauges.total(Total.Reads), 0);
    return this.trafficCount !== before;
  }

  private read(): Reading {
    const { user, system } = process.cpuUsage();
    return {
      atMs: performance.now(),
      busyMs: [
        performance.eventLoopUtilization().active,
        ...this.workerMeters.map((meter) => meter.get(Figure.BusyMs)),
      ],
      commandCount: this.core.executor.commandCount,
      coreCpuMs: threadCpuMs(),
      ownCpuMs: (user + system) / 1000,
      idleCpuMs: idleCpuMs(),
    };
  }

  /** A client with unread output is left out, since its move would wait for it to read. */
  private weighClients(): Flow<Client>[] {
    const flows: Flow<Client>[] = [];
    for (const client of this.core.clients.byId.values()) {
      const total =
        client.batchCount * BYTES_PER_READ + client.gauge(Gauge.InputBytes) + client.gauge(Gauge.OutputBytes);
      const cost = total - client.weighedCost;
      client.weighedCost = total;
      if (cost > 0 && Mover.canMove(client) && client.gauge(Gauge.BacklogBytes) === 0) {
        flows.push({ connection: client, thread: client.socket?.threadIndex ?? 0, cost });
      }
    }
    return flows;
  }
}
