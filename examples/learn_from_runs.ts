// Context in, an outcome reported later, and the next run ranks differently. Set FLEETLORE_URL to a server.
import { Memory } from "fleetlore-client";

const memory = new Memory({ agentId: "support" });
const query = "the export is stuck";
await memory.remember({ text: "If an export is stuck, restart it" });
const fix = await memory.remember({ text: "A stuck export is fixed by clearing its lock file" });

const first = await memory.getContext({ query, run: "ticket-812" }); // first.prompt goes to your model
console.log("Before:", first.hits[0]?.text);
await memory.reportOutcome({ run: "ticket-812", outcome: "good", used: [fix.id] }); // later, anywhere

const next = await memory.getContext({ query, run: "ticket-813" });
console.log("After:", next.hits[0]?.text);
