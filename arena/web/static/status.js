// Keeps the trial and the rating on /me up to date. The server says how soon to ask again.

import { BASE } from "./base.js";
import { morph } from "./morph.js";

const status = document.querySelector("#status");
const { bot } = document.querySelector(".workbench").dataset;
const stale = document.querySelector("#stale");
let timer;
let latest = 0; // so that a slow answer never replaces a newer one

export async function refreshStatus() {
  const own = ++latest;
  clearTimeout(timer);
  try {
    const signal = AbortSignal.timeout(15000);
    const response = await fetch(`${BASE}/me/status?bot=${bot}`, { signal });
    // The session has ended, or another tab has signed in as someone else.
    if (response.redirected || response.status === 403) return location.reload();
    if (!response.ok) throw new Error(response.statusText);
    const fresh = new DOMParser().parseFromString(await response.text(), "text/html");
    if (own === latest) morph(status, fresh.querySelector("#status"));
    stale.hidden = true;
  } catch {
    stale.hidden = false;
  }
  if (own === latest) followStatus();
}

export function followStatus() {
  timer = setTimeout(() => document.hidden || refreshStatus(), 1000 * status.dataset.refresh);
}

document.addEventListener("visibilitychange", () => document.hidden || refreshStatus());
