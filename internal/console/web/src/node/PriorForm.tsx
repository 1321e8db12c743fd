import { useState } from "preact/hooks";
import type { Model, NodeDefinition, TableReport, TableSource } from "../api/types";
import { change } from "../edit/change";
import { readOnly } from "../state/server";
import { type Choice, Chooser, type Fields, Form, Once } from "../ui/fields";
import { amount, counted, numberIn, sum } from "../ui/format";
import { useAction } from "../ui/hooks";
import { Problem } from "../ui/Problem";
import { rememberClamp, sourceBeforeClamp } from "./clamps";
import { readTable } from "./rows";

interface Option {
  title: string;
  /** The label of its number, if it takes one. */
  asks?: string;
  /** What to make sure of first. */
  question?: string;
  source(text: string): TableSource | Promise<TableSource>;
}

/** Reads "1" or "1 2.5 1". */
function numbersIn(text: string): number | number[] {
  const numbers = text
    .trim()
    .split(/[;,]?\s+|;/)
    .map(numberIn);
  return numbers.length === 1 ? (numbers[0] as number) : numbers;
}

/** What a node's prior can become, by the value of its choice. The first is preselected. */
function optionsOf(model: Model, node: NodeDefinition, hasCounts: boolean): Map<string, Option> {
  const options = new Map<string, Option>();
  const before = sourceBeforeClamp(model, node);
  const question = node.table && !before ? `This replaces the given table of ${node.name}. Go on?` : undefined;
  if (before) options.set("release", { title: "Release: as before the clamp", source: () => before });
  else if (node.fixed)
    options.set("", { title: "Choose…", source: () => Promise.reject(new Error("Choose a prior.")) });
  if (node.table) {
    const twice = "If this table was made from the rows that the model has learned, they will count twice. Go on?";
    options.set("strength", {
      title: "The given table",
      asks: "Observations that each row is worth",
      question: node.fixed && hasCounts ? twice : undefined,
      source: (text) => ({ strength: numberIn(text) }),
    });
  }
  options.set("alpha", {
    title: "Pseudo-counts",
    asks: "One number, or one per state with spaces between",
    question,
    source: (text) => ({ prior: { alpha: numbersIn(text) } }),
  });
  options.set("bdeu", {
    title: "BDeu",
    asks: "Equivalent sample size",
    question,
    source: (text) => ({ prior: { bdeu: numberIn(text) } }),
  });
  options.set("learned", { title: "Learned from the counts", question, source: () => ({ prior: { learned: true } }) });
  if (node.fixed) return options;
  if (node.table) options.set("given", { title: "Clamp as given", source: () => ({ fixed: true }) });
  // The table is read anew, as the one on show may be out of date.
  const clamp = async () => ({
    table: (await readTable(model, node.name, false)).probabilities as number[][],
    fixed: true,
  });
  return options.set("clamp", { title: "Clamp as it is now", question, source: clamp });
}

/** Says in words where a node's table comes from. */
export function describePrior(model: Model, node: NodeDefinition): string {
  if (node.fixed) return "Clamped: data does not change this table.";
  if (node.table) {
    const strength = node.strength ?? model.strength;
    if (strength === undefined) return "A given table. It needs a strength or a clamp before the model can learn.";
    const worth = Array.isArray(strength) ? "its own number of observations" : counted(strength, "observation");
    return `A given table, each row worth ${worth}.`;
  }
  const { alpha = 1, bdeu, learned } = node.prior ?? model.prior ?? {};
  if (learned) return "Learned from the counts: each row borrows from those that are like it.";
  if (bdeu !== undefined) return `BDeu, worth ${counted(bdeu, "observation")} in all.`;
  return Array.isArray(alpha)
    ? "Pseudo-counts given cell by cell."
    : `A pseudo-count of ${amount(alpha)} in every cell.`;
}

export function PriorForm({ model, node, table }: { model: Model; node: NodeDefinition; table: TableReport }) {
  const options = optionsOf(
    model,
    node,
    table.counts.some((row) => sum(row) > 0),
  );
  const [picked, setPicked] = useState("");
  const chosen = options.has(picked) ? picked : ([...options.keys()][0] as string);
  const option = options.get(chosen) as Option;
  const action = useAction<void>();

  async function apply(fields: Fields) {
    const source = await option.source(fields.text("numbers"));
    if (option.question && !confirm(option.question)) return;
    if (source.fixed) rememberClamp(model, node, source.table ?? node.table);
    await change(model, `the prior of ${node.name}`, { nodes: [{ name: node.name, ...source }] });
  }

  return (
    <Form id="prior" onSubmit={(fields) => action.run(() => apply(fields))}>
      <fieldset disabled={readOnly.value}>
        <Chooser
          name="kind"
          label="Change to"
          choices={[...options].map(([name, { title }]): Choice => [name, title])}
          value={chosen}
          onChoose={setPicked}
        />
        {option.asks && (
          <label class="field">
            <span>{option.asks}</span>
            <input name="numbers" required autocomplete="off" />
          </label>
        )}
        <div class="row">
          <Once>Apply</Once>
          <span class="note">This replaces the node's prior. Its counts are kept.</span>
        </div>
        <Problem error={action.error} />
      </fieldset>
    </Form>
  );
}
