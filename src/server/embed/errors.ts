import type { ErrorCode } from './api.d.ts';

export type CodedError = Error & { readonly code?: string };

/** An error that a program can tell from others. */
export function codedError(code: ErrorCode, message: string): CodedError {
  return Object.assign(new Error(message), { code });
}
