// Submits code from /me without leaving the page, and keeps what was typed until it is submitted.

import { BASE } from "./base.js";
import { enhance } from "./editor.js";
import { followStatus, refreshStatus } from "./status.js";

const { bot, mostMb } = document.querySelector(".workbench").dataset;
const [editor, area, draftNotice] = ["#editor", "#code", "#draft"].map((id) => document.querySelector(id));

// A draft belongs to this tab, and lasts over a reload or a new sign-in. Sign out removes it.
// A bot has one draft, whichever version it was begun from, so that none can be overlooked.
const draftKey = `draft ${BASE} ${bot}`;

function restoreDraft() {
  const draft = sessionStorage.getItem(draftKey);
  if (draft !== null && draft !== area.value) {
    area.value = draft;
    draftNotice.hidden = false;
  }
}

// Returns why the arena has not taken the files, or "" if it has.
async function post(address, body) {
  const bytes = body.getAll("file").reduce((sum, file) => sum + file.size, 0);
  if (bytes > mostMb * 2 ** 20) return `An upload may have ${mostMb} MB. Leave out what is not needed.`;
  try {
    const response = await fetch(address, { method: "POST", body, headers: { accept: "text/plain" } });
    if (response.ok) return "";
    if (response.headers.get("content-type")?.startsWith("text/plain")) return await response.text();
    return response.status === 413
      ? "The proxy in front of the arena takes no upload of this size. Tell the organiser."
      : `The arena is out of reach (HTTP ${response.status}). Try again in a moment.`;
  } catch {
    return "The upload did not get through. If you have changed a file since you chose it, choose it again.";
  }
}

async function submit(form, body) {
  const button = form.querySelector("button:not([type])");
  if (button.disabled) return false;
  for (const problem of document.querySelectorAll(".workbench .problem")) problem.hidden = true;
  const label = button.textContent;
  Object.assign(button, { disabled: true, textContent: "Sending…" });
  const refusal = await post(form.action, body);
  if (refusal) {
    const problem = form.closest(".card").querySelector(".problem");
    Object.assign(problem, { hidden: false, textContent: refusal });
  } else {
    await refreshStatus();
    document.querySelector("#trial").scrollIntoView({ block: "nearest" });
  }
  Object.assign(button, { disabled: false, textContent: label });
  return !refusal;
}

editor.addEventListener("submit", async (event) => {
  event.preventDefault();
  const [text, body] = [area.value, new FormData()];
  body.append("file", new Blob([text]), "bot.py");
  if (!(await submit(editor, body))) return;
  history.replaceState(null, "", `${BASE}/me`);
  if (area.value === text) sessionStorage.removeItem(draftKey);
  document.querySelector("#origin").textContent = "";
  draftNotice.hidden = true;
});

for (const form of document.querySelectorAll(".upload")) {
  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    if (await submit(form, new FormData(form))) form.reset();
  });
}

area.addEventListener("input", () => sessionStorage.setItem(draftKey, area.value));
draftNotice.querySelector("button").addEventListener("click", () => {
  sessionStorage.removeItem(draftKey);
  location.reload();
});

restoreDraft();
enhance(area, document.querySelector("#numbers"));
editor.querySelector(".primary").disabled = false;
followStatus();
