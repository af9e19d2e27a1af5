// Verdicts wait in the browser's storage until the server has committed them.
// Each carries an id, so that sending one twice stores it once.

import { annotator, auditId, call, requestId } from "./api.js";
import { showAlert } from "./dom.js";

const INVALID = [413, 422];
const prefix = () => `outbox ${JSON.stringify([auditId, annotator().toLowerCase()])} `;

export function send(path, fields) {
  const letter = { path, body: { ...fields, request: requestId() } };
  const key = `${prefix()}${Date.now()} ${letter.body.request}`;
  localStorage.setItem(key, JSON.stringify(letter));
  return deliver(key, letter);
}

/** Send what an earlier visit could not. */
export async function flush() {
  const keys = Object.keys(localStorage).filter((key) => key.startsWith(prefix()));
  for (const key of keys.sort()) {
    const letter = JSON.parse(localStorage.getItem(key));
    if (letter) await deliver(key, letter);
  }
}

async function deliver(key, { path, body }) {
  for (let pause = 250; ; pause = Math.min(2 * pause, 3000)) {
    try {
      const reply = await call(path, body, { timeout: 15_000 });
      localStorage.removeItem(key);
      showAlert(null);
      return reply;
    } catch (error) {
      if (INVALID.includes(error.status)) {
        localStorage.removeItem(key);
        throw error;
      }
      showAlert(`Not saved yet. ${error.message} Your verdict is kept in this browser, which keeps trying.`);
      await new Promise((resolve) => setTimeout(resolve, pause));
    }
  }
}
