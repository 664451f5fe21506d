/** Why a key went that no DEL named. Each has a directive: `lazyfree-lazy-` and the cause. */
export const DELETION_CAUSES = ['expire', 'eviction', 'server-del'] as const;
export type DeletionCause = (typeof DELETION_CAUSES)[number];

/** How such a deletion is propagated. The two are the same here, but only UNLINK spares a Redis replica a stall. */
export type DeletionCommands = Record<DeletionCause, 'DEL' | 'UNLINK'>;
