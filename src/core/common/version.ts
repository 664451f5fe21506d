import manifest from '../../../package.json' with { type: 'json' };

export const REDTHREAD_VERSION = manifest.version;
/** The version that clients are told. Libraries choose their features by it. */
export const REDIS_VERSION = '8.8.0';
