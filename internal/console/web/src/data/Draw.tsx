import { go, linkToModel } from "../state/address";
import { models, readOnly } from "../state/server";
import { type Choice, ChoiceField, type Fields, Form, Once, TextField } from "../ui/fields";
import { useAction } from "../ui/hooks";
import { Problem } from "../ui/Problem";

const subjects: Choice[] = [
  ["cases", "separate cases"],
  ["time", "steps in time"],
];

async function open(fields: Fields) {
  const name = fields.text("name").trim() || "untitled";
  if (!/^[A-Za-z0-9][A-Za-z0-9._-]{0,127}$/.test(name)) {
    throw new Error("A name has letters from A to Z, digits, dots, dashes and underscores, and no spaces.");
  }
  if (models.value?.some((model) => model.name === name)) throw new Error(`${name} exists. Choose another name.`);
  go(linkToModel(name, { panel: "edit", draft: fields.text("draft") }));
}

/** Opens an empty canvas. The model is made with its first node. */
export function Draw() {
  const action = useAction<void>();
  return (
    <section class="card">
      <h2>I know how it works</h2>
      <p class="note">Draw the nodes and arrows, then type the tables or learn them from data.</p>
      <Form id="draw" onSubmit={(fields) => action.run(() => open(fields))}>
        <fieldset disabled={readOnly.value}>
          <TextField name="name" label="Name of the model" placeholder="untitled" />
          <ChoiceField name="draft" label="It describes" choices={subjects} />
          <Once>Open an empty canvas</Once>
          <Problem error={action.error} />
        </fieldset>
      </Form>
    </section>
  );
}
