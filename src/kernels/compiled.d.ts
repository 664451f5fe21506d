/** `scripts/compile-kernels.js` writes `compiled.js` from `assembly/`. */

export const WEB_ASSEMBLY_BASE64: string;

/** The plain loops, translated to JavaScript. As text, they cost a start nothing. The script's value is their exports. */
export const PLAIN_SCRIPT: string;
