import { useState } from "preact/hooks";
import { modelPath, requestJSON } from "../api/client";
import type { Model, NodeDefinition, TableReport } from "../api/types";
import { readOnly, refreshModels } from "../state/server";
import { type Fields, Form } from "../ui/fields";
import { amount, counted } from "../ui/format";
import { useAction } from "../ui/hooks";
import { Problem } from "../ui/Problem";

interface Kind {
  title: string;
  /** The label of its number, if it takes one. */
  asks?: string;
  needsTable?: boolean;
  patch(numbers: number | number[], table: TableReport): object;
}

const kinds = {
  alpha: {
    title: "Pseudo-counts",
    asks: "One number, or one per state",
    patch: (alpha) => ({ prior: { alpha } }),
  },
  bdeu: { title: "BDeu", asks: "Equivalent sample size", patch: (bdeu) => ({ prior: { bdeu } }) },
  learned: { title: "Learned from the counts", patch: () => ({ prior: { learned: true } }) },
  strength: {
    title: "The given table",
    asks: "Observations that each row is worth",
    needsTable: true,
    patch: (strength) => ({ strength }),
  },
  given: { title: "Clamp as given", needsTable: true, patch: () => ({ fixed: true }) },
  clamp: {
    title: "Clamp as it is now",
    patch: (_, { probabilities }) => ({ table: probabilities, fixed: true }),
  },
} satisfies Record<string, Kind>;

/** Says in words where a node's table comes from. */
export function describePrior(model: Model, node: NodeDefinition): string {
  if (node.fixed) return "Clamped: data does not change this table.";
  if (node.table) {
    const strength = node.strength ?? model.strength;
    if (strength === undefined) return "A given table. It needs a strength or a clamp before the model can learn.";
    return `A given table, each row worth ${Array.isArray(strength) ? "its own number of observations" : counted(strength, "observation")}.`;
  }
  const { alpha = 1, bdeu, learned } = node.prior ?? model.prior ?? {};
  if (learned) return "Learned from the counts: each row borrows from those that are like it.";
  if (bdeu !== undefined) return `BDeu, worth ${counted(bdeu, "observation")} in all.`;
  return Array.isArray(alpha)
    ? "Pseudo-counts given cell by cell."
    : `A pseudo-count of ${amount(alpha)} in every cell.`;
}

/** Reads "1" or "1, 2.5, 1". */
function numbersIn(fields: Fields): number | number[] {
  const numbers = fields.list("numbers").map(Number);
  if (!numbers.every(Number.isFinite))
    throw new Error("Write a number, such as 0.5, or several with commas between them.");
  return numbers.length === 1 ? (numbers[0] as number) : numbers;
}

export function PriorForm({ model, node, table }: { model: Model; node: NodeDefinition; table: TableReport }) {
  const [chosen, setChosen] = useState(node.table ? "strength" : "alpha");
  const offered = Object.entries<Kind>(kinds).filter(([, { needsTable }]) => node.table || !needsTable);
  const kind: Kind = offered.find(([name]) => name === chosen)?.[1] ?? kinds.alpha;
  const action = useAction<void>();

  async function apply(fields: Fields) {
    const json = { nodes: [{ name: node.name, ...kind.patch(numbersIn(fields), table) }] };
    await requestJSON("PATCH", modelPath(model.name), { json });
    await refreshModels();
  }

  return (
    <Form id="prior" onSubmit={(fields) => action.run(() => apply(fields))}>
      <fieldset disabled={readOnly.value}>
        <label class="field">
          <span>Change to</span>
          <select name="kind" value={chosen} onChange={(event) => setChosen(event.currentTarget.value)}>
            {offered.map(([name, { title }]) => (
              <option key={name} value={name}>
                {title}
              </option>
            ))}
          </select>
        </label>
        {kind.asks && (
          <label class="field">
            <span>{kind.asks}</span>
            <input name="numbers" required autocomplete="off" />
          </label>
        )}
        <div class="row">
          <button type="submit" disabled={action.loading}>
            Apply
          </button>
          <span class="note">This replaces the node's prior. Its counts are kept.</span>
        </div>
        <Problem error={action.error} />
      </fieldset>
    </Form>
  );
}
