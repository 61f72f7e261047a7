// The groups into which a run's statuses fall.

export const UNFINISHED = ["pending", "running", "needs_input", "waiting"];
export const FAILED = ["failed", "exhausted"];
/** A debounced run is suppressed too, though nothing went wrong with it. */
export const PROBLEMS = [...FAILED, "suppressed"];
