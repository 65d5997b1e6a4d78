import { FleetloreError, invalid } from "./errors.js";

// The server keeps a call's id for a minute, so every retry must start well within it.
const MAX_TIMEOUT_SECONDS = 30;

/** Who calls, and in which space. */
export interface Identity {
  /** Default: `FLEETLORE_SPACE`, or else "default". */
  space?: string | undefined;
  /** The calling agent. Default: `FLEETLORE_AGENT_ID`. */
  agentId?: string | number | undefined;
  /** The person whose logbook calls reach. Default: `FLEETLORE_USER_ID`. */
  userId?: string | number | undefined;
  /** The run that reads belong to, unless they name one. Default: `FLEETLORE_RUN`. */
  run?: string | number | undefined;
}

export interface Options extends Identity {
  /** The address of a fleetlore server. Default: `FLEETLORE_URL`. */
  url?: string | undefined;
  /** Default: `FLEETLORE_TOKEN`. */
  token?: string | undefined;
  /** How long a call may take with its retries, at most 30. Default: `FLEETLORE_TIMEOUT`, or else 5. */
  timeoutSeconds?: number | undefined;
}

export type Settings = ReturnType<typeof load>;

/** Options that are given win over the environment. */
export function load(options: Options) {
  const timeoutSeconds = options.timeoutSeconds ?? Number(variable("TIMEOUT") ?? 5);
  if (!(typeof timeoutSeconds === "number" && timeoutSeconds > 0 && timeoutSeconds <= MAX_TIMEOUT_SECONDS)) {
    throw invalid(`timeoutSeconds: give a number above 0 and at most ${MAX_TIMEOUT_SECONDS}.`);
  }
  const token = (options.token ?? variable("TOKEN"))?.trim();
  if (token !== undefined && !/^[!-~]+$/.test(token)) {
    throw new FleetloreError(
      "unauthenticated",
      "token: this is no token. Copy it again from `fleetlore token create`.",
    );
  }
  return {
    url: serverUrl(options.url ?? variable("URL") ?? ""),
    token,
    timeoutSeconds,
    space: options.space ?? variable("SPACE") ?? "default",
    agentId: options.agentId ?? variable("AGENT_ID"),
    userId: options.userId ?? variable("USER_ID"),
    run: options.run ?? variable("RUN"),
  };
}

function variable(name: string): string | undefined {
  const { process } = globalThis as { process?: { env: Record<string, string | undefined> } };
  return process?.env[`FLEETLORE_${name}`] || undefined;
}

function serverUrl(text: string): string {
  // The parser's own error would quote the URL, and any password in it.
  const url = URL.canParse(text) ? new URL(text) : undefined;
  if (!url || !/^https?:$/.test(url.protocol) || url.username || url.password || url.search || url.hash) {
    throw invalid(
      "url: give a fleetlore server as http(s)://host[:port][/path], here or as FLEETLORE_URL. " +
        "A token goes in `token`.",
    );
  }
  return url.origin + url.pathname.replace(/\/+$/, "");
}
