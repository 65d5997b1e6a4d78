import { Operations } from "./generated/operations.js";
import { type Identity, load, type Options, type Settings } from "./settings.js";
import { type CallOptions, call } from "./transport.js";

/** A client for one space. Its methods are the operations. It holds no connection, and needs no closing. */
export class Memory extends Operations {
  readonly #settings: Settings;

  constructor(options: Options = {}) {
    super();
    this.#settings = load(options);
  }

  /** A client for another space, agent, user or run. What is left out stays as it is. */
  using(identity: Identity): Memory {
    const given = Object.entries(identity).filter(([, value]) => value !== undefined && value !== null);
    return new Memory({ ...this.#settings, ...Object.fromEntries(given) });
  }

  protected invoke<Result>(operation: string, args: object, options?: CallOptions): Promise<Result> {
    return call(this.#settings, operation, args, options) as Promise<Result>;
  }
}
