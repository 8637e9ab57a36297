// Keeps a page up to date by asking for it again and changing only what differs, so that
// scrolling, focus and selections stay. It tells other scripts with the event "refreshed".

const main = document.querySelector("main");
const stale = document.querySelector("#stale");
let tag = null;

function morph(old, fresh) {
  if (old.nodeName !== fresh.nodeName) {
    old.replaceWith(fresh);
  } else if (old.nodeType !== Node.ELEMENT_NODE) {
    if (old.nodeValue !== fresh.nodeValue) old.nodeValue = fresh.nodeValue;
  } else if (!old.hasAttribute("data-scripted") && !old.isEqualNode(fresh)) {
    for (const name of old.getAttributeNames()) {
      if (!fresh.hasAttribute(name)) old.removeAttribute(name);
    }
    for (const { name, value } of fresh.attributes) {
      if (old.getAttribute(name) !== value) old.setAttribute(name, value);
    }
    const [olds, freshes] = [[...old.childNodes], [...fresh.childNodes]];
    freshes.forEach((child, n) => (olds[n] ? morph(olds[n], child) : old.append(child)));
    olds.slice(freshes.length).forEach((child) => child.remove());
  }
}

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
  } else if (document.dispatchEvent(new Event("replaced", { cancelable: true }))) {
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
