import { FleetloreError } from "./errors.js";
import type { Schemas } from "./generated/operations.js";
import { request } from "./request.js";
import type { Settings } from "./settings.js";

const DRY_RUN_SECONDS = 300; // one may read a whole space before it answers
const PASSING = [408, 502, 503, 504];

export interface CallOptions {
  /** Ends the call, which then throws the signal's reason. A write may or may not have happened. */
  signal?: AbortSignal | undefined;
}

/** Runs one operation, and tries again while the server is unavailable and time is left. */
export async function call(
  settings: Settings,
  operation: string,
  args: { wait_seconds?: unknown; dry_run?: unknown },
  { signal }: CallOptions = {},
): Promise<unknown> {
  const { url, ...message } = request(settings, operation, args);
  const seconds = settings.timeoutSeconds + Math.min(Math.max(Number(args?.wait_seconds) || 0, 0), 60);
  // The wall clock runs on while a process is suspended, as the server's memory of the call's id does.
  const retryUntil = Date.now() + seconds * 1000;
  const stop = new AbortController();
  const abort = () => stop.abort();
  signal?.throwIfAborted();
  signal?.addEventListener("abort", abort);
  const timer = setTimeout(abort, (seconds + (args?.dry_run ? DRY_RUN_SECONDS : 0)) * 1000);
  let failure = unavailable(settings.url, `no answer within ${seconds} s`);
  try {
    for (let pause = 10; !stop.signal.aborted && Date.now() <= retryUntil; pause = Math.min(pause * 2, 500)) {
      try {
        const response = await fetch(url, {
          ...message,
          method: "POST",
          redirect: "manual",
          signal: stop.signal,
        });
        return result(settings.url, response.status, await response.text());
      } catch (error) {
        if (error instanceof FleetloreError && error.code !== "unavailable") throw error;
        if (stop.signal.aborted) break;
        failure = error instanceof FleetloreError ? error : unavailable(settings.url, causeOf(error));
      }
      await new Promise((resolve) => setTimeout(resolve, pause * (0.5 + Math.random() / 2)));
    }
    signal?.throwIfAborted();
    throw failure;
  } finally {
    clearTimeout(timer);
    signal?.removeEventListener("abort", abort);
  }
}

function result(server: string, status: number, text: string): object {
  const document = parse(text);
  if (status === 200 && document) return document;
  if (String(document?.type).startsWith("urn:fleetlore:error:")) {
    const { code, detail, retryable, details } = document as Schemas["Problem"];
    throw new FleetloreError(code, detail, retryable, details);
  }
  if (PASSING.includes(status)) throw unavailable(server, `status ${status}`);
  throw new FleetloreError(
    "internal",
    `The answer from ${server} (status ${status}) is not a fleetlore server's. ` +
      "Check the URL, and any proxy on the way.",
  );
}

function parse(text: string): Record<string, unknown> | undefined {
  try {
    return text.trimStart().startsWith("{") ? JSON.parse(text) : undefined;
  } catch {
    return undefined;
  }
}

/** A code such as ECONNREFUSED. The error's message may quote what was sent or received. */
function causeOf(error: unknown): string {
  return (error as { cause?: { code?: string } }).cause?.code ?? "the connection failed";
}

function unavailable(server: string, cause: string): FleetloreError {
  return new FleetloreError("unavailable", `The server at ${server} is unavailable: ${cause}.`, true);
}
