import { useState } from "preact/hooks";
import { findings } from "../state/findings";
import { type Choice, Chooser } from "../ui/fields";
import { type Axis, condition, rowCount, rowOf, statesIn } from "./rows";

/** The chosen row of a table. A parent's finding decides its state, until the user chooses another. */
export function useRow(parents: Axis[]): [number, (row: number) => void] {
  const given = findings.value;
  const [chosen, setChosen] = useState<{ row: number; given?: unknown }>({ row: 0 });
  const indexes = statesIn(parents, chosen.row);
  const followed = parents.map(({ name, states }, i) => {
    const found = states.indexOf(given.find(({ node }) => node === name)?.state ?? "");
    return found < 0 || chosen.given === given ? (indexes[i] as number) : found;
  });
  return [rowOf(parents, followed), (row) => setChosen({ row, given })];
}

/** The rows that show together with one. */
export function pageAround(parents: Axis[], row: number, size: number): number[] {
  const first = row - (row % size);
  return Array.from({ length: Math.min(size, rowCount(parents) - first) }, (_, offset) => first + offset);
}

/** A list of states for each parent. */
export function RowChooser({ parents, row, onChoose }: { parents: Axis[]; row: number; onChoose(row: number): void }) {
  const indexes = statesIn(parents, row);
  return (
    <div class="choosers">
      {parents.map(({ name, states }, i) => (
        <Chooser
          key={name}
          name={`parent-${i}`}
          label={name}
          choices={states.map((state, index): Choice => [`${index}`, state])}
          value={`${indexes[i]}`}
          onChoose={(index) => onChoose(rowOf(parents, indexes.with(i, Number(index))))}
        />
      ))}
    </div>
  );
}

const listedRows = 24;

/** A table with one text in each row. */
export function RowList(props: { id?: string; parents: Axis[]; title: string; text(row: number): string }) {
  const { id, parents, title, text } = props;
  const [chosen, setChosen] = useRow(parents);
  return (
    <>
      {rowCount(parents) > listedRows && <RowChooser parents={parents} row={chosen} onChoose={setChosen} />}
      <table id={id} class="figures">
        <thead>
          <tr>
            <th>When</th>
            <th>{title}</th>
          </tr>
        </thead>
        <tbody>
          {pageAround(parents, chosen, listedRows).map((row) => (
            <tr key={row}>
              <th>{condition(parents, row) || "always"}</th>
              <td>{text(row)}</td>
            </tr>
          ))}
        </tbody>
      </table>
    </>
  );
}
