/** Why the check cannot go on. The message is shown to the user as it is. */
export class CheckFailure extends Error {}
