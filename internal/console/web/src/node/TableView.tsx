import type { NodeDefinition, TableReport } from "../api/types";
import { stateColor } from "../state/theme";
import { amount, percent, percentRange, sum } from "../ui/format";
import { pageAround } from "./RowChooser";
import { type Axis, condition, mostStates } from "./rows";

/** A row that learns from fewer observations than this is marked. */
const littleData = 5;

interface Props {
  id: string;
  node: NodeDefinition;
  parents: Axis[];
  table: TableReport;
  selected: number;
  onSelect?(row: number): void;
}

/** A node's table: for each cell its probability, interval, count and prior. */
export function TableView({ id, node, parents, table, selected, onSelect }: Props) {
  const total = table.counts.length;
  const rows = pageAround(parents, selected, node.states.length > 12 ? 1 : 4);
  const states = node.states.slice(0, mostStates);
  const choosable = total > 1 && onSelect;
  return (
    <div id={id} class="table">
      {rows.map((row) => {
        const seen = sum(table.counts[row] ?? []);
        const sparse = table.alpha !== null && seen < littleData;
        return (
          // biome-ignore lint/a11y/noLabelWithoutControl: rows that cannot be chosen look the same
          <label key={row} class="table-row">
            <span class="condition">
              {choosable && <input type="radio" name="row" checked={row === selected} onChange={() => onSelect(row)} />}
              <span class="given">{condition(parents, row)}</span>
              <small class={sparse ? "seen sparse" : "seen"}>
                {sparse && "only "}
                {amount(seen)} seen
              </small>
            </span>
            {states.map((state, column) => (
              <Cell key={state} state={state} table={table} row={row} column={column} />
            ))}
          </label>
        );
      })}
      <p class="note">
        Under each probability: {table.alpha ? "its 95% interval, then count + prior." : "its count."}
        {rows.length < total && ` These are ${rows.length} of ${amount(total)} rows.`}
        {states.length < node.states.length && ` Only the first ${mostStates} states are shown.`}
      </p>
    </div>
  );
}

function Cell({ state, table, row, column }: { state: string; table: TableReport; row: number; column: number }) {
  const parts = [table.probabilities, table.lower, table.upper, table.counts, table.alpha];
  const [probability, lower, upper, count, alpha] = parts.map((numbers) => numbers?.[row]?.[column] ?? undefined);
  const absent = table.lower ? "no interval" : "…";
  const interval = lower === undefined || upper === undefined ? absent : percentRange([lower, upper]);
  return (
    <span class="cell">
      <span class="name" style={{ borderColor: stateColor(column) }}>
        {state}
      </span>
      <b>{probability === undefined ? "–" : percent(probability)}</b>
      {alpha !== undefined && <small class="interval">{interval}</small>}
      <small class="count">
        {amount(count ?? 0)}
        {alpha !== undefined && ` + ${amount(alpha)}`}
      </small>
    </span>
  );
}
