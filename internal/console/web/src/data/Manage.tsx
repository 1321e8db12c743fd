import { modelPath, requestBlob, requestJSON } from "../api/client";
import { networkFormats, saveAs } from "../api/files";
import type { Model } from "../api/types";
import { goLater, linkToModel } from "../state/address";
import { readOnly, refreshModels } from "../state/server";
import { type Fields, Form, Once, TextField } from "../ui/fields";
import { useAction } from "../ui/hooks";
import { Problem } from "../ui/Problem";

const exportFormats = [...networkFormats, { format: "dot", extensions: ["dot"], title: "Graphviz" }];

/** Copies or exports a model, or removes it or its data. */
export function Manage({ model: { name } }: { model: Model }) {
  const download = useAction<void>();
  const copying = useAction<void>();
  const removal = useAction<void>();

  async function save(format: string, file: string) {
    saveAs(file, await requestBlob("GET", modelPath(name, "/export"), { query: { format } }));
  }

  async function copy(fields: Fields) {
    const [go, json] = [goLater(), { name: fields.text("name").trim() || `${name}-copy` }];
    await requestJSON("POST", modelPath(name, "/copy"), { json });
    await refreshModels();
    go(linkToModel(json.name));
  }

  async function forget() {
    if (!confirm(`Forget all the data that ${name} has learned? This cannot be undone.`)) return;
    await requestJSON("DELETE", modelPath(name, "/samples"));
    await refreshModels();
  }

  async function remove() {
    if (!confirm(`Delete ${name} with all its data? This cannot be undone.`)) return;
    const go = goLater();
    await requestJSON("DELETE", modelPath(name));
    await refreshModels();
    go("#");
  }

  return (
    <>
      <h2>Export</h2>
      <div id="exports">
        {exportFormats.map(({ format, extensions, title }) => (
          <button
            key={format}
            type="button"
            name={format}
            onClick={() => download.run(() => save(format, `${name}.${extensions[0]}`))}
          >
            {title} <span class="note">.{extensions[0]}</span>
          </button>
        ))}
      </div>
      <Problem error={download.error} />
      <h2>Copy</h2>
      <Form id="copy" onSubmit={(fields) => copying.run(() => copy(fields))}>
        <fieldset disabled={readOnly.value}>
          <TextField name="name" label="Name of the copy" placeholder={`${name}-copy`} />
          <Once>Copy it, with its data</Once>
          <Problem error={copying.error} />
        </fieldset>
      </Form>
      <h2>Remove</h2>
      <fieldset class="row" disabled={readOnly.value}>
        <button id="forget" type="button" class="danger" onClick={() => removal.run(forget)}>
          Forget all data
        </button>
        <button id="delete" type="button" class="danger" onClick={() => removal.run(remove)}>
          Delete the model
        </button>
      </fieldset>
      <Problem error={removal.error} />
    </>
  );
}
