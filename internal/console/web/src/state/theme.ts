import { computed, signal } from "@preact/signals";

const preference = matchMedia("(prefers-color-scheme: dark)");

export const dark = signal(preference.matches);
preference.addEventListener("change", () => {
  dark.value = preference.matches;
});

/** The style sheet's colours as plain values, for canvases and for a picture that stands alone. */
export const palette = computed(() => {
  const style = getComputedStyle(document.documentElement);
  const read = (name: string) => style.getPropertyValue(`--${name}`).trim();
  return {
    dark: dark.value,
    page: read("page"),
    surface: read("surface"),
    track: read("track"),
    line: read("line"),
    arrow: read("arrow"),
    text: read("text"),
    muted: read("muted"),
    accent: read("accent"),
    bar: read("bar"),
    see: read("see"),
    do: read("do"),
    good: read("good"),
  };
});

// Okabe and Ito's colours, which people with colour blindness can tell apart.
const stateColors = ["#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#b5a900", "#8c8c8c"];

export function stateColor(state: number): string {
  return stateColors[state] ?? `hsl(${(state * 137) % 360} 50% 55%)`;
}

export const fontFamily = "system-ui, sans-serif";
