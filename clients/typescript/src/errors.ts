// The errors that the client throws. They have the names and the tree of those in `statelayer/errors.py`.

/** The base of every statelayer error. `code` is stable, for programs, and `detail` tells a person the remedy. */
export class StateLayerError extends Error {
  status = 500;
  code = "internal";
  readonly detail: string;
  /** Any further members of the server's reply. */
  readonly fields: Record<string, unknown>;

  constructor(detail: string, fields: Record<string, unknown> = {}, options?: { cause?: unknown }) {
    super(detail, options);
    this.name = new.target.name;
    this.detail = detail;
    this.fields = fields;
  }
}

/** The request itself is wrong, so sending it again unchanged will fail again. */
export class InvalidInput extends StateLayerError {
  override status = 422;
}

export class InvalidRequest extends InvalidInput {
  override code = "invalid_request";
}

export class InvalidPath extends InvalidInput {
  override code = "invalid_path";
}

export class InvalidPattern extends InvalidInput {
  override code = "invalid_pattern";
}

export class InvalidValue extends InvalidInput {
  override code = "invalid_value";
}

/** `fields.location` lists the keys and indexes that lead to the bad field. */
export class InvalidDefinition extends InvalidInput {
  override code = "invalid_definition";
}

export class InvalidProof extends InvalidInput {
  override code = "invalid_proof";
}

export class DuplicatePath extends InvalidInput {
  override code = "duplicate_path";
}

/** The idempotency key has already been used for a different request. */
export class IdempotencyMismatch extends InvalidInput {
  override code = "idempotency_mismatch";
}

export class UnknownCause extends InvalidInput {
  override code = "unknown_cause";
}

export class SchemaViolation extends InvalidInput {
  override code = "schema_violation";
}

export class UnresolvedReference extends InvalidInput {
  override code = "unresolved_reference";
}

/** The request is well formed, but the current state does not allow it. Nothing was written. */
export class Conflict extends StateLayerError {
  override status = 409;
}

export class VersionConflict extends Conflict {
  override code = "version_conflict";
  readonly path = this.fields.path as string;
  readonly expectedVersion = this.fields.expectedVersion as number;
  readonly actualVersion = this.fields.actualVersion as number;
}

export class GuardFailed extends Conflict {
  override code = "guard_failed";
}

export class PolicyViolation extends Conflict {
  override code = "policy_violation";
}

/** The run was handed out again, stopped or timed out, so its token can no longer commit. */
export class LeaseLost extends Conflict {
  override code = "lease_lost";
}

/** The cursor points into history that the database has lost, as in a restore from a backup. */
export class FeedRewound extends Conflict {
  override code = "feed_rewound";
}

export class InvalidState extends Conflict {
  override code = "invalid_state";
}

/** A resume names a question that is not the run's open one, so its answer was not taken. */
export class StaleQuestion extends InvalidState {
  override code = "stale_question";
  readonly outcome = this.fields.outcome as "answered" | "timed_out" | "withdrawn" | "unknown";
  readonly answeredBy = (this.fields.answeredBy ?? null) as string | null;
  readonly answeredAt = (this.fields.answeredAt ?? null) as string | null;
}

export class Unauthenticated extends StateLayerError {
  override status = 401;
  override code = "unauthenticated";
}

export class Forbidden extends StateLayerError {
  override status = 403;
  override code = "forbidden";
}

export class NotFound extends StateLayerError {
  override status = 404;
  override code = "not_found";
}

/** The answer depends on a namespace that has been archived. `restore` brings it back. */
export class Archived extends StateLayerError {
  override status = 410;
  override code = "archived";
  readonly namespace = (this.fields.namespace ?? null) as string | null;
  readonly file = (this.fields.file ?? null) as string | null;
}

export class TooLarge extends StateLayerError {
  override status = 413;
  override code = "too_large";
}

export class TooMany extends StateLayerError {
  override status = 429;
  override code = "too_many";
}

/** The database or the server is unreachable or overloaded. Nothing was written, so trying again is safe. */
export class Unavailable extends StateLayerError {
  override status = 503;
  override code = "unavailable";
}

/** The write may have been committed. Repeat it with `idempotencyKey`, if it has one, to find out. */
export class OutcomeUnknown extends StateLayerError {
  override status = 503;
  override code = "outcome_unknown";
  readonly idempotencyKey = this.fields.idempotencyKey as string | undefined;
}

/** The URL, the key or an option cannot be used. */
export class ConfigurationError extends StateLayerError {
  override code = "configuration";
}

/** A handler throws this to fail its run with `code`. The run is not retried. */
export class BusinessError extends StateLayerError {
  override status = 422;

  constructor(code: string, message = "") {
    super(message || code);
    this.code = code;
  }
}
