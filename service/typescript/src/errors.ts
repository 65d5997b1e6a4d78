import type { Schemas } from "./generated/operations.js";

export type ErrorCode = Schemas["Problem"]["code"];

/** A refusal or a failure. `message` says what to do; `details` holds data to do it with. */
export class FleetloreError extends Error {
  override readonly name = "FleetloreError";

  constructor(
    /** Stable, and the same over every interface. */
    readonly code: ErrorCode,
    message: string,
    /** Whether the same call may succeed later. */
    readonly retryable = false,
    readonly details: Record<string, unknown> = {},
  ) {
    super(message);
  }
}

export function invalid(message: string): FleetloreError {
  return new FleetloreError("invalid_argument", message);
}
