import { modelPath, requestJSON, respondAsync } from "../api/client";
import type { Model, Receipt } from "../api/types";
import { change } from "../edit/change";
import { readOnly, refreshModels } from "../state/server";
import { type Fields, Form, NumberField, Once } from "../ui/fields";
import { amount, counted, numberIn } from "../ui/format";
import { useAction } from "../ui/hooks";
import { Problem } from "../ui/Problem";
import { type Transfer, Upload } from "../ui/Upload";
import { JobCard } from "./JobCard";
import { dataKinds, RowFields, rowsCall, SequenceField, UnknownField, WeightField } from "./rows";

export function Learn({ model }: { model: Model }) {
  const undecided =
    model.strength === undefined &&
    model.nodes.some((node) => node.table && !node.fixed && node.strength === undefined);

  async function send(transfer: Transfer, fields: Fields) {
    // If an answer is lost, sending again must not count the rows twice.
    const headers = { ...respondAsync, "Idempotency-Key": transfer.key };
    const call = rowsCall(transfer, fields, { headers, query: { fade: `${fields.number("fade") ?? ""}` } });
    const receipt = await requestJSON<Receipt>("POST", modelPath(model.name, "/samples"), call);
    await refreshModels();
    return receipt;
  }

  return (
    <>
      <h2>Learn</h2>
      <p class="note">One column per node, one row per case. Cells may be empty.</p>
      {undecided && <StrengthForm model={model} />}
      <Upload
        id="learn"
        prompt="Drop a data file to learn from it"
        kinds={dataKinds}
        disabled={readOnly.value}
        send={send}
        outcome={(receipt) => <ReceiptView receipt={receipt} />}
        options={
          <>
            <RowFields />
            <WeightField />
            <UnknownField canAdd />
            <NumberField name="fade" label="Fade older data by a factor" />
          </>
        }
      >
        <SequenceField model={model} />
      </Upload>
    </>
  );
}

function ReceiptView({ receipt }: { receipt: Receipt }) {
  const { rows, incomplete_rows: incomplete, ignored_columns: ignored, version, job } = receipt;
  const unknown = Object.entries(receipt.unknown_cells ?? {}).map(([node, cells]) => `${amount(cells)} in ${node}`);
  const added = Object.entries(receipt.added_states ?? {}).map(([node, states]) => `${states.join(", ")} of ${node}`);
  return (
    <>
      <p class="receipt">
        Learned {counted(rows, "row")}
        {incomplete > 0 && `, ${amount(incomplete)} with gaps`}, as version {version}.
        {ignored.length > 0 && ` Ignored columns: ${ignored.join(", ")}.`}
        {unknown.length > 0 && ` Values taken as missing: ${unknown.join(", ")}.`}
        {added.length > 0 && ` New states: ${added.join("; ")}.`}
        {!!receipt.skipped_lines?.length && ` Skipped lines: ${receipt.skipped_lines.join(", ")}.`}
      </p>
      {job && <JobCard key={job.id} id={job.id} />}
    </>
  );
}

/** Asks what an imported network's tables are worth, without which the server takes no data. */
function StrengthForm({ model }: { model: Model }) {
  const action = useAction<void>();
  const apply = (fields: Fields) =>
    change(model, "setting the strength", { strength: numberIn(fields.text("strength")) });
  return (
    <Form id="strength" onSubmit={(fields) => action.run(() => apply(fields))}>
      <fieldset class="notice" disabled={readOnly.value}>
        <p>This network came with its tables. Before it can learn, say how far data should move them.</p>
        <NumberField name="strength" label="Observations that each row is worth" initial={10} />
        <Once>Set the strength</Once>
        <Problem error={action.error} />
      </fieldset>
    </Form>
  );
}
