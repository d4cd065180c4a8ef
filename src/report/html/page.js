// The outline, the keys and the address. Text from the report only ever passes through textContent.
"use strict";
const byId = (id) => document.getElementById(id);
const cards = [...document.querySelectorAll("main .step")];
const headings = [...document.querySelectorAll("main :is(h2, summary)")];
const links = new Map();
const folded = new Set();
// For each card and each heading, the chapter heading that it stands under.
const chapterOf = new Map();
// The step in view. The counter, the outline and the address all follow this one value.
let current = null;
let listed = cards;

function make(tag, text, className = "") {
  return Object.assign(document.createElement(tag), { textContent: text, className });
}

function select(card) {
  for (const element of [current, links.get(current)]) element?.classList.remove("current");
  current = card;
  if (!card) return void (byId("position").textContent = cards.length ? "no step" : "");
  for (const element of [card, links.get(card)]) element.classList.add("current");
  const among = make("small", ` · ${listed.indexOf(card) + 1} of ${listed.length}`);
  byId("position").replaceChildren(card.querySelector(".label").textContent, among);
  links.get(card).scrollIntoView({ block: "nearest" });
}

// Cards out of sight have only an estimated height, so the target is held in place while they settle.
let held = null;
function reveal(element) {
  for (let fold = element.closest("details"); fold; fold = fold.parentElement.closest("details")) fold.open = true;
  const hold = (held = { frames: 12 });
  (function align() {
    if (held !== hold) return;
    element.scrollIntoView({ block: "start" });
    if (hold.frames-- > 0) requestAnimationFrame(align);
    else held = null;
  })();
}

function show(card) {
  if (card.hidden) {
    folded.delete(chapterOf.get(card));
    if (!matches(card)) byId("filter").value = "";
    relist();
  }
  select(card);
  reveal(card);
}

function go(card) {
  if (!card) return;
  if (location.hash !== `#${card.id}`) history.pushState(null, "", `#${card.id}`);
  show(card);
}

function followAddress() {
  const name = decodeURIComponent(location.hash.slice(1));
  // Older pages counted cards, which is the same wherever no step is left out.
  const target = byId(name) ?? cards[Number(name) - 1];
  if (!target?.closest("main")) return select(cards[0]?.closest("details") ? null : listed[0]);
  if (target.matches(".step")) return show(target);
  select(firstAfter(target));
  reveal(target);
}

function followScroll() {
  if (held) return;
  const line = byId("bar").offsetHeight + 70;
  const visible = listed.filter((card) => !card.closest("details:not([open])"));
  let [low, high] = [0, visible.length - 1];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (visible[middle].getBoundingClientRect().bottom > line) high = middle;
    else low = middle + 1;
  }
  if (!visible.length || visible[low] === current) return;
  select(visible[low]);
  history.replaceState(null, "", `#${current.id}`);
}

const follows = (a, b) => a.compareDocumentPosition(b) & Node.DOCUMENT_POSITION_FOLLOWING;
const firstAfter = (element) => listed.find((card) => follows(element, card));
const stepBy = (by) => go(listed[current ? listed.indexOf(current) + by : 0]);

function goToHeading(forwards) {
  const starts = headings.filter((heading) => !heading.hidden).map(firstAfter).filter(Boolean);
  const isAhead = (card) => !current || (forwards ? follows(current, card) : follows(card, current));
  go(forwards ? starts.find(isAhead) : starts.findLast(isAhead));
}

function matches(card) {
  const words = byId("filter").value.toLowerCase().split(/\s+/).filter(Boolean);
  return words.every((word) => (card.words ??= card.textContent.toLowerCase()).includes(word));
}

// Hides what the filter and the folds leave out.
function relist() {
  const wanted = new Set(cards.filter(matches));
  const chapters = new Set([...wanted].map((card) => chapterOf.get(card)));
  const isFiltered = wanted.size < cards.length;
  for (const [element, chapter] of chapterOf) {
    if (element === chapter) element.hidden = isFiltered && !chapters.has(chapter);
    else if (element.matches(".step")) element.hidden = !wanted.has(element) || folded.has(chapter);
    else element.hidden = isFiltered || folded.has(chapter);
    if (links.has(element)) links.get(element).hidden = element.hidden;
    if (element === chapter) element.querySelector("button").ariaExpanded = String(!folded.has(chapter));
  }
  listed = cards.filter((card) => !card.hidden);
  select(current?.hidden ? (firstAfter(current) ?? listed.at(-1)) : (current ?? listed[0]));
  if (current) history.replaceState(null, "", `#${current.id}`);
}

function fold(chapters) {
  const folds = chapters.some((chapter) => !folded.has(chapter));
  for (const chapter of chapters) folded[folds ? "add" : "delete"](chapter);
  relist();
}

function addLink(element, link, target) {
  link.href = `#${target.id}`;
  link.onclick = (event) => {
    if (event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    document.body.classList.remove("outlined");
    if (target.matches(".step")) go(target);
    else location.hash = target.id;
  };
  links.set(element, link);
  byId("outline").append(link);
}

function outlineCard(card) {
  const part = (name) => card.querySelector(name).textContent;
  const link = make("a", "", card.classList.contains("declined") ? "declined" : "");
  link.classList.toggle("noted", card.querySelector(".note") !== null);
  link.append(make("span", part(".label").replace(/\D/g, "") || "·"), part(".rule"), make("code", part(".subject")));
  addLink(card, link, card);
  card.onclick = () => {
    select(card);
    history.replaceState(null, "", `#${card.id}`);
  };
}

function outlineHeading(heading, index) {
  heading.id = `heading-${index + 1}`;
  const next = firstAfter(heading);
  const isOwn = next && !(headings[index + 1] && follows(headings[index + 1], next));
  const isChapter = heading.matches(".chapter");
  const link = make("a", heading.textContent, isChapter && !isOwn ? "heading stepless" : "heading");
  addLink(heading, link, isOwn && isChapter ? next : heading);
  if (!isChapter) return;
  const button = Object.assign(make("button", ""), { title: "Fold these steps (z)", ariaExpanded: "true" });
  heading.prepend(button);
  heading.onclick = (event) => (event.target === button ? fold([heading]) : links.get(heading).click());
}

function toggleTheme() {
  const { style } = document.documentElement;
  const isDark = style.colorScheme ? style.colorScheme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  style.colorScheme = isDark ? "light" : "dark";
}

const scrollCode = (by) => current?.querySelector(".diff")?.scrollBy(by * 120, 0);
const keys = {
  ArrowRight: (event) => (event.shiftKey ? scrollCode(1) : stepBy(1)),
  ArrowLeft: (event) => (event.shiftKey ? scrollCode(-1) : stepBy(-1)),
  Home: () => go(listed[0]),
  End: () => go(listed.at(-1)),
  "]": () => goToHeading(true),
  "[": () => goToHeading(false),
  "/": () => byId("filter").focus(),
  "?": () => byId("help").showModal(),
  n: () => {
    const noted = cards.filter((card) => card.querySelector(".note"));
    go(noted.find((card) => !current || follows(current, card)) ?? noted[0]);
  },
  o: () => document.body.classList.toggle("outlined"),
  t: toggleTheme,
  u: () => current && toggleFunction(current),
  z: () => chapterOf.get(current) && fold([chapterOf.get(current)]),
  Z: () => fold(headings.filter((heading) => heading.matches(".chapter"))),
};
Object.assign(keys, { l: keys.ArrowRight, h: keys.ArrowLeft, g: keys.Home, G: keys.End });

let chapter = null;
let headingCount = 0;
for (const element of document.querySelectorAll("main :is(h2, summary, .step, p.aside)")) {
  if (element.matches("h2, summary")) {
    chapter = element.matches(".chapter") ? element : null;
    outlineHeading(element, headingCount++);
  } else if (element.matches(".step")) outlineCard(element);
  if (chapter || element.matches(".step")) chapterOf.set(element, chapter);
}
byId("menu").hidden = byId("outline").hidden = links.size < 2;
byId("controls").hidden = false;
byId("filter").hidden = byId("back").hidden = byId("forth").hidden = !cards.length;
for (const [id, key] of Object.entries({ back: "h", forth: "l", theme: "t", ask: "?", menu: "o" })) {
  byId(id).onclick = () => keys[key]({});
}
byId("filter").oninput = () => {
  relist();
  if (current) reveal(current);
};
byId("filter").onkeydown = (event) => ["Enter", "Escape"].includes(event.key) && event.target.blur();
addEventListener("keydown", (event) => {
  const { key, target } = event;
  // Wide code that has the focus keeps the arrows for itself.
  const scrolls = key.startsWith("Arrow") && target.matches?.(".diff") && target.scrollWidth > target.clientWidth;
  if (event.ctrlKey || event.metaKey || event.altKey || !Object.hasOwn(keys, key)) return;
  if (scrolls || target === byId("filter") || byId("help").open) return;
  event.preventDefault();
  keys[key](event);
});
for (const name of ["wheel", "touchstart", "mousedown"]) addEventListener(name, () => (held = null), { passive: true });
addEventListener("scroll", followScroll, { passive: true });
addEventListener("popstate", followAddress);
history.scrollRestoration = "manual";
// A review puts its largest change first.
document.querySelector("details")?.setAttribute("open", "");
followAddress();
