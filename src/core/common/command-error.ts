/** Why a cluster node does not run a command. */
export const ROUTING_KINDS: readonly ErrorKind[] = [
  'redirected',
  'cross-slot',
  'slot-moving',
  'slot-unserved',
  'cluster-down',
  'cluster-read-only',
];

/** What code tells errors apart by. Their text is for clients. */
export type ErrorKind =
  | 'other'
  | 'syntax'
  | 'out-of-memory'
  | 'no-database'
  | 'bad-payload'
  | 'damaged-value'
  | 'redirected'
  | 'cross-slot'
  | 'slot-moving'
  | 'slot-unserved'
  | 'cluster-down'
  | 'cluster-read-only';

/**
 * Ends a command with an error reply. The message starts with the error's code. A handler throws it before it has
 * changed anything or begun its reply. It is no Error, because a stack trace would cost more than the command.
 */
export class CommandError {
  constructor(
    readonly message: string,
    readonly kind: ErrorKind = 'other',
  ) {}
}

export const WRONG_TYPE = new CommandError('WRONGTYPE Operation against a key holding the wrong kind of value');
