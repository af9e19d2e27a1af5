// Talking to the server.

import { showAlert } from "./dom.js";

export const auditId = document.body.dataset.audit;

// Each tab keeps its own name, so that two people at one machine cannot be mixed up.
export const annotator = () => document.body.dataset.person || sessionStorage.getItem("annotator") || "";

export class Refusal extends Error {
  constructor(message, status) {
    super(message);
    this.status = status;
  }
}

export async function call(path, body, { timeout = 60_000 } = {}) {
  const isFile = body instanceof Blob;
  const options = {
    method: body === undefined ? "GET" : "POST",
    body: isFile ? body : JSON.stringify(body),
    headers: {
      "Content-Type": isFile ? "application/octet-stream" : "application/json",
      "X-Annotator": encodeURIComponent(annotator()),
      "X-Audit": auditId,
    },
    signal: AbortSignal.timeout(timeout),
  };
  let response, reply;
  try {
    response = await fetch(path, options);
    reply = await response.json();
  } catch {
    throw new Refusal("The server does not answer.", 0);
  }
  if (!response.ok) throw new Refusal(reply.error, response.status);
  return reply;
}

// crypto.randomUUID exists only on HTTPS and loopback.
export const requestId = () => crypto.getRandomValues(new Uint32Array(4)).join("-");

/** Returns a runner of one task at a time, which shows failures and ignores keys meanwhile. */
export function oneAtATime(element) {
  return async (task) => {
    if (element.ariaBusy === "true") return;
    element.ariaBusy = "true";
    try {
      showAlert(null);
      await task();
    } catch (error) {
      showAlert(error.message);
    } finally {
      element.ariaBusy = "false";
    }
  };
}
