import type { Config, Setting } from '../../config/config.ts';
import { ConfigError } from '../../config/directive.ts';
import type { SlotMetric } from '../../config/directives/cluster.ts';
import type { Core } from '../../core/core.ts';
import type { ClusterView } from '../member/view.ts';
import type { ServerHost } from '../server-host.ts';
import { SlotLoad } from './slot-load.ts';
import { SlotMemory } from './slot-memory.ts';

/** The figures of CLUSTER SLOT-STATS. Those that are switched off cost nothing. */
export class SlotStats {
  private readonly load: SlotLoad;
  private readonly memory: SlotMemory;
  private readonly metrics: Setting<readonly SlotMetric[]>;

  constructor(
    core: Core,
    private readonly host: ServerHost,
    view: ClusterView,
  ) {
    const { config, cron, info } = core;
    this.load = new SlotLoad(core);
    this.memory = new SlotMemory(core);
    this.metrics = config.setting('cluster-slot-stats-enabled');
    config.follow(['cluster-slot-stats-enabled'], () => this.load.count(this.has('cpu'), this.has('net')));
    cron.eachTick(() => {
      if (this.has('mem')) this.memory.tick();
    });
    host.changed.add(() => this.load.noteServed(view.myself.leader.slots));
    info.reset.add(() => this.load.reset());
  }

  /** How to get each figure that is on for a slot, by its name, in the order of the reply. */
  read(): Map<string, (slot: number) => number> {
    const { load, memory } = this;
    const { keysBySlot } = this.host;
    const figures = new Map([['key-count', (slot: number) => keysBySlot.countOf(slot)]]);
    const add = (name: string, bySlot: Float64Array) => figures.set(name, (slot) => bySlot[slot]);
    if (this.has('mem')) add('memory-bytes', memory.sizesBytes);
    if (this.has('cpu')) add('cpu-usec', load.microseconds);
    if (this.has('net')) add('network-bytes-in', load.inputBytes);
    if (this.has('net')) add('network-bytes-out', load.outputBytes);
    return figures;
  }

  private has(metric: SlotMetric): boolean {
    return this.metrics.value.includes(metric);
  }
}

/** As in Redis, in any mode. */
export function refuseLateMemoryStats(config: Config): void {
  const isOn = (): boolean => config.get('cluster-slot-stats-enabled').includes('mem');
  let wasOn = isOn();
  config.onChange(['cluster-slot-stats-enabled'], () => {
    if (isOn() && !wasOn) throw new ConfigError('memory tracking cannot be enabled at runtime');
    wasOn = isOn();
  });
}
