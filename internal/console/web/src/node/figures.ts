import { stateColor } from "../state/theme";
import { percent, sum } from "../ui/format";
import type { Figure } from "../ui/Plot";
import { betaCurve } from "./density";

export const probabilityAxis = {
  min: 0,
  max: 1,
  ticks: { format: { style: "percent", maximumFractionDigits: 0, minimumFractionDigits: 0 }, stepSize: 0.25 },
} as const;

export interface Distribution {
  title: string;
  probabilities: number[];
}

/** Distributions over the same states, one stacked bar each. */
export function distributionsFigure(states: string[], distributions: Distribution[]): Figure {
  return {
    type: "bar",
    data: {
      labels: distributions.map(({ title }) => title),
      datasets: states.map((label, state) => ({
        label,
        data: distributions.map(({ probabilities }) => probabilities[state] ?? null),
        backgroundColor: stateColor(state),
        categoryPercentage: 0.9,
      })),
    },
    options: {
      indexAxis: "y",
      scales: {
        x: { ...probabilityAxis, stacked: true },
        y: { stacked: true, grid: { display: false }, ticks: { autoSkip: false } },
      },
      plugins: {
        tooltip: { callbacks: { label: ({ dataset, parsed }) => `${dataset.label}: ${percent(parsed.x ?? 0)}` } },
      },
    },
  };
}

/** The prior (dashed) and posterior density of some states' probabilities, from one row's pseudo-counts. */
export function densityFigure(shown: number[], prior: number[], posterior: number[]): Figure {
  const curve = (counts: number[], state: number) => betaCurve(counts[state] ?? 0, sum(counts) - (counts[state] ?? 0));
  const line = (counts: number[], state: number) => ({
    data: curve(counts, state),
    borderColor: stateColor(state),
    pointRadius: 0,
  });
  return {
    type: "line",
    data: {
      datasets: shown.flatMap((state) => [
        { ...line(posterior, state), borderWidth: 2 },
        { ...line(prior, state), borderWidth: 1.2, borderDash: [4, 4] },
      ]),
    },
    options: {
      events: [],
      scales: {
        x: { ...probabilityAxis, type: "linear" },
        y: { min: 0, title: { display: true, text: "density" }, ticks: { maxTicksLimit: 5 } },
      },
    },
  };
}
