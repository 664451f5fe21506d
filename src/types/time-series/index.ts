import { EventClass } from '../../core/keyspace/event-class.ts';
import { hasLargeHandle } from '../../core/keyspace/type-definition.ts';
import { RdbType } from '../../core/rdb/format.ts';
import type { TypeModule } from '../type-module.ts';
import { TIME_SERIES_MODULE, timeSeriesCommands } from './commands/declarations.ts';
import { LabelIndex } from './label-index.ts';
import { SERIES_TYPE_NAME, SeriesValue } from './series-value.ts';
import { digestSeries, followRename, loadSeries, saveSeries } from './time-series.lazy.ts';

export const timeSeriesType: TypeModule<SeriesValue> = {
  name: SERIES_TYPE_NAME,
  kind: SeriesValue,
  module: TIME_SERIES_MODULE,
  eventClass: EventClass.Module,
  digestNumber: 5,
  prefetchBytes: 192,
  stored: {
    reads: SERIES_TYPE_NAME,
    typeOf: () => RdbType.Module,
    isSavedInPieces: hasLargeHandle,
    save: saveSeries,
    load: loadSeries,
  },
  encodingName: () => 'raw',
  digest: digestSeries,
  renamed: followRename,

  attach(core) {
    core.keyspace.addIndex(LabelIndex);
    core.commands.add(timeSeriesCommands(core));
  },
};
