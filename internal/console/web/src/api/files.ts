import type { Call } from "./client";

/** The network formats that the server reads and writes. */
export const networkFormats = [
  { format: "json", extensions: ["json"], title: "Backup, with counts and rows" },
  { format: "bif", extensions: ["bif"], title: "BIF" },
  { format: "xmlbif", extensions: ["xml", "xmlbif", "bifxml"], title: "XMLBIF" },
  { format: "xdsl", extensions: ["xdsl"], title: "GeNIe" },
  { format: "net", extensions: ["net"], title: "Hugin" },
  { format: "dne", extensions: ["dne", "dnet"], title: "Netica" },
  { format: "dsc", extensions: ["dsc"], title: "MSBNx" },
  { format: "uai", extensions: ["uai"], title: "UAI" },
];

const dataTypes = new Map([
  ["csv", "text/csv"],
  ["txt", "text/csv"],
  ["tsv", "text/tab-separated-values"],
  ["json", "application/json"],
  ["ndjson", "application/x-ndjson"],
  ["jsonl", "application/x-ndjson"],
  ["parquet", "application/vnd.apache.parquet"],
  ["xlsx", "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"],
]);

/** Splits a name such as "alarm.bif.gz". */
function describe(file: File) {
  const [, stem = "", extension = "", packing] = file.name.match(/^(.*?)(?:\.([^.]*))??(?:\.(gz|zst))?$/is) ?? [];
  const encoding = packing && (packing.toLowerCase() === "gz" ? "gzip" : "zstd");
  return { stem, extension: extension.toLowerCase(), encoding };
}

export function stemOf(file: File): string {
  return describe(file).stem;
}

/** A valid model name that resembles the file's. */
export function modelNameOf(file: File): string {
  const name = stemOf(file).replace(/[^A-Za-z0-9._-]+/g, "-");
  return name.replace(/^[._-]+/, "").slice(0, 128) || "model";
}

function unknownKind(file: File, extensions: string[]): Error {
  const endings = extensions.map((extension) => `.${extension}`).join(", ");
  return new Error(`The name "${file.name}" does not say what the file holds. It should end in one of ${endings}.`);
}

export function networkFormatOf(file: File): string {
  const found = networkFormats.find(({ extensions }) => extensions.includes(describe(file).extension));
  if (found) return found.format;
  throw unknownKind(
    file,
    networkFormats.flatMap(({ extensions }) => extensions),
  );
}

export function dataTypeOf(file: File): string {
  const type = dataTypes.get(describe(file).extension);
  if (type) return type;
  throw unknownKind(file, [...dataTypes.keys()]);
}

/** The headers that say how to read a file. */
export function fileHeaders(file: File, type: string, charset: string): Call["headers"] {
  const { encoding } = describe(file);
  return {
    "Content-Type": charset ? `${type}; charset=${charset}` : type,
    ...(encoding && { "Content-Encoding": encoding }),
  };
}

/** A browser cannot read a file that has been saved again since it was chosen, and would blame the server. */
export async function checkReadable(file: File): Promise<void> {
  const reader = file.stream().getReader();
  try {
    await reader.read();
    await reader.cancel();
  } catch {
    throw new Error("The file has changed since it was chosen, or cannot be read. Drop it here again.");
  }
}

export function saveAs(name: string, content: Blob): void {
  const link = document.createElement("a");
  link.href = URL.createObjectURL(content);
  link.download = name;
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}
