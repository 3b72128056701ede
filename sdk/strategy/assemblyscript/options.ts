// The user's [search.options]. Read them when the strategy is created.

import * as abi from "./tunerd";

/**
 * Reads a number, or a boolean as 0 or 1, and rejects one that is not from low to high, or is not whole when T is an
 * integer.
 */
export function numberOption<T extends number>(name: string, fallback: T, low: T, high: T): T {
  const key = String.UTF8.encode(name);
  const value = abi.option_number(key, key.byteLength, f64(fallback));
  if (value < f64(low) || value > f64(high)) rejectOption(name, `must be from ${low} to ${high}, not ${value}`);
  if (isInteger<T>() && value != trunc(value)) rejectOption(name, `must be a whole number, not ${value}`);
  return value as T;
}

/** Reads a string, or any other value as JSON. */
export function textOption(name: string): string | null {
  const key = String.UTF8.encode(name);
  const length = abi.option_text(key, key.byteLength, null, 0);
  if (length < 0) return null;
  const text = new ArrayBuffer(length);
  abi.option_text(key, key.byteLength, text, length);
  return String.UTF8.decode(text);
}

/** Ends the search as bad input at this option. It does not return. */
export function rejectOption(name: string, cause: string): void {
  const key = String.UTF8.encode(name);
  const text = String.UTF8.encode(cause);
  abi.reject_option(key, key.byteLength, text, text.byteLength);
}
