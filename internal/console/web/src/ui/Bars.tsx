import type { Interval } from "../api/types";

export interface Bar {
  label: string;
  /** The bar runs from one value to the other. */
  span: Interval;
  whisker?: Interval;
  text: string;
  strong?: boolean;
}

/** Labelled bars on one scale, with their numbers. A line marks `mark`. */
export function Bars({ id, bars, mark = 0 }: { id: string; bars: Bar[]; mark?: number }) {
  const values = [mark, ...bars.flatMap(({ span, whisker = [] }) => [...span, ...whisker])];
  const least = Math.min(...values);
  const at = (value: number) => (100 * (value - least)) / (Math.max(...values) - least || 1);
  const place = ([a, b]: Interval) => ({ left: `${at(Math.min(a, b))}%`, width: `${Math.abs(at(b) - at(a))}%` });
  return (
    <ul id={id} class="bars">
      {bars.map(({ label, span, whisker, text, strong }) => (
        <li key={label} class={strong ? "strong" : undefined}>
          <span class="label">{label}</span>
          <span class="figure">{text}</span>
          <span class="track">
            <i class="fill" style={place(span)} />
            {whisker && <i class="whisker" style={place(whisker)} />}
            <i class="mark" style={{ left: `${at(mark)}%` }} />
          </span>
        </li>
      ))}
    </ul>
  );
}
