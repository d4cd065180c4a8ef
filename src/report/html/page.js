// The outline and the keys. Text from the report only ever passes through textContent.
"use strict";
const byId = (id) => document.getElementById(id);
const steps = [];
const links = [];
const chapters = [];
let current = -1;

function make(tag, text, className = "") {
  return Object.assign(document.createElement(tag), { textContent: text, className });
}

function reveal(element) {
  for (let fold = element.closest("details"); fold; fold = fold.parentElement.closest("details")) fold.open = true;
  element.scrollIntoView({ block: "start" });
}

function select(index, scrolls = true) {
  if (index === undefined || !steps.length) return;
  for (const list of [steps, links]) list[current]?.classList.remove("current");
  current = Math.max(0, Math.min(index, steps.length - 1));
  for (const list of [steps, links]) list[current].classList.add("current");
  byId("position").textContent = `${current + 1} of ${steps.length}`;
  links[current].scrollIntoView({ block: "nearest" });
  if (scrolls) reveal(steps[current]);
}

function go(index, scrolls) {
  select(index, scrolls);
  if (current >= 0) history.replaceState(null, "", `#${current + 1}`);
}

function stepLink(step) {
  const part = (name) => step.querySelector(name).textContent;
  const index = steps.push(step) - 1;
  const link = make("a", "", step.classList.contains("declined") ? "declined" : "");
  link.classList.toggle("noted", step.querySelector(".note") !== null);
  link.append(make("span", part(".label").replace(/\D/g, "") || "·"), part(".rule"), make("code", part(".subject")));
  link.onclick = () => go(index);
  step.onclick = () => go(index, false);
  links.push(link);
  return link;
}

function headingLink(heading) {
  const link = make("a", heading.textContent, "heading");
  link.onclick = () => reveal(heading);
  chapters.push(steps.length);
  return link;
}

function toggleTheme() {
  const { style } = document.documentElement;
  const isDark = style.colorScheme ? style.colorScheme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  style.colorScheme = isDark ? "light" : "dark";
}

function followAddress() {
  if (Number(location.hash.slice(1)) > 0) select(Math.floor(location.hash.slice(1)) - 1);
}

const keys = {
  ArrowRight: () => go(current + 1),
  ArrowLeft: () => go(current - 1),
  Home: () => go(0),
  End: () => go(steps.length),
  "]": () => go(chapters.find((first) => first > current)),
  "[": () => go(chapters.findLast((first) => first < current)),
  t: toggleTheme,
};
Object.assign(keys, { l: keys.ArrowRight, h: keys.ArrowLeft, g: keys.Home, G: keys.End });

const outline = byId("outline");
for (const element of document.querySelectorAll("main :is(h2, summary, .step)")) {
  outline.append(element.matches(".step") ? stepLink(element) : headingLink(element));
}
outline.hidden = outline.childElementCount < 2;
byId("controls").hidden = false;
byId("back").hidden = byId("forth").hidden = !steps.length;
byId("back").onclick = keys.ArrowLeft;
byId("forth").onclick = keys.ArrowRight;
byId("theme").onclick = toggleTheme;
addEventListener("hashchange", followAddress);
addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || !Object.hasOwn(keys, event.key)) return;
  event.preventDefault();
  keys[event.key]();
});
// With only one fold, there is nothing to choose from.
const folds = document.querySelectorAll("details");
if (folds.length === 1) folds[0].open = true;
// A step in a closed fold is not on screen, so the first key goes to it and not past it.
if (steps.length && !steps[0].closest("details")) select(0, false);
followAddress();
