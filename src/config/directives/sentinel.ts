import { boolean, repeated } from '../directive.ts';

export const sentinelDirectives = {
  'sentinel-mode': {
    ...boolean({ default: false, summary: 'Runs a Sentinel instead of a data server. `--sentinel` turns it on.' }),
    fileOnly: true,
  },
  sentinel: repeated({
    syntax: 'statement argument …',
    sensitive: true,
    summary: 'What a Sentinel watches, and what it remembers. Sentinel rewrites these lines.',
  }),
};
