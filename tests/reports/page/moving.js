async function main() {
  await where("opened");
  press("ArrowRight", "ArrowRight");
  await where("right twice");
  history.back();
  await where("back");
  dispatchEvent(new Event("wheel"));
  one("[id='6']").scrollIntoView();
  await settle();
  dispatchEvent(new Event("scroll"));
  await where("scrolled");
  press("ArrowLeft");
  await where("left");
  all("#outline a[href='#2']").at(-1).click();
  await where("outline");
  Object.assign(one("#filter"), { value: "promote" }).dispatchEvent(new Event("input"));
  seen.push(`filtered: ${shown()}`);
  Object.assign(one("#filter"), { value: "" }).dispatchEvent(new Event("input"));
  press("Z");
  seen.push(`folded: ${shown()}`);
  press("?");
  seen.push(`help: ${one("#help").open}`);
}
