// The measures of a node's card: a heading, then for each state its label, bar and percentage.
import type { NodeDefinition } from "../api/types";
import { fontFamily } from "../state/theme";
import type { Size } from "./geometry";

export const padding = 8;
export const headingHeight = 27;
export const rowHeight = 19;
export const valueWidth = 54;
export const headingSize = 14;
export const labelSize = 12.5;
/** Of the points of a utility node's hexagon. */
export const pointLength = 16;

const mostStates = 24;
const widestHeading = 260;
const widestLabel = 130;

export interface Face extends Size {
  heading: string;
  /** Of the states that have a row; any others are only counted. */
  labels: string[];
  barStart: number;
  barWidth: number;
}

const ruler = document.createElement("canvas").getContext("2d") as CanvasRenderingContext2D;

export function textWidth(text: string, font: string): number {
  ruler.font = `${font} ${fontFamily}`;
  return ruler.measureText(text).width;
}

/** Cuts out the middle of a text that is too wide, since similar names often differ at their ends. */
function shortened(text: string, font: string, widest: number): { text: string; width: number } {
  const letters = [...text];
  for (let kept = Math.min(letters.length, 60); ; kept--) {
    const half = Math.floor(kept / 2);
    const parts = [...letters.slice(0, kept - half), "…", ...letters.slice(letters.length - half)];
    const shown = kept === letters.length ? text : parts.join("");
    const width = textWidth(shown, font);
    if (width <= widest) return { text: shown, width: Math.ceil(width) };
  }
}

/** The fewer the cards, the longer their bars. */
export function faceOf({ name, states, kind }: NodeDefinition, cards: number): Face {
  const narrowestBar = cards <= 6 ? 120 : 56;
  const heading = shortened(name, `600 ${headingSize}px`, widestHeading);
  if (kind === "utility") {
    const width = Math.max(heading.width, 100) + 2 * (padding + pointLength);
    return {
      heading: heading.text,
      labels: [],
      barStart: 0,
      barWidth: 0,
      width,
      height: headingHeight + rowHeight + 5,
    };
  }
  const labels = states.slice(0, mostStates).map((state) => shortened(state, `${labelSize}px`, widestLabel));
  const barStart = 2 * padding + Math.max(...labels.map(({ width }) => width));
  const width = Math.max(heading.width + 2 * padding, barStart + narrowestBar + valueWidth + padding);
  return {
    heading: heading.text,
    labels: labels.map(({ text }) => text),
    barStart,
    barWidth: width - barStart - valueWidth - padding,
    width,
    height: headingHeight + rowHeight * Math.min(states.length, mostStates + 1) + 5,
  };
}
