import { INT32_MAX, integer } from '../directive.ts';

export const listDirectives = {
  'list-compress-depth': integer({
    default: 0,
    min: 0,
    max: INT32_MAX,
    summary: 'Accepted so that existing files load, and without effect: lists are never compressed in memory.',
  }),
};
