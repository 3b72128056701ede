// Follows a run that is going on. The server holds each request until it has news.

/** @import { Update } from "./types.js" */

/**
 * Returns what to tell the reader once there will be no more updates.
 * @param {number} version
 * @param {(update: Update) => void} apply
 */
export async function follow(version, apply) {
  for (let after = version; ; ) {
    /** @type {Update | undefined} */
    const update = await fetch(`updates?after=${after}`)
      .then((response) => response.json())
      .catch(() => undefined);
    if (!update) return "tunerd no longer answers, so this page may be out of date.";
    apply(update);
    if (update.done) return "The run has ended. To keep this page, write it with tunerd report.";
    after = update.version;
  }
}
