import { render } from "preact";
import { keepFocus } from "./ui/focus";
import { App } from "./views/App";
import "./styles/base.css";
import "./styles/page.css";
import "./styles/graph.css";
import "./styles/panel.css";
import "./styles/workbench.css";

// A file that misses a drop zone must not replace the page.
addEventListener("dragover", (event) => event.preventDefault());
addEventListener("drop", (event) => event.preventDefault());

keepFocus();
render(<App />, document.body);
