import { allParents, decides, isDynamic } from "../api/models";
import type { Model } from "../api/types";
import { linkTo } from "../state/address";
import { counted, sum } from "../ui/format";

/** What the panel shows until a node is chosen. */
export function Guide({ model }: { model: Model }) {
  const arrows = sum(model.nodes.map((node) => allParents(node).length));
  return (
    <article id="guide">
      <h2>{model.name}</h2>
      <p class="note">
        {counted(model.nodes.length, "node")} and {counted(arrows, "arrow")}. Each box is a variable, and an arrow says
        that one depends on another.
      </p>
      {decides(model) && (
        <p>
          A square box is a decision, and a pointed one a utility. The bars assume the best policies, which are under{" "}
          <a href={linkTo({ panel: "decide" })}>Decide</a>.
        </p>
      )}
      {isDynamic(model) && (
        <p>
          The graph is one step in time. Click a node to see its tables, or plot a sequence and its forecast under{" "}
          <a href={linkTo({ panel: "time" })}>Time</a>.
        </p>
      )}
      <ol hidden={isDynamic(model)}>
        <li>
          <b>Read the bars.</b> A bar is the probability of a state. The whisker on it is a 95% credible interval: how
          sure the model can be, given the data it has seen.
        </li>
        <li>
          <b>Click a state</b> to say that you <mark class="see">observed</mark> it, and every bar follows. Click again
          to take it back.
        </li>
        <li>
          <b>Shift+click</b> to <mark class="do">do</mark> it instead: force the state, so that its effects follow but
          not its causes.
        </li>
        <li>
          <b>Click a node's name</b> to see its table, and what it has learned.
        </li>
        <li>
          <b>Drop a file</b> under <a href={linkTo({ panel: "data" })}>Data</a> to learn more, and watch the whiskers
          shrink.
        </li>
        <li>
          <b>Go further</b> with the tabs above: ask why, edit the network, or judge its predictions.
        </li>
      </ol>
      <p class="note">
        Drag to pan, and scroll or pinch to zoom. The address holds the evidence, so you can share it, and Back undoes a
        click.
      </p>
      <p class="note">
        In the graph, <kbd>←</kbd> <kbd>→</kbd> choose a node, <kbd>↑</kbd> <kbd>↓</kbd> a state, and <kbd>Enter</kbd>{" "}
        clicks.
      </p>
    </article>
  );
}
