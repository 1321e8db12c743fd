import { useEffect } from "preact/hooks";
import { hasCode } from "../api/client";
import { Discover } from "../data/Discover";
import { Draw } from "../data/Draw";
import { Import } from "../data/Import";
import { address, go, linkTo } from "../state/address";
import { models, serverError, watchServer } from "../state/server";
import { Problem } from "../ui/Problem";
import { Header } from "./Header";
import { JobsView } from "./JobsView";
import { ModelView } from "./ModelView";
import { ReferenceView } from "./ReferenceView";
import { TokenView } from "./TokenView";

export function App() {
  useEffect(() => void watchServer(), []);

  // Without a model in the address, open one: the demonstration's sprinkler is the best first sight.
  const name = address.model.value;
  const first = (models.value?.find((model) => model.name === "sprinkler") ?? models.value?.[0])?.name;
  useEffect(() => {
    // An effect runs after the paint, by when the user may have opened another.
    if (!address.model.peek() && first) go(linkTo({ model: first }), "replaceState");
    document.title = name ? `${name} · bayesd` : "bayesd";
  }, [name, first]);

  const locked = hasCode(serverError.value, "unauthorized");
  return (
    <>
      <Header />
      {!locked && <Problem error={serverError.value} />}
      <View locked={locked} />
    </>
  );
}

function View({ locked }: { locked: boolean }) {
  const [view, name] = [address.view.value, address.model.value];
  if (view === "api") return <ReferenceView />;
  if (locked) return <TokenView />;
  if (!models.value) return null;
  if (view === "jobs") return <JobsView />;
  if (view === "new" || (!name && models.value.length === 0)) return <NewView />;
  return name ? <ModelView key={name} name={name} /> : null;
}

function NewView() {
  return (
    <main class="sheet">
      <h1>A new model</h1>
      <div class="cards">
        <Discover />
        <Import />
        <Draw />
      </div>
      {models.value?.length === 0 && (
        <p class="note">
          Just looking? Start the server with <code>--demo</code> to get some examples.
        </p>
      )}
    </main>
  );
}
