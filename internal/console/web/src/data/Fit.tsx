import { useState } from "preact/hooks";
import { modelPath, requestJSON, respondAsync } from "../api/client";
import type { Job, Model } from "../api/types";
import { readOnly } from "../state/server";
import { type Fields, Form, NumberField, Once } from "../ui/fields";
import { counted } from "../ui/format";
import { useAction } from "../ui/hooks";
import { Problem } from "../ui/Problem";
import { JobCard } from "./JobCard";

const options = { max_iterations: "Most iterations", tolerance: "Tolerance", restarts: "Starts", seed: "Seed" };

function status({ fit, pending_rows: pending }: Model): string {
  if (pending > 0) return `${counted(pending, "row")} with gaps ${pending === 1 ? "waits" : "wait"} for a fit.`;
  if (fit?.stale) return "The model has changed since its last fit.";
  return fit?.converged ? "The last fit converged." : "The last fit stopped before it converged.";
}

/** Runs EM. Shown only for a model that holds incomplete rows. */
export function Fit({ model }: { model: Model }) {
  const action = useAction<Job>();
  const [running, setRunning] = useState(false);
  if (!model.fit && model.pending_rows === 0) return null;

  async function start(fields: Fields) {
    const json = Object.fromEntries(Object.keys(options).map((name) => [name, fields.number(name)]));
    const job = await requestJSON<Job>("POST", modelPath(model.name, "/fit"), { json, headers: respondAsync });
    setRunning(true);
    return job;
  }

  return (
    <Form id="fit" onSubmit={(fields) => running || action.run(() => start(fields))}>
      <h2>Fit</h2>
      <p class="note">Rows with gaps enter the tables through EM. {status(model)}</p>
      <fieldset disabled={readOnly.value}>
        <Once>Run a fit</Once>
        <Problem error={action.error} />
        {action.value && <JobCard key={action.value.id} id={action.value.id} onEnd={() => setRunning(false)} />}
        <details>
          <summary>Options</summary>
          {Object.entries(options).map(([name, label]) => (
            <NumberField key={name} name={name} label={label} />
          ))}
        </details>
      </fieldset>
    </Form>
  );
}
