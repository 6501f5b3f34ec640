// The view lives after the # of the page's address, so that it can be shared and Back works.
function readAddress() {
  return new URLSearchParams(location.hash.slice(1));
}

// An empty value removes its name. `replace` changes the current entry of the history in place of adding one.
function writeAddress(changes, replace) {
  const address = readAddress();
  for (const [name, value] of Object.entries(changes)) {
    if (value) address.set(name, value);
    else address.delete(name);
  }
  if (replace) history.replaceState(null, "", `#${address}`);
  else history.pushState(null, "", `#${address}`);
}

// Links to other parts of the page scroll without taking the view's place in the address.
for (const link of document.querySelectorAll("nav a, a.jump")) {
  link.addEventListener("click", (event) => {
    event.preventDefault();
    const target = byId(link.hash.slice(1));
    target.tabIndex = -1;
    target.focus({ preventScroll: true });
    target.scrollIntoView();
  });
}
