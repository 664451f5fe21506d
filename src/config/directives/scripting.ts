import { INT64_MAX } from '../../numbers/int64.ts';
import { integer, size } from '../directive.ts';

export const scriptingDirectives = {
  'busy-reply-threshold': integer({
    default: 5000,
    min: 0,
    max: INT64_MAX,
    aliases: ['lua-time-limit'],
    summary: 'After a script has run for so many milliseconds, other clients get BUSY and can kill it. 0 means never.',
  }),
  'lua-memory-limit': size({
    default: 1024 ** 3,
    min: 16 * 1024 ** 2,
    max: 4 * 1024 ** 3,
    summary: 'How much memory a script may hold or return, and how much all functions may keep between calls.',
  }),
};
