// The server's advice is for programs. These are the page's own words for it, chosen by a problem's fields.
import { ApiError } from "./client";
import { type Failure, own } from "./types";

/** A value for a form's field that would settle a problem. */
export interface Remedy {
  title: string;
  field: string;
  value: string;
}

export interface Explanation {
  text: string;
  remedies?: Remedy[];
}

const remedy = (field: string, value: string, title: string): Remedy => ({ field, value, title });

function byOption({ option = "", column = "" }: Failure): Explanation | undefined {
  const advice: Record<string, Explanation> = {
    case: {
      text: "Are they the same?",
      remedies: [remedy("case", "fold", "They are one state"), remedy("case", "keep", "They are different states")],
    },
    header: {
      text: "Mend the file, or say how it begins.",
      remedies: [
        remedy("header", "true", "Only the first line is names"),
        remedy("header", "false", "Every line is data"),
      ],
    },
    charset: {
      text: "Save the file as UTF-8, or name its charset under Options.",
      remedies: [remedy("charset", "windows-1252", "Read it as Western European (Windows)")],
    },
    ignore: { text: "Mend the file, or skip the column.", remedies: [remedy("ignore", column, `Skip "${column}"`)] },
    states: { text: "Choose another, or give it a state for each value." },
    strength: { text: "Under Data, say how many observations each row of a table is worth." },
    algorithm: { text: "Choose another algorithm." },
    class: { text: "Choose a column to predict." },
    order: { text: "List every column in the order of the nodes, causes first." },
    name: { text: "Choose another name." },
  };
  return own(advice, option);
}

function byCode({ code, column }: Failure): Explanation | undefined {
  if (code === "too_complex") return { text: "More evidence, or fewer nodes, may make it fit." };
  if (code === "unknown_node" && column) return byOption({ code, column, detail: "", option: "ignore" });
  return undefined;
}

const unknownLabels = [
  remedy("unknown", "missing", "Take such values as missing"),
  remedy("unknown", "add", "Add them as new states"),
];

/** A detail says what is wrong, and after a semicolon outside quotes what would be right. It may join several. */
function causeIn(detail: string): string {
  const causes = detail.split(". And ").map((part) => part.match(/^(?:"(?:[^"\\]|\\.)*"|[^;])*/)?.[0]);
  return causes.join(". And ");
}

function sentence(text: string): string {
  return text.charAt(0).toUpperCase() + text.slice(1) + (/[.?]$/.test(text) ? "" : ".");
}

export function explain(error: Error): Explanation {
  if (!(error instanceof ApiError)) return { text: error.message };
  const { failure } = error;
  if (failure.option === "keep_rows")
    return {
      text:
        "A model that has rows with gaps, and does not keep the others, cannot divide its counts by a new parent. " +
        "Forget its data first, and send the rows again afterwards.",
    };
  if (failure.code === "key_reused") return { text: "The first attempt did arrive, and was taken with its options." };
  const advice = byOption(failure) ?? byCode(failure);
  if (advice) return { ...advice, text: `${sentence(causeIn(failure.detail))} ${advice.text}` };
  return { text: sentence(failure.detail), remedies: failure.code === "unknown_state" ? unknownLabels : [] };
}
