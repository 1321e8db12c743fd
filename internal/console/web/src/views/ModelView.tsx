import { useState } from "preact/hooks";
import { hasCode, isOutage } from "../api/client";
import { decides, isDynamic, readModel } from "../api/models";
import type { Model } from "../api/types";
import { Decide } from "../ask/Decide";
import { Judge } from "../ask/Judge";
import { Time } from "../ask/Time";
import { Why } from "../ask/Why";
import { Fit } from "../data/Fit";
import { Learn } from "../data/Learn";
import { Manage } from "../data/Manage";
import { Predict } from "../data/Predict";
import { EditPanel } from "../edit/EditPanel";
import { Network } from "../graph/Network";
import { scopeOf } from "../graph/scope";
import { NodePanel } from "../node/NodePanel";
import { parentsOf } from "../node/rows";
import { address, linkTo, selectNode } from "../state/address";
import { models, recoveries } from "../state/server";
import { amount, counted } from "../ui/format";
import { useAnswer } from "../ui/hooks";
import { Problem } from "../ui/Problem";
import { Guide } from "./Guide";

const exists = (model: Model) => model.nodes.length > 0;

const panels = [
  { panel: "", title: "Node", suits: exists },
  { panel: "why", title: "Why", suits: (model: Model) => exists(model) && !isDynamic(model) },
  { panel: "decide", title: "Decide", suits: decides },
  { panel: "time", title: "Time", suits: isDynamic },
  { panel: "edit", title: "Edit", suits: () => true },
  { panel: "data", title: "Data", suits: exists },
  { panel: "judge", title: "Judge", suits: exists },
  { panel: "export", title: "Manage", suits: exists },
];

/** Reads a model again whenever the list of models says that it has changed, and after an outage. */
function useModel(name: string) {
  const listed = models.value?.find((model) => model.name === name);
  const drafted = !listed && address.draft.value !== "";
  // Behind a load balancer, the replica that answers may not yet have the version that another one listed.
  const headers = listed && { "Bayesd-Min-Version": `${listed.version}` };
  return useAnswer(
    async (signal): Promise<Model> =>
      drafted ? { name, version: 0, rows: 0, pending_rows: 0, nodes: [] } : readModel(name, { headers, signal }),
    [drafted],
    JSON.stringify([listed, recoveries.value]),
  );
}

/** One model: its network, and a panel beside it. Give it the model's name as its key. */
export function ModelView({ name }: { name: string }) {
  const { value: model, error } = useModel(name);
  const [sought, setSought] = useState<{ name: string }>();
  if (!model || (hasCode(error, "not_found") && !address.draft.value)) {
    return (
      <main class="sheet">
        <Problem error={error} />
      </main>
    );
  }

  const find = (node: string) => {
    selectNode(node, scopeOf(model.nodes).center ? { around: node } : {});
    setSought({ name: node });
  };
  const offered = panels.filter(({ suits }) => suits(model));
  const shown = (offered.find(({ panel }) => panel === address.panel.value) ?? offered[0])?.panel;
  const node = model.nodes.find((node) => node.name === address.node.value || model.nodes.length === 1);
  const shape =
    node && JSON.stringify([node.name, node.states, parentsOf(model, node).map(({ name, states }) => [name, states])]);

  return (
    <main id="model">
      <Network model={model} sought={sought} onFind={find} />
      <aside>
        <nav class="tabs" aria-label="Panels">
          {offered.map(({ panel, title }) => (
            <a key={panel} href={linkTo({ panel })} aria-current={shown === panel ? "page" : undefined}>
              {title}
            </a>
          ))}
        </nav>
        <div class="panel">
          {!isOutage(error) && <Problem error={error} />}
          {shown === "" &&
            (node ? <NodePanel key={shape} model={model} node={node} onFind={find} /> : <Guide model={model} />)}
          {shown === "why" && <Why model={model} />}
          {shown === "decide" && <Decide model={model} />}
          {shown === "edit" && <EditPanel model={model} node={node} />}
          {shown === "export" && <Manage model={model} />}
          {/* Hidden and not removed, so that an upload keeps its progress and outcome. */}
          <div hidden={shown !== "data"}>
            <Learn model={model} />
            <Fit model={model} />
            <Predict model={model} />
          </div>
          <div hidden={shown !== "judge"}>
            <Judge model={model} />
          </div>
          <div hidden={shown !== "time"}>{isDynamic(model) && <Time model={model} />}</div>
        </div>
        <p id="status" class="note">
          {counted(model.rows, "row")}
          {model.pending_rows > 0 && ` (${amount(model.pending_rows)} pending)`} · version {model.version}
        </p>
      </aside>
    </main>
  );
}
