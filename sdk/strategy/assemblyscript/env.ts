// What the standard library would import from JavaScript. asconfig.json names these under "use".

import { fail } from "./search";
import * as abi from "./tunerd";

/** Ends the search with the message of a throw or a failed assertion. */
export function abort(message: string | null = null, file: string | null = null, line: u32 = 0, column: u32 = 0): void {
  const place = file ? ` at ${file}:${line}:${column}` : "";
  fail(`aborted${place}: ${message ? message : "no message"}`);
}

/** Makes Math.random follow the search's seed. */
export function seed(): f64 {
  return f64(abi.random());
}
