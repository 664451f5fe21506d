export enum Complaint {
  Syntax = 'Syntax error',
  UnknownName = 'Unknown command or category name in ACL',
  FirstArgumentOfSubcommand = 'Allowing first-arg of a subcommand is not supported',
  KeysAfterAll = "Adding a pattern after the * pattern (or the 'allkeys' flag) is not valid and does not have any effect. Try 'resetkeys' to start with an empty list of patterns",
  ChannelsAfterAll = "Adding a pattern after the * pattern (or the 'allchannels' flag) is not valid and does not have any effect. Try 'resetchannels' to start with an empty list of channels",
  NoSuchPassword = 'The password you are trying to remove from the user does not exist',
  BadHash = 'The password hash must be exactly 64 characters and contain only lowercase hexadecimal characters',
  Databases = 'A user cannot be limited to some databases here. Limit its keys, or give it alldbs',
  Unmatched = 'Unmatched parenthesis in selector definition',
}

/** An ACL rule that cannot be applied. */
export class RuleError extends Error {
  /** The rule at fault. It may be a password, which only the client that sent it may see. */
  rule = '';

  constructor(readonly complaint: Complaint) {
    super(complaint);
  }
}

/** Names and patterns are saved without quotes, so each must be one word. */
export function isOneWord(text: string): boolean {
  return !/[ \t\n\v\f\r\0]/.test(text);
}

export function readWord(text: string): string {
  if (!isOneWord(text)) throw new RuleError(Complaint.Syntax);
  return text;
}
