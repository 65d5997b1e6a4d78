export { type ErrorCode, FleetloreError } from "./errors.js";
export type { Schemas } from "./generated/operations.js";
export { Memory } from "./memory.js";
export type { Identity, Options } from "./settings.js";
export type { CallOptions } from "./transport.js";
