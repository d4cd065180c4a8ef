// The lines of each card, whole, without those that the step took away.
async function main() {
  for (const card of all("main .step")) {
    card.click();
    press("u");
    const lines = [...card.querySelectorAll(".diff pre")].flatMap((pre) => pre.textContent.split("\n"));
    seen.push([card.id, ...lines.filter((line) => !/^[-○]/.test(line)).map((line) => line.slice(3))].join("\n"));
  }
}
