/** `scripts/carried-programs.js` writes this module. It has the threads' programs only inside an application's bundle. */
export const carriedTexts: Readonly<Record<string, string>> | undefined;
