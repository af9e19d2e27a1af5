// The browser notification for a target that has been met.

import { auditId } from "./api.js";

let wasDone = null;

export const canAsk = () => "Notification" in window && Notification.permission === "default";

/** Notify when `done` turns true while the page is open. */
export function notifyWhen(done) {
  if (done && wasDone === false && "Notification" in window && Notification.permission === "granted") {
    new Notification("The audit is done", { body: "No more verdicts are needed.", tag: auditId });
  }
  wasDone = done;
}
