import { allParents, isChance, isDynamic, namesOf } from "../api/models";
import type { Model, NodeDefinition, TableReport } from "../api/types";
import { scopeOf } from "../graph/scope";
import { go, linkTo } from "../state/address";
import { clickVerb, findings, toggleFinding } from "../state/findings";
import { amount } from "../ui/format";
import { useAnswer } from "../ui/hooks";
import { Problem } from "../ui/Problem";
import { describePrior, PriorForm } from "./PriorForm";
import { RowChooser, RowList, useRow } from "./RowChooser";
import { RowView } from "./RowView";
import { axesOf, condition, parentsOf, readTable } from "./rows";
import { TableView } from "./TableView";

interface Props {
  model: Model;
  node: NodeDefinition;
  onFind(name: string): void;
}

/** All about one node. Give it a key that changes with the node and the shape of its table. */
export function NodePanel({ model, node, onFind }: Props) {
  const children = model.nodes.filter((other) => allParents(other).includes(node.name));
  return (
    <article id="node">
      <header class="row">
        <h2>{node.name}</h2>
        {node.kind !== "utility" && !isDynamic(model) && <FindingChoice node={node} />}
      </header>
      {node.description && <p class="note">{node.description}</p>}
      <Relatives title="Parents" names={[...new Set(allParents(node))]} onFind={onFind} />
      <Relatives title="Children" names={namesOf(children)} onFind={onFind} />
      {model.nodes.length > 12 && scopeOf(model.nodes).center !== node.name && (
        <button id="around" type="button" onClick={() => go(linkTo({ around: node.name }))}>
          Draw only its neighbours
        </button>
      )}
      {isChance(node) && <Chances model={model} node={node} />}
      {!!node.previous?.length && <FirstStep model={model} node={node} />}
      {node.kind === "decision" && (
        <p>
          A decision, taken knowing its parents. Its best policy is under{" "}
          <a href={linkTo({ panel: "decide" })}>Decide</a>.
        </p>
      )}
      {node.utilities && (
        <RowList
          id="utilities"
          parents={parentsOf(model, node)}
          title="Utility"
          text={(row) => amount(node.utilities?.[row] ?? 0)}
        />
      )}
    </article>
  );
}

/** The numbers do not wait for their intervals, which are slow after incomplete rows. */
function useTable(model: Model, name: string) {
  const plain = useAnswer((signal) => readTable(model, name, false, signal), [], model);
  const full = useAnswer<TableReport>((signal) => readTable(model, name, true, signal), [], model);
  const table = full.value && !full.error && !(full.loading && model.fit) ? full.value : plain.value;
  return { table, error: plain.error ?? full.error };
}

function Chances({ model, node }: Omit<Props, "onFind">) {
  const parents = parentsOf(model, node);
  const [row, setRow] = useRow(parents);
  const { table, error } = useTable(model, node.name);
  return (
    <>
      <Problem error={error} />
      {table && (
        <>
          <RowChooser parents={parents} row={row} onChoose={setRow} />
          <TableView id="table" node={node} parents={parents} table={table} selected={row} onSelect={setRow} />
          {table.alpha && (
            <>
              <h3>{parents.length > 0 ? `When ${condition(parents, row)}` : "What the data allows"}</h3>
              <RowView model={model} node={node} table={table} row={row} />
            </>
          )}
          <h3>Prior</h3>
          <p id="prior-now">{describePrior(model, node)}</p>
          <PriorForm key={node.fixed} model={model} node={node} table={table} />
        </>
      )}
    </>
  );
}

function FirstStep({ model, node }: Omit<Props, "onFind">) {
  const parents = axesOf(model, node.parents ?? []);
  const [row, setRow] = useRow(parents);
  const { table } = useTable(model, `${node.name}@0`);
  return (
    <>
      <h3>At the first step</h3>
      <RowChooser parents={parents} row={row} onChoose={setRow} />
      {table && <TableView id="first-step" node={node} parents={parents} table={table} selected={row} />}
    </>
  );
}

function Relatives({ title, names, onFind }: { title: string; names: string[]; onFind: Props["onFind"] }) {
  if (names.length === 0) return null;
  return (
    <p class="relatives">
      <span class="note">{title}</span>
      {names.map((name) => (
        <button key={name} type="button" class="quiet" onClick={() => onFind(name)}>
          {name}
        </button>
      ))}
    </p>
  );
}

/** Sets the node's finding. Unlike its card, this lists every state, however many there are. */
function FindingChoice({ node }: { node: NodeDefinition }) {
  const present = findings.value.find((finding) => finding.node === node.name);
  function choose(state: string) {
    if (state) toggleFinding({ verb: present?.verb ?? clickVerb.value, node: node.name, state });
    else if (present) toggleFinding(present);
  }
  return (
    <select
      aria-label={present?.verb === "do" ? "The state that is forced" : "Evidence on this node"}
      value={present?.state ?? ""}
      onChange={(event) => choose(event.currentTarget.value)}
    >
      <option value="">no evidence</option>
      {node.states.map((state) => (
        <option key={state} value={state}>
          {present?.verb === "do" ? `do: ${state}` : state}
        </option>
      ))}
    </select>
  );
}
