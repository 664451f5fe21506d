/**
 * Ends a command with an error reply. The message starts with the error's code. A handler throws it before it has
 * changed anything or begun its reply. It is no Error, because a stack trace would cost more than the command.
 */
export class CommandError {
  constructor(readonly message: string) {}
}

export const WRONG_TYPE = new CommandError('WRONGTYPE Operation against a key holding the wrong kind of value');
