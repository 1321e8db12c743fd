import { csvParseRows } from "d3-dsv";
import { modelPath, requestBlob } from "../api/client";
import { saveAs, stemOf } from "../api/files";
import { namesOf } from "../api/models";
import type { Model } from "../api/types";
import { ChoiceField, choicesOf, type Fields, ListField } from "../ui/fields";
import { amount, counted } from "../ui/format";
import { type Transfer, Upload } from "../ui/Upload";
import { dataKinds, RowFields, rowsCall, SequenceField, UnknownField } from "./rows";

/** Counts the rows of predictions, and those with an error. */
function tally(csv: string): { rows: number; failed: number } {
  const counts = { rows: 0, failed: 0 };
  let errorColumn = 0;
  csvParseRows(csv, (cells, line) => {
    if (line === 0) errorColumn = cells.lastIndexOf("error");
    else if (cells[errorColumn]) counts.failed++;
    counts.rows = line;
    return null;
  });
  return counts;
}

function Outcome({ name, rows, failed }: { name: string; rows: number; failed: number }) {
  if (failed === 0)
    return (
      <p class="receipt">
        Downloaded {name}, with {counted(rows, "row")}.
      </p>
    );
  return (
    <p class="problem" role="alert">
      {amount(failed)} of {counted(rows, "row")} could not be predicted: the model holds them to be impossible, or too
      complex. The column "error" of {name} says which.
    </p>
  );
}

export function Predict({ model }: { model: Model }) {
  async function send(transfer: Transfer, fields: Fields) {
    const query = { target: fields.text("target"), keep: fields.list("keep") };
    const call = rowsCall(transfer, fields, { query, headers: { Accept: "text/csv" } });
    const name = `${stemOf(transfer.file)}-predictions.csv`;
    const predictions = await requestBlob("POST", modelPath(model.name, "/predict"), call);
    saveAs(name, predictions);
    return { name, ...tally(await predictions.text()) };
  }
  const targets = namesOf(model.nodes.filter(({ kind }) => kind !== "utility"));

  return (
    <>
      <h2>Predict</h2>
      <p class="note">Each row is taken as evidence, and you get a CSV of probabilities. Nothing is learned.</p>
      <Upload
        id="predict"
        prompt="Drop a data file to download predictions"
        kinds={dataKinds}
        send={send}
        outcome={(outcome) => <Outcome {...outcome} />}
        options={
          <>
            <ListField name="keep" label="Columns to carry through" />
            <RowFields />
            <UnknownField />
          </>
        }
      >
        <ChoiceField name="target" label="Node to predict" choices={[["", "every node"], ...choicesOf(targets)]} />
        <SequenceField model={model} />
      </Upload>
    </>
  );
}
