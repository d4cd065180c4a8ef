// Unfolding the code around a step. The page holds each function once, and then only how each step changes its lines.
"use strict";
const STRIDE = 20;

// The lines of a card's function after its step.
function linesOf(card) {
  const own = card.querySelector("template");
  const lines = [];
  for (const delta of document.querySelectorAll(`template[data-function="${own.dataset.function}"]`)) {
    const added = [...delta.content.children];
    for (const splice of delta.dataset.splices.split(" ").filter(Boolean)) {
      const [start, removed, count] = splice.split(",").map(Number);
      const rest = lines.splice(start).slice(removed);
      for (const line of added.splice(0, count).concat(rest)) lines.push(line);
    }
    if (delta === own) break;
  }
  return lines;
}

// Puts some of a gap's lines next to the hunk on one side of it.
function unfold(gap, most, isAtEnd) {
  const diff = gap.parentElement;
  diff.lines ??= linesOf(gap.closest(".step"));
  diff.before ??= diff.cloneNode(true);
  // Each hunk stood at the left edge. Among the others it needs its real indentation.
  for (const hunk of diff.querySelectorAll("pre[data-indent]")) {
    const blanks = " ".repeat(hunk.dataset.indent);
    for (const margin of hunk.querySelectorAll("i")) margin.after(blanks);
    delete hunk.dataset.indent;
  }
  let [start, end] = gap.dataset.lines.split(",").map(Number);
  const count = Math.min(most, end - start);
  const shown = document.createElement("pre");
  const first = isAtEnd ? end - count : start;
  for (const line of diff.lines.slice(first, first + count)) shown.append(line.cloneNode(true));
  gap[isAtEnd ? "after" : "before"](shown);
  [start, end] = isAtEnd ? [start, first] : [start + count, end];
  gap.dataset.lines = `${start},${end}`;
  gap.querySelector("button").textContent = `${end - start} more ${end - start === 1 ? "line" : "lines"}`;
  gap.querySelector("code")?.remove();
  if (start === end) gap.remove();
}

function toggleFunction(card) {
  const diff = card.querySelector(".diff");
  const gaps = card.querySelectorAll(".gap[data-lines]");
  for (const gap of gaps) unfold(gap, Infinity, false);
  if (!gaps.length && diff?.before) diff.replaceWith(diff.before);
}

addEventListener("click", ({ target }) => {
  if (target.matches(".whole")) toggleFunction(target.closest(".step"));
  else if (target.matches(".gap button")) {
    const gap = target.parentElement;
    // The lines just above a hunk are the ones that explain it.
    unfold(gap, STRIDE, gap.nextElementSibling?.matches("pre") ?? false);
  }
});
