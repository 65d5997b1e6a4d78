import { FleetloreError, invalid } from "./errors.js";
import type { Settings } from "./settings.js";

const MAX_REQUEST_BYTES = 4 * 2 ** 20;

/** One call as HTTP. Every attempt sends these same bytes, whose call id makes a write act once. */
export function request(settings: Settings, operation: string, args: object) {
  const headers = new Headers({
    "content-type": "application/json",
    "fleetlore-call-id": crypto.randomUUID(),
  });
  const { token, space, agentId, userId, run } = settings;
  if (token !== undefined) headers.set("authorization", `Bearer ${token}`);
  if (agentId !== undefined) headers.set("fleetlore-agent-id", encodeName("agentId", agentId));
  if (userId !== undefined) headers.set("fleetlore-user-id", encodeName("userId", userId));
  if (run !== undefined) headers.set("fleetlore-run", encodeName("run", run));
  if (space === "." || space === "..") {
    throw invalid('space: fetch reads "." and ".." as steps in a path, however they are encoded.');
  }
  checkJson(args, []);
  const body = new TextEncoder().encode(JSON.stringify(args));
  if (body.length > MAX_REQUEST_BYTES) {
    throw new FleetloreError("too_large", "The request is larger than 4 MiB. Send it in parts.");
  }
  return { url: `${settings.url}/v1/spaces/${encodeName("space", space)}/${operation}`, headers, body };
}

function encodeName(what: string, name: string | number): string {
  // Any other value would become a name that many callers share, such as "NaN" or "[object Object]".
  if (typeof name === "string" ? /\p{Surrogate}/u.test(name) : !Number.isSafeInteger(name)) {
    throw invalid(`${what}: give valid Unicode text or a whole number.`);
  }
  return encodeURIComponent(name);
}

/** Refuses what JSON would drop or turn into null, since a filter that is lost reads or erases too much. */
function checkJson(value: unknown, path: string[]): void {
  if (path.length > 16) throw invalid(`${path[0]}: it is nested too deeply, or holds itself.`);
  const kind = Object.prototype.toString.call(value).slice(8, -1);
  if (kind === "Object" || kind === "Array") {
    for (const [key, inner] of Object.entries(value as object)) {
      const isLeftOut = inner === undefined && kind === "Object" && !path.includes("where");
      if (!isLeftOut) checkJson(inner, [...path, key]);
    }
  } else if (kind === "Number" || kind === "Date") {
    if (!Number.isFinite(Number(value))) throw invalid(`${path.join(".")}: JSON cannot carry ${value}.`);
  } else if (!["String", "Boolean", "Null"].includes(kind)) {
    throw invalid(`${path.join(".") || "arguments"}: JSON cannot carry a value of the type ${kind}.`);
  }
}
