// The token comes in the fragment, which browsers send to no server and so to no log.

import { call } from "./api.js";
import { $ } from "./dom.js";

const token = location.hash.slice(1);
history.replaceState(null, "", location.pathname);
try {
  await call("/api/join", { token });
  location.replace("/");
} catch (error) {
  $("outcome").textContent = error.message;
}
