// .ci/check-typescript runs this beside the installed tarball, with a real server in FLEETLORE_URL.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { createServer, type IncomingMessage, request, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { type TestContext, test } from "node:test";
import { inspect } from "node:util";
import { FleetloreError, Memory, type Options } from "fleetlore-client";

const { FLEETLORE_URL: SERVER, FLEETLORE_TOKEN: TOKEN, LIMITED_TOKEN } = process.env;

function fresh(options: Options = {}) {
  return new Memory({ space: randomUUID(), agentId: "scout", timeoutSeconds: 20, ...options });
}

type Handler = (incoming: IncomingMessage, outgoing: ServerResponse, attempt: number) => unknown;

async function standIn(t: TestContext, handler: Handler) {
  const seen = { url: "", attempts: 0 };
  const server = createServer((incoming, outgoing) => handler(incoming, outgoing, ++seen.attempts));
  await once(server.listen(0, "127.0.0.1"), "listening");
  t.after(() => server.close().closeAllConnections());
  seen.url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  return seen;
}

function forward(incoming: IncomingMessage): Promise<IncomingMessage> {
  const { method, headers, url } = incoming;
  return new Promise((resolve) => incoming.pipe(request(`${SERVER}${url}`, { method, headers }, resolve)));
}

/** A proxy that lets each call reach the server four times, and loses the first three answers. */
function lossy(t: TestContext) {
  return standIn(t, async (incoming, outgoing, attempt) => {
    const answer = await forward(incoming);
    if (attempt % 4 === 0) return answer.pipe(outgoing.writeHead(answer.statusCode ?? 500));
    answer.resume();
    if (attempt % 4 === 1) return outgoing.destroy();
    if (attempt % 4 === 2) return outgoing.writeHead(502).end("<h1>Bad gateway</h1>");
    return outgoing.writeHead(200, { "content-length": 99 }).write('{"id"', () => outgoing.destroy());
  });
}

function program(file: string) {
  const env = { ...process.env, FLEETLORE_SPACE: randomUUID(), FLEETLORE_TIMEOUT: "20" };
  return execFileSync(process.execPath, [file], { env, encoding: "utf8" });
}

test("in the example, an outcome changes the next run's ranking", () => {
  assert.match(program("learn_from_runs.js"), /^Before: .*restart it\nAfter: .*lock file\n$/);
});

test("the guide's code runs", () => {
  assert.match(program("guide.js"), /^Acme pays by cheque\n.*no such run\n$/s);
});

test("each of the server's operations is a method that reaches it", async () => {
  const document = (await (await fetch(`${SERVER}/openapi.json`)).json()) as {
    paths: object;
    components: { schemas: Record<string, { properties: object }> };
  };
  const memory = fresh() as unknown as Record<string, (args: object) => Promise<unknown>>;
  const names = Object.keys(document.paths).map((path) => path.replace(/.*\//, ""));
  assert.ok(names.includes("get_context"));
  for (const name of names) {
    const method = name.replace(/_(.)/g, (_, letter) => letter.toUpperCase());
    const { properties } =
      document.components.schemas[`${method[0].toUpperCase()}${method.slice(1)}Arguments`];
    const known = `(known: ${Object.keys(properties).join(", ")})`;
    await assert.rejects(memory[method]({ bogus: 1 }), (error: Error) => error.message.includes(known));
  }
});

test("metadata is stored and filtered by", async () => {
  const memory = fresh();
  const metadata = { customer: "acme", seats: 3, paid: true };
  await memory.remember({ text: "Pays by cheque", metadata, tags: undefined });
  await memory.remember({ text: "Pays by card", metadata: { customer: "globex", seats: 1 } });
  const { hits } = await memory.recall({ query: "pays", where: { seats: { gte: 2 } } });
  assert.deepEqual(
    hits.map((hit) => hit.metadata),
    [metadata],
  );
});

test("a write whose answers are lost acts once, and two like calls act twice", async (t) => {
  const proxy = await lossy(t);
  const space = randomUUID();
  const memory = fresh({ space, url: proxy.url });
  const entry = { text: "Crawl finished", merge: false };
  await memory.appendJournal(entry);
  await memory.appendJournal(entry);
  await memory.batch({ operations: [{ operation: "append_journal", arguments: entry }] });
  await memory.recall({ query: "crawl", run: "ticket" });
  assert.equal(proxy.attempts, 16);
  assert.equal((await fresh({ space }).listRecords()).records.length, 3);
  assert.equal((await fresh({ space }).impact()).runs, 1);
});

test("an idempotency key holds across calls", async () => {
  const memory = fresh();
  const write = (text: string) => memory.remember({ text, idempotency_key: "k" });
  assert.deepEqual([(await write("One")).replayed, (await write("One")).replayed], [false, true]);
  await assert.rejects(write("Another"), { code: "idempotency_conflict", retryable: false });
});

test("names of any characters arrive whole, and `using` keeps the rest", async () => {
  const name = `a/b ?#%2F\né🙂${randomUUID()}`;
  const base = fresh({ space: name, agentId: name });
  const memory = base.using({ run: name, userId: 0, agentId: undefined });
  const saved = await memory.remember({ text: "The office is in Oslo" });
  await memory.getContext({ query: "office" });
  const run = await base.getRun({ run: name });
  assert.deepEqual([run.agent_id, run.shown], [name, [saved.id]]);
  assert.ok(inspect(await base.listSpaces(), { maxArrayLength: null }).includes(inspect(name)));
  await base.setConsent({ user_id: "0", automatic_saving: "on" });
  assert.equal((await memory.recall()).automatic_saving, "on");
});

test("a refusal has its code and details, and is not tried again", async (t) => {
  const proxy = await standIn(t, async (incoming, outgoing) => {
    const answer = await forward(incoming);
    answer.pipe(outgoing.writeHead(answer.statusCode ?? 500));
  });
  const { url } = proxy;
  await assert.rejects(fresh({ url }).getRun({ run: "none" }), { name: "FleetloreError", code: "not_found" });
  await assert.rejects(fresh({ url, token: "wrong" }).stats(), { code: "unauthenticated" });
  assert.equal(proxy.attempts, 2);

  const limited = fresh({ token: LIMITED_TOKEN });
  const error = await Promise.all([limited.recall(), limited.recall(), limited.recall()]).catch((e) => e);
  assert.ok(error instanceof FleetloreError);
  assert.deepEqual([error.code, error.retryable], ["rate_limited", true]);
  assert.equal(typeof error.details.retry_after_seconds, "number");
});

test("a server that is down or silent is unavailable", async (t) => {
  for (const handler of [(incoming) => incoming.destroy(), () => {}] satisfies Handler[]) {
    const { url } = await standIn(t, handler);
    await assert.rejects(fresh({ url, timeoutSeconds: 0.2 }).stats(), {
      code: "unavailable",
      retryable: true,
    });
  }
});

test("a process that wakes after its time is up sends nothing more", async (t) => {
  t.mock.timers.enable({ apis: ["Date"] });
  const server = await standIn(t, (incoming) => {
    t.mock.timers.tick(120_000);
    incoming.destroy();
  });
  await assert.rejects(fresh({ url: server.url }).remember({ text: "Once" }), { code: "unavailable" });
  assert.equal(server.attempts, 1);
});

test("a long poll and a dry run may outlast the timeout", async (t) => {
  const { url } = await standIn(t, (_, outgoing) => setTimeout(() => outgoing.end('{"late": true}'), 300));
  const memory = fresh({ url, timeoutSeconds: 0.1 });
  assert.deepEqual(await memory.changes({ wait_seconds: 20 }), { late: true });
  assert.deepEqual(await memory.forget({ agent_id: "a", dry_run: true }), { late: true });
});

test("a signal ends a call with its reason", async (t) => {
  const stop = new AbortController();
  const reason = new Error("no longer wanted");
  const server = await standIn(t, () => stop.abort(reason));
  const memory = fresh({ url: server.url });
  await assert.rejects(memory.stats({}, { signal: stop.signal }), reason);
  await assert.rejects(memory.stats({}, { signal: stop.signal }), reason);
  assert.equal(server.attempts, 1);
});

test("another site's answer is no result, and its redirect is not followed", async (t) => {
  for (const [status, body] of [
    [200, "<html>"],
    [200, "null"],
    [404, '{"detail": "Not Found", "code": 404}'],
    [307, ""],
  ] as const) {
    const site = await standIn(t, (_, outgoing) => outgoing.writeHead(status, { location: "/in" }).end(body));
    await assert.rejects(fresh({ url: site.url }).stats(), { code: "internal", message: /not a fleetlore/ });
    assert.equal(site.attempts, 1);
  }
});

test("what JSON or a URL would change is refused, and not sent", async (t) => {
  const server = await standIn(t, (_, outgoing) => outgoing.end("{}"));
  const memory = fresh({ url: server.url });
  const loop: Record<string, unknown> = {};
  loop.self = loop;
  for (const [args, message] of [
    [{ where: { customer: undefined } }, /^where.customer:/],
    [{ where: { customer: { in: [undefined] } } }, /^where.customer.in.0:/],
    [{ where: new Map([["customer", "acme"]]) }, /^where:/],
    [{ where: loop }, /^where:/],
    [{ since: new Date("yesterday") }, /^since:/],
    [{ min_relevance: Number.NaN }, /^min_relevance:/],
    [{ user_id: 7n }, /^user_id:/],
    [{ user_id: () => "ann" }, /^user_id:/],
  ] as const) {
    await assert.rejects(memory.recall(args as object), { code: "invalid_argument", message });
  }
  for (const identity of [{ space: ".." }, { space: "." }, { run: "\ud800" }, { userId: Number.NaN }]) {
    await assert.rejects(memory.using(identity).recall(), { code: "invalid_argument" });
  }
  await assert.rejects(memory.remember({ text: "é".repeat(2 ** 21) }), { code: "too_large" });
  assert.equal(server.attempts, 0);
});

test("bad settings are refused, and no secret is shown", () => {
  for (const options of [
    { url: "redis://:hunter2@localhost" },
    { url: "http://ann:hunter2@localhost" },
    { url: "hunter2" },
    { token: "hunter2\nx" },
    { timeoutSeconds: 5000 },
  ]) {
    const isDiscreet = (error: unknown) =>
      error instanceof FleetloreError && !inspect(error).includes("hunter2");
    assert.throws(() => new Memory(options), isDiscreet);
  }
  assert.ok(TOKEN && !inspect(new Memory(), { showHidden: true, depth: null }).includes(TOKEN));
});
