async function main() {
  seen.push(`loaded: ${document.images.length + performance.getEntriesByType("resource").length}`);
  press("n");
  seen.push(one(".step.current .note").textContent);
  const tint = () => getComputedStyle(one("ins")).backgroundColor;
  seen.push(tint(), (press("t"), tint()));
}
