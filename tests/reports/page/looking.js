const channels = (colour) => colour.match(/[\d.]+/g).map(Number);
const linear = (value) => (value <= 10 ? value / 3294 : ((value / 255 + 0.055) / 1.055) ** 2.4);
const luminance = ([red, green, blue]) => 0.2126 * linear(red) + 0.7152 * linear(green) + 0.0722 * linear(blue);

function contrast(element) {
  let behind = element;
  while (channels(getComputedStyle(behind).backgroundColor)[3] === 0) behind = behind.parentElement;
  const pair = [getComputedStyle(element).color, getComputedStyle(behind).backgroundColor];
  const [dark, light] = pair.map((colour) => luminance(channels(colour)) + 0.05).sort();
  return light / dark;
}

async function main() {
  const hasText = (element) => [...element.childNodes].some((node) => node.data?.trim());
  for (const _theme of ["light", "dark"]) {
    const faint = all("body *:not(script)").filter((element) => hasText(element) && contrast(element) < 4.5);
    seen.push(`faint: ${[...new Set(faint.map((it) => `${it.tagName}.${it.className} ${contrast(it).toFixed(1)}`))]}`);
    press("t");
  }
  seen.push(`wider than the window: ${document.documentElement.scrollWidth > innerWidth}`);
  seen.push(`outline: ${one("#outline").checkVisibility()}`);
  press("o");
  seen.push(`outline: ${one("#outline").checkVisibility()}`);
}
