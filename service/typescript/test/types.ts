// This file is compiled and never run. Each call that must not compile is marked.
import type { FleetloreError, Memory, Schemas } from "fleetlore-client";

export async function types(memory: Memory, error: FleetloreError) {
  await memory.remember({ text: "a", metadata: { customer: "acme", seats: 3, paid: true } });
  const found = await memory.recall({
    where: { customer: { in: ["acme", null] }, seats: { gte: 2 }, paid: true },
  });
  const hits: Schemas["Hit"][] = found.hits;
  const counts: number[] = hits.map((hit) => hit.count); // a field with a default is always there

  // @ts-expect-error: `text` is required
  await memory.remember({});
  // @ts-expect-error: so the arguments are too
  await memory.remember();
  // @ts-expect-error: no such argument
  await memory.recall({ qeury: "a" });
  // @ts-expect-error: no such kind
  await memory.recall({ kinds: ["rumour"] });
  // @ts-expect-error: metadata is flat
  await memory.remember({ text: "a", metadata: { customer: { name: "acme" } } });
  // @ts-expect-error: no such test
  await memory.recall({ where: { seats: { above: 2 } } });
  // @ts-expect-error: no such field
  found.records;
  // @ts-expect-error: no such code
  error.code === "notfound";
  return counts;
}
