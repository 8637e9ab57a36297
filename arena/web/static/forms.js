// Small helps for plain forms, which also work without this.

// A second click on Register would throw away the answer to the first, and the token with it.
let sentAt = -Infinity;
addEventListener("submit", (event) => {
  if (event.defaultPrevented || !event.target.matches("main [method=post]")) return;
  if (performance.now() - sentAt < 10000) event.preventDefault();
  else sentAt = performance.now();
});

for (const button of document.querySelectorAll("[data-copy]")) {
  button.addEventListener("click", () => {
    getSelection().selectAllChildren(document.querySelector(button.dataset.copy));
    // Unlike navigator.clipboard, this also works over plain HTTP.
    if (document.execCommand("copy")) button.textContent = "Copied";
  });
}

// The token is shown once: Back and Reload lead onward, and do not post the form again.
const onward = document.querySelector("#onward");
if (onward) history.replaceState(null, "", onward.href);
