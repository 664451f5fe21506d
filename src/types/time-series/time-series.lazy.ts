export { seriesAlter, seriesCreate, seriesCreateRule, seriesDeleteRule } from './commands/creating.ts';
export { seriesGetMany, seriesQueryIndex, seriesRangeMany } from './commands/querying.ts';
export { seriesGet, seriesInfo, seriesRange } from './commands/reading.ts';
export { seriesAdd, seriesAddMany, seriesDelete, seriesIncrement } from './commands/writing.ts';
export { followRename } from './links.ts';
export { digestSeries, loadSeries, saveSeries } from './stored-form.ts';
