// Uses a page as a reader would. Each test appends its own `main`, whose lines end up in the title.
const seen = [];
const one = (selector) => document.querySelector(selector);
const all = (selector) => [...document.querySelectorAll(selector)];
const settle = () => new Promise((done) => setTimeout(done, 600));
const press = (...keys) => keys.forEach((key) => dispatchEvent(new KeyboardEvent("keydown", { key })));
const shown = () => all("main .step").filter((card) => !card.hidden).map((card) => card.id).join(" ");

// The address, the counter and the first card that the bar does not hide.
async function where(after) {
  await settle();
  const top = all("main .step").find((card) => card.getBoundingClientRect().bottom > 120);
  seen.push(`${after}: ${location.hash} ${one("#position").firstChild.textContent} card ${top.id}`);
}

addEventListener("load", async () => {
  await settle();
  await main().catch((error) => seen.push(String(error)));
  document.title = JSON.stringify(seen).replace(/[<>&\u00a0]/g, (it) => `\\u${it.charCodeAt(0).toString(16).padStart(4, 0)}`);
});
