// The server wants a given table again when its shape changes. These make the new one from the old.
import type { Table } from "../api/types";
import { sum } from "../ui/format";

/** What becomes of one parent of a table: for each of its new states, the old ones that it stands for. */
export interface Regrouping {
  size: number;
  groups: number[][];
}

const upTo = (size: number) => [...Array(size).keys()];

export const kept = (size: number): Regrouping => ({ size, groups: upTo(size).map((state) => [state]) });

export const dropped = (size: number): Regrouping => ({ size, groups: [upTo(size)] });

/** Each new row is the mean of those that it stands for. A new state, with an empty group, stands for all. */
export function regroupedRows(table: Table, parents: Regrouping[]): Table {
  let sources = [[0]];
  for (const { size, groups } of parents) {
    const filled = groups.map((group) => (group.length > 0 ? group : upTo(size)));
    sources = sources.flatMap((rows) =>
      filled.map((group) => rows.flatMap((row) => group.map((state) => row * size + state))),
    );
  }
  return sources.map((rows) =>
    (table[0] ?? []).map((_, column) => sum(rows.map((row) => table[row]?.[column] ?? 0)) / rows.length),
  );
}

/** Each new column is the sum of those that it stands for, so a new state has 0. */
export function regroupedColumns(table: Table, groups: number[][]): Table {
  return table.map((row) => groups.map((group) => sum(group.map((state) => row[state] ?? 0))));
}
