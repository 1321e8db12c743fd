import { modelPath, requestJSON } from "../api/client";
import { nodeNamed } from "../api/models";
import { type ByName, type Model, type NodeDefinition, own, type TableReport } from "../api/types";
import { credibleLevel } from "../graph/beliefs";

/** The panel shows no more of a node's states than this. */
export const mostStates = 100;

/** Reads a node's table, or with "@0" after its name that of the first step. */
export async function readTable(model: Model, name: string, withIntervals: boolean, signal?: AbortSignal) {
  const query = { node: name, interval: withIntervals ? `${credibleLevel}` : "" };
  const answer = await requestJSON<{ tables: ByName<TableReport> }>("GET", modelPath(model.name, "/tables"), {
    query,
    signal,
  });
  return own(answer.tables, name) as TableReport;
}

/** A parent, as it divides a table's rows. */
export interface Axis {
  name: string;
  states: string[];
}

export function axesOf(model: Model, names: string[]): Axis[] {
  return names.flatMap((name) => nodeNamed(model, name) ?? []);
}

export function parentsOf(model: Model, { previous = [], parents = [] }: NodeDefinition): Axis[] {
  const before = axesOf(model, previous).map(({ name, states }) => ({ name: `${name} (t−1)`, states }));
  return [...before, ...axesOf(model, parents)];
}

export function rowCount(parents: Axis[]): number {
  return parents.reduce((rows, { states }) => rows * states.length, 1);
}

/** The index of each parent's state in a row of a table. The last parent changes fastest. */
export function statesIn(parents: Axis[], row: number): number[] {
  return parents.map(({ states }, i) => Math.floor(row / rowCount(parents.slice(i + 1))) % states.length);
}

export function rowOf(parents: Axis[], indexes: number[]): number {
  return parents.reduce((row, { states }, i) => row * states.length + (indexes[i] ?? 0), 0);
}

/** The parents' states in a row, as "A = a, B = b". */
export function condition(parents: Axis[], row: number): string {
  const indexes = statesIn(parents, row);
  return parents.map(({ name, states }, i) => `${name} = ${states[indexes[i] as number]}`).join(", ");
}
