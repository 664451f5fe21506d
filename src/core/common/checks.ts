/** Whether to make the assertions that are too dear for a server in service, such as that no view is stale. */
export const IS_CHECKING = process.env.REDTHREAD_CHECKS === '1';
