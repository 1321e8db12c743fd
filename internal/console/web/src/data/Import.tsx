import { requestJSON } from "../api/client";
import { fileHeaders, modelNameOf, networkFormatOf } from "../api/files";
import type { Model } from "../api/types";
import { go, linkToModel } from "../state/address";
import { readOnly, refreshModels } from "../state/server";
import { ChoiceField, type Fields, TextField } from "../ui/fields";
import { useWhen } from "../ui/hooks";
import { type Transfer, Upload } from "../ui/Upload";
import { CharsetField } from "./rows";

async function send(transfer: Transfer, fields: Fields) {
  const { file } = transfer;
  const format = networkFormatOf(file);
  const name = fields.text("name") || modelNameOf(file);
  const query = { name, format: format === "json" ? "" : format, tables: fields.text("tables") };
  const headers = fileHeaders(file, "text/plain", fields.text("charset"));
  const model = await requestJSON<Model>("POST", "v1/models", { ...transfer, query, headers });
  await refreshModels();
  return model.name;
}

function Imported({ name, opens }: { name: string; opens: boolean }) {
  useWhen(opens, () => go(linkToModel(name)));
  return (
    <p class="receipt">
      Imported as <a href={linkToModel(name)}>{name}</a>.
    </p>
  );
}

export function Import() {
  return (
    <section class="card">
      <h2>I have a network</h2>
      <p class="note">Import it from GeNIe, Netica, Hugin, bnlearn or a bayesd backup.</p>
      <Upload
        id="import"
        prompt="Drop a network file"
        kinds="BIF, XMLBIF, XDSL, NET, DNE, DSC, UAI or JSON"
        disabled={readOnly.value}
        send={send}
        outcome={(name, alone) => <Imported name={name} opens={alone} />}
        options={
          <>
            <ChoiceField
              name="tables"
              label="The file's tables"
              choices={[
                ["", "keep them"],
                ["ignore", "drop them, to learn from data"],
              ]}
            />
            <CharsetField />
          </>
        }
      >
        <TextField name="name" label="Name of the model" placeholder="the file's name" />
      </Upload>
    </section>
  );
}
