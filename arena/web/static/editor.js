// Makes a text area fit for Python: line numbers, indenting, and Ctrl+Enter to submit.

const INDENT = "    ";

// Unlike a change of `value`, this can be undone.
const type = (text) => document.execCommand(text ? "insertText" : "delete", false, text);

function lineStart(area) {
  return area.value.slice(0, area.selectionStart).lastIndexOf("\n") + 1;
}

function indent(area, outward) {
  if (!outward && area.selectionStart === area.selectionEnd) return type(INDENT);
  const [start, rest] = [lineStart(area), area.value.slice(area.selectionEnd)];
  const lines = area.value.slice(start, area.selectionEnd + rest.search(/\n|$/));
  const changed = outward ? lines.replace(/^ {1,4}/gm, "") : lines.replace(/^(?=.)/gm, INDENT);
  if (changed === lines) return;
  area.setSelectionRange(start, start + lines.length);
  type(changed);
  area.setSelectionRange(start, start + changed.length);
}

function breakLine(area) {
  const before = area.value.slice(lineStart(area), area.selectionStart);
  type(`\n${before.match(/^[ \t]*/)[0]}${/^[^#]*:\s*$/.test(before) ? INDENT : ""}`);
}

export function enhance(area, numbers) {
  let previousKey;
  area.addEventListener("keydown", (event) => {
    if (event.isComposing || event.key === "Shift") return;
    const leaves = previousKey === "Escape";
    previousKey = event.key;
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) area.form.requestSubmit();
    else if (event.key === "Enter") breakLine(area);
    else if (event.key === "Tab" && !leaves) indent(area, event.shiftKey);
    else return;
    event.preventDefault();
  });

  function number() {
    numbers.textContent = area.value.split("\n").map((_, index) => index + 1).join("\n");
    numbers.scrollTop = area.scrollTop;
  }
  area.addEventListener("input", number);
  area.addEventListener("scroll", () => (numbers.scrollTop = area.scrollTop));
  number();
}
