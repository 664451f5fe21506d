import type { DirectiveName } from './index.ts';

const NAMES: Record<string, string> = {
  bg_index_sleep_gap: 'search-bg-index-sleep-gap',
  conn_per_shard: 'search-conn-per-shard',
  cursor_max_idle: 'search-cursor-max-idle',
  cursor_reply_threshold: 'search-cursor-reply-threshold',
  default_dialect: 'search-default-dialect',
  fork_gc_clean_threshold: 'search-fork-gc-clean-threshold',
  fork_gc_retry_interval: 'search-fork-gc-retry-interval',
  fork_gc_run_interval: 'search-fork-gc-run-interval',
  forkgc_sleep_before_exit: 'search-fork-gc-sleep-before-exit',
  gcscansize: 'search-gc-scan-size',
  index_cursor_limit: 'search-index-cursor-limit',
  maxaggregateresults: 'search-max-aggregate-results',
  maxdoctablesize: 'search-max-doctablesize',
  maxexpansions: 'search-max-prefix-expansions',
  maxprefixexpansions: 'search-max-prefix-expansions',
  maxsearchresults: 'search-max-search-results',
  min_operation_workers: 'search-min-operation-workers',
  min_phonetic_term_len: 'search-min-phonetic-term-len',
  minprefix: 'search-min-prefix',
  minstemlen: 'search-min-stem-len',
  multi_text_slop: 'search-multi-text-slop',
  on_timeout: 'search-on-timeout',
  search_threads: 'search-threads',
  tiered_hnsw_buffer_limit: 'search-tiered-hnsw-buffer-limit',
  timeout: 'search-timeout',
  topology_validation_timeout: 'search-topology-validation-timeout',
  union_iterator_heap: 'search-union-iterator-heap',
  vss_max_resize: 'search-vss-max-resize',
  workers: 'search-workers',
  workers_priority_bias_threshold: 'search-workers-priority-bias-threshold',
};

/** The directives by their older names, which FT.CONFIG and the arguments of a `loadmodule` line use. */
export const SEARCH_OPTIONS = NAMES as Readonly<Record<string, DirectiveName>>;
