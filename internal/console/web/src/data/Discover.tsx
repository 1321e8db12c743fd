import { requestJSON } from "../api/client";
import type { Job } from "../api/types";
import { readOnly } from "../state/server";
import { type Choice, ChoiceField, type Fields, TextField } from "../ui/fields";
import { type Transfer, Upload } from "../ui/Upload";
import { dataKinds, RowFields, rowsCall, WeightField } from "./rows";
import { type Preview, Search } from "./Search";

const cases: Choice[] = [
  ["", "are an error"],
  ["fold", "are one state"],
  ["keep", "are different states"],
];

/** A search for a network without arrows only reads the table, and says what becomes of each column. */
async function preview(transfer: Transfer, fields: Fields): Promise<Preview> {
  const dynamic = fields.text("dynamic") || (fields.text("sequence") && "true");
  const call = rowsCall(transfer, fields, { query: { case: fields.text("case"), dynamic } });
  const { result } = await requestJSON<Job>("POST", "v1/structures", {
    ...call,
    headers: { ...call.headers, Prefer: "wait=3600" },
    query: { ...call.query, max_parents: "0", alpha: "1" },
  });
  if (!result) throw new Error("The server stopped before it had read the table.");
  return { file: transfer.file, call, result, dynamic: dynamic !== "" };
}

const rowKinds: Choice[] = [
  ["", "separate cases"],
  ["true", "steps in time"],
];

/** Takes a table, and shows its columns before a network is found for it. */
export function Discover() {
  return (
    <section class="card wide">
      <h2>I have data</h2>
      <p class="note">See what becomes of each column, choose one to predict, and get a network with its evaluation.</p>
      <Upload
        id="discover"
        prompt="Drop a table of cases"
        kinds={dataKinds}
        disabled={readOnly.value}
        send={preview}
        outcome={(table, alone) => <Search preview={table} opens={alone} />}
        options={
          <>
            <ChoiceField name="case" label="Values like Yes and YES" choices={cases} />
            <RowFields />
            <WeightField />
            <ChoiceField name="dynamic" label="The rows are" choices={rowKinds} />
            <TextField name="sequence" label="Column that tells sequences apart" />
          </>
        }
      />
    </section>
  );
}
