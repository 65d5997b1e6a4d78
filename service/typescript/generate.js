// Writes src/generated from the OpenAPI document of the fleetlore that `python` imports.
import { execFileSync } from "node:child_process";
import { mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import openapiTS, { astToString } from "openapi-typescript";

const PRINT = "import json; from fleetlore.server.openapi import document; print(json.dumps(document()))";
const document = JSON.parse(execFileSync("python", ["-c", PRINT], { maxBuffer: 2 ** 26 }));
if (JSON.parse(readFileSync("package.json")).version !== document.info.version) {
  throw new Error(`Set the version in package.json to fleetlore's, ${document.info.version}.`);
}

function typeOf(body) {
  return `Schemas["${body.content["application/json"].schema.$ref.split("/").pop()}"]`;
}

function method({ post: { operationId, description, requestBody, responses } }) {
  const name = operationId.replace(/_(.)/g, (_, letter) => letter.toUpperCase());
  const args = `args: ${typeOf(requestBody)}${requestBody.required ? "" : " = {}"}`;
  return `
  /** ${description.replaceAll("*/", "*\\/").replaceAll("\n", "\n   * ")} */
  ${name}(${args}, options?: CallOptions): Promise<${typeOf(responses[200])}> {
    return this.invoke("${operationId}", args, options);
  }`;
}

const operations = `import type { CallOptions } from "../transport.js";
import type { components } from "./schema.js";

/** Every argument list and result by name, such as \`Schemas["Hit"]\`. */
export type Schemas = components["schemas"];

export abstract class Operations {
  protected abstract invoke<Result>(operation: string, args: object, options?: CallOptions): Promise<Result>;
${Object.values(document.paths).map(method).join("\n")}
}
`;
// An argument with a default stays optional.
const schema = astToString(await openapiTS({ ...document, paths: {} }, { defaultNonNullable: false }));

// The compiler leaves the output of a deleted source behind, and it would be packed.
rmSync("dist", { recursive: true, force: true });
mkdirSync("src/generated", { recursive: true });
writeFileSync("src/generated/schema.ts", schema);
writeFileSync("src/generated/operations.ts", operations);
