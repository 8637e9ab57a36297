// Leaves nothing of a signed-in visitor for the next person at this browser.

document.querySelector("#sign-out").addEventListener("submit", () => sessionStorage.clear());

// Some browsers keep a page for Back in spite of no-store.
addEventListener("pageshow", (event) => {
  if (event.persisted) {
    document.body.replaceChildren();
    location.reload();
  }
});
