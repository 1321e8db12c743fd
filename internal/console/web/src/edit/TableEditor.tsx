import { tsvParseRows } from "d3-dsv";
import { useState } from "preact/hooks";
import { nodeNamed } from "../api/models";
import type { Estimates, Model, NodeDefinition, NodePatch, Table } from "../api/types";
import { pageAround, RowChooser, useRow } from "../node/RowChooser";
import { type Axis, axesOf, condition, parentsOf, readTable, rowCount } from "../node/rows";
import { type Fields, Form, NumberField, Once } from "../ui/fields";
import { counted, numberIn, sum } from "../ui/format";
import { useAction, useAnswer } from "../ui/hooks";
import { Problem } from "../ui/Problem";
import { change, overtaken } from "./change";

const pageSize = 12;

interface Props {
  model: Model;
  node: NodeDefinition;
  /** Edits the table of a sequence's first step. */
  first?: boolean;
}

/** Typed cells by row and column, and the node that they were typed over. */
interface Draft {
  cells: Map<string, string>;
  base: string;
}

const essenceOf = (model: Model, node?: NodeDefinition) =>
  JSON.stringify([{ ...node, position: 0 }, node && parentsOf(model, node).map(({ states }) => states)]);

function checkSums(table: Table, parents: Axis[]): void {
  const row = table.findIndex((cells) => Math.abs(sum(cells) - 1) > Math.min(0.02, 0.005 * cells.length));
  if (row < 0) return;
  const place = parents.length > 0 ? `When ${condition(parents, row)}, the` : "The";
  throw new Error(`${place} probabilities add up to ${Number(sum(table[row] ?? []).toPrecision(6))}, not to 1.`);
}

/** The grid of a node's probabilities or utilities. It takes a block pasted from a spreadsheet. */
export function TableEditor({ model, node, first }: Props) {
  const parents = first ? axesOf(model, node.parents ?? []) : parentsOf(model, node);
  const source = first ? (node.initial ?? {}) : node;
  const given = node.utilities?.map((utility) => [utility]) ?? source.table;
  const columns = node.utilities ? ["Utility"] : node.states;
  const essence = essenceOf(model, node);
  const learned = useAnswer(
    async (signal) =>
      given ? undefined : (await readTable(model, first ? `${node.name}@0` : node.name, false, signal)).probabilities,
    [essence],
    model,
  );
  const numbers: Estimates | undefined = given ?? learned.value;
  const [chosen, setChosen] = useRow(parents);
  const [draft, setDraft] = useState<Draft>();
  const action = useAction<void>();
  const strength = source.fixed ? undefined : (source.strength ?? model.strength ?? 10);

  function type(typed: [row: number, column: number, text: string][]) {
    const cells = new Map(draft?.cells);
    for (const [row, column, text] of typed) cells.set(`${row} ${column}`, text);
    setDraft({ cells, base: draft?.base ?? essence });
  }

  function paste(event: ClipboardEvent, row: number, column: number) {
    const block = tsvParseRows(event.clipboardData?.getData("text/plain") ?? "");
    if (block.flat().length < 2) return;
    event.preventDefault();
    action.run(async () => {
      const width = block[0]?.length ?? 0;
      if (row + block.length > rowCount(parents) || block.some((cells) => column + cells.length > columns.length)) {
        throw new Error(
          `${counted(block.length, "row")} of ${counted(width, "cell")} do not fit from here. Copy only the numbers.`,
        );
      }
      type(
        block.flatMap((cells, down) =>
          cells.map((text, across): [number, number, string] => [row + down, column + across, text]),
        ),
      );
    });
  }

  async function save(fields: Fields) {
    const table = Array.from({ length: rowCount(parents) }, (_, row) =>
      columns.map((_, column) => {
        const text = draft?.cells.get(`${row} ${column}`);
        return text === undefined ? (numbers?.[row]?.[column] ?? 0) : numberIn(text);
      }),
    );
    let patch: Omit<NodePatch, "name"> = { utilities: table.flat() };
    if (!node.utilities) {
      checkSums(table, parents);
      const worth = Array.isArray(strength) ? strength : fields.number("strength");
      const typed = worth === undefined ? { table, fixed: true } : { table, strength: worth };
      const twice = "These numbers become the prior, and the rows that the model has learned count on top. Go on?";
      if (!given && model.rows > 0 && worth !== undefined && !confirm(twice)) return;
      patch = first ? { initial: typed } : typed;
    }
    await change(model, `the table of ${node.name}`, (current) => {
      if (essenceOf(current, nodeNamed(current, node.name)) !== (draft?.base ?? essence)) throw overtaken();
      return { nodes: [{ name: node.name, ...patch }] };
    });
    setDraft(undefined);
  }

  const shown = (row: number, column: number) =>
    draft?.cells.get(`${row} ${column}`) ?? `${Number(numbers?.[row]?.[column]?.toPrecision(given ? 12 : 4) ?? 0)}`;
  if (!numbers) return <Problem error={learned.error} />;
  return (
    <Form id={first ? "first-cells" : "cells"} onSubmit={(fields) => action.run(() => save(fields))}>
      <h3>{node.utilities ? "Utilities" : first ? "Table of the first step" : "Table"}</h3>
      {rowCount(parents) > pageSize && <RowChooser parents={parents} row={chosen} onChoose={setChosen} />}
      <div class="scroller">
        <table class="figures grid">
          <thead>
            <tr>
              {parents.length > 0 && <th>When</th>}
              {columns.map((name) => (
                <th key={name}>{name}</th>
              ))}
            </tr>
          </thead>
          <tbody>
            {pageAround(parents, chosen, pageSize).map((row) => (
              <tr key={row}>
                {parents.length > 0 && <th>{condition(parents, row)}</th>}
                {columns.map((name, column) => (
                  <td key={name}>
                    <input
                      inputMode="decimal"
                      aria-label={`${name} ${condition(parents, row)}`}
                      value={shown(row, column)}
                      onInput={(event) => type([[row, column, event.currentTarget.value]])}
                      onPaste={(event) => paste(event, row, column)}
                    />
                  </td>
                ))}
              </tr>
            ))}
          </tbody>
        </table>
      </div>
      {!node.utilities && !Array.isArray(strength) && (
        <NumberField
          key={strength}
          name="strength"
          label="Observations that each row is worth; empty to clamp"
          initial={strength}
        />
      )}
      <div class="row">
        <Once>Save</Once>
        {draft ? (
          <button type="button" onClick={() => setDraft(undefined)}>
            Discard what is typed
          </button>
        ) : (
          <span class="note">Type, or paste cells from a spreadsheet.</span>
        )}
      </div>
      <Problem error={action.error} />
    </Form>
  );
}
