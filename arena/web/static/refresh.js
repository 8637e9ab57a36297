// Keeps a page up to date by asking for it again. It tells other scripts with the event "refreshed".

import { morph } from "./morph.js";

const main = document.querySelector("main");
const stale = document.querySelector("#stale");
let tag = null;

async function refresh() {
  const address = new URL(location);
  address.searchParams.delete("ply"); // so that all who watch a game ask for the same page
  const response = await fetch(address, { signal: AbortSignal.timeout(15000) });
  if (response.status === 429 || response.status >= 500) throw new Error(response.statusText);
  const html = await response.text();
  if (tag && tag === response.headers.get("etag")) return;
  tag = response.headers.get("etag");
  const fresh = new DOMParser().parseFromString(html, "text/html").querySelector("main");
  if (fresh.dataset.kind === main.dataset.kind) {
    morph(main, fresh);
    document.dispatchEvent(new Event("refreshed"));
  } else {
    location.reload();
  }
}

while (Number(main.dataset.refresh)) {
  await new Promise((resolve) => setTimeout(resolve, 1000 * main.dataset.refresh));
  if (document.hidden) continue;
  try {
    await refresh();
    stale.hidden = true;
  } catch {
    stale.hidden = main.dataset.kind === "error";
  }
}
