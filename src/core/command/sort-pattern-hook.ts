import type { Slice } from '../../bytes/slice.ts';
import type { Hook } from '../common/hook.ts';
import type { Call } from './call.ts';

/**
 * Hears of each GET pattern, and of each BY pattern that reads keys, before anything is read. These keys are not among
 * the command's arguments, so whoever limits the keys that a client may use refuses here, by throwing a CommandError.
 */
export type SortPatternHook = Hook<Call, 'BY' | 'GET', Slice>;
