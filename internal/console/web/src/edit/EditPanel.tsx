import { isChance, namesOf, withDescendants } from "../api/models";
import type { Kind, Model, NodeDefinition } from "../api/types";
import { address, goLater, linkTo } from "../state/address";
import { readOnly } from "../state/server";
import {
  type Choice,
  ChoiceField,
  Chooser,
  choicesOf,
  type Fields,
  Form,
  ListField,
  Once,
  TextField,
} from "../ui/fields";
import { useAction } from "../ui/hooks";
import { Problem } from "../ui/Problem";
import { canLag } from "./canvas";
import { addArrow, addNode, arrange, type Lag, removeArrow, removeNode, renameNode, setStates } from "./edits";
import { TableEditor } from "./TableEditor";

const kinds: Choice[] = [
  ["chance", "a chance node"],
  ["decision", "a decision"],
  ["utility", "a utility"],
];

interface Props {
  model: Model;
  node: NodeDefinition;
}

export function EditPanel({ model, node }: { model: Model; node?: NodeDefinition }) {
  const adding = useAction<void>();
  async function add(fields: Fields) {
    const [go, name, states] = [
      goLater(),
      fields.text("name").trim(),
      fields.list("states").map((state) => state.trim()),
    ];
    if (!name) throw new Error("Give the node a name.");
    await addNode(model, name, (fields.text("kind") || "chance") as Kind, states.length > 0 ? states : ["no", "yes"]);
    go(linkTo({ node: name, around: address.around.value && name }));
  }
  return (
    <fieldset id="edit" disabled={readOnly.value}>
      <Form id="add-node" onSubmit={(fields) => adding.run(() => add(fields))}>
        <TextField key={model.nodes.length} name="name" label="A new node's name" />
        <details>
          <summary>Its kind and states</summary>
          {!canLag(model) && <ChoiceField name="kind" label="It is" choices={kinds} />}
          <ListField name="states" label="States" placeholder={"no\nyes"} />
        </details>
        <div class="row">
          <Once>Add the node</Once>
          {model.nodes.some(({ position }) => position) && (
            <Once id="arrange" onClick={() => adding.run(() => arrange(model))}>
              Arrange all
            </Once>
          )}
        </div>
        <Problem error={adding.error} />
      </Form>
      <p class="note">
        Click a node to edit it, and drag it to move it. Drag from its dot to another node to draw an arrow. Every
        change is saved at once, and can be undone.
      </p>
      {node && <NodeEditor key={node.name} model={model} node={node} />}
    </fieldset>
  );
}

function NodeEditor({ model, node }: Props) {
  const action = useAction<void>();
  async function rename(fields: Fields) {
    const name = fields.text("name").trim();
    if (name !== node.name) await renameNode(model, node.name, name);
  }
  return (
    <section id="edit-node">
      <h2>{node.name}</h2>
      <Form id="rename" onSubmit={(fields) => action.run(() => rename(fields))}>
        <div class="row">
          <input name="name" aria-label="Name" required autocomplete="off" defaultValue={node.name} />
          <Once>Rename</Once>
          <button
            id="remove-node"
            type="button"
            class="danger"
            onClick={() => action.run(() => removeNode(model, node))}
          >
            Remove
          </button>
        </div>
      </Form>
      <Problem error={action.error} />
      {node.kind !== "utility" && <States key={JSON.stringify(node.states)} model={model} node={node} />}
      <Parents model={model} node={node} lag="parents" />
      {canLag(model) && <Parents model={model} node={node} lag="previous" />}
      {node.kind !== "decision" && <TableEditor model={model} node={node} />}
      {isChance(node) && !!node.previous?.length && <TableEditor model={model} node={node} first />}
    </section>
  );
}

function States({ model, node }: Props) {
  const action = useAction<void>();
  async function apply(fields: Fields) {
    const names = [...node.states.keys(), "new"].map((index) => fields.text(`state-${index}`).trim());
    if (names.slice(0, -1).includes("")) throw new Error("To remove a state, give it the name of another: they merge.");
    await setStates(model, node, names.filter(Boolean));
  }
  return (
    <Form id="states" onSubmit={(fields) => action.run(() => apply(fields))}>
      <h3>States</h3>
      <div class="states">
        {node.states.map((state, index) => (
          <input
            key={state}
            name={`state-${index}`}
            aria-label={`State ${index + 1}`}
            autocomplete="off"
            defaultValue={state}
          />
        ))}
        <input name="state-new" aria-label="A new state" placeholder="a new state" autocomplete="off" />
      </div>
      <div class="row">
        <Once>Save the states</Once>
        <span class="note">States with one name merge.</span>
      </div>
      <Problem error={action.error} />
    </Form>
  );
}

function Parents({ model, node, lag }: Props & { lag: Lag }) {
  const action = useAction<void>();
  const present = node[lag] ?? [];
  const barred = lag === "parents" ? withDescendants(model, [node.name]) : new Set();
  const possible = model.nodes.filter(
    ({ name, kind }) => kind !== "utility" && !barred.has(name) && !present.includes(name),
  );
  return (
    <div id={lag}>
      <h3>{lag === "parents" ? "Parents" : "Parents in the step before"}</h3>
      <div class="chips">
        {present.map((parent) => (
          <button
            key={parent}
            type="button"
            class="chip"
            aria-label={`Remove the arrow from ${parent}`}
            onClick={() => action.run(() => removeArrow(model, parent, node.name, lag))}
          >
            {parent}
          </button>
        ))}
      </div>
      <Chooser
        name="parent"
        label="Add an arrow from"
        choices={[["", "…"], ...choicesOf(namesOf(possible))]}
        value=""
        onChoose={(parent) => parent && action.run(() => addArrow(model, parent, node.name, lag))}
      />
      <Problem error={action.error} />
    </div>
  );
}
