// Keeps the trial and the rating on /me up to date. The server says how soon to ask again.
// While nothing changes or answers are slow, this asks less often, so that a class that waits for its
// trials leaves the processor to them.

import { BASE } from "./base.js";
import { morph } from "./morph.js";

const status = document.querySelector("#status");
const { bot } = document.querySelector(".workbench").dataset;
const stale = document.querySelector("#stale");
const LONGEST_PAUSE = 10000; // milliseconds
let timer;
let [tag, unchanged] = [null, 0];
let latest = 0; // so that a slow answer never replaces a newer one

export async function refreshStatus() {
  const [own, started] = [++latest, performance.now()];
  clearTimeout(timer);
  try {
    const signal = AbortSignal.timeout(15000);
    const response = await fetch(`${BASE}/me/status?bot=${bot}`, { signal });
    // The session has ended, or another tab has signed in as someone else.
    if (response.redirected || response.status === 403) return location.reload();
    if (!response.ok) throw new Error(response.statusText);
    const fresh = new DOMParser().parseFromString(await response.text(), "text/html");
    if (own === latest) morph(status, fresh.querySelector("#status"));
    unchanged = tag === response.headers.get("etag") ? unchanged + 1 : 0;
    tag = response.headers.get("etag");
    stale.hidden = true;
  } catch {
    unchanged += 1;
    stale.hidden = false;
  }
  if (own === latest) followStatus(performance.now() - started);
}

export function followStatus(took = 0) {
  const pause = Math.max(1000 * status.dataset.refresh * 1.25 ** unchanged, 10 * took);
  timer = setTimeout(() => document.hidden || refreshStatus(), Math.min(pause, LONGEST_PAUSE));
}

document.addEventListener("visibilitychange", () => document.hidden || refreshStatus());
