import { type ByName, type Interval, own, type QueryAnswer } from "../api/types";
import { percent } from "../ui/format";
import type { Beliefs } from "./beliefs";

/** All the numbers that the graph shows. */
export interface Readings {
  beliefs?: Beliefs;
  intervals?: QueryAnswer["intervals"];
  /** Each arrow's information, by its child and then its parent. */
  information?: Map<string, Map<string, number>>;
}

/** Those of one node. */
export interface NodeReadings {
  marginal?: ByName<number>;
  intervals?: ByName<Interval | null>;
  errors?: ByName<number>;
}

export function readingsOf({ beliefs, intervals }: Readings, node: string): NodeReadings {
  return {
    marginal: own(beliefs?.marginals, node),
    intervals: own(intervals, node),
    errors: own(beliefs?.standard_errors, node),
  };
}

/** The ends of a state's whisker: its credible interval, or two standard errors around an estimate. */
export function whiskerOf({ marginal, intervals, errors }: NodeReadings, state: string): Interval | undefined {
  const [probability = 0, error] = [own(marginal, state), own(errors, state)];
  const ends: Interval | null | undefined = error
    ? [Math.max(0, probability - 2 * error), Math.min(1, probability + 2 * error)]
    : own(intervals, state);
  return ends && ends[1] - ends[0] > 1e-9 * ends[1] ? ends : undefined;
}

/** A state's numbers in words. */
export function stateText(readings: NodeReadings, state: string): string {
  const [probability, error] = [own(readings.marginal, state), own(readings.errors, state)];
  if (probability === undefined) return state;
  if (error) return `${state}: about ${percent(probability)} (standard error ${percent(error)})`;
  const ends = whiskerOf(readings, state);
  return `${state}: ${percent(probability)}${ends ? ` (${percent(ends[0])} to ${percent(ends[1])})` : ""}`;
}
