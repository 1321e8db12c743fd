import type { Call } from "../api/client";
import { dataTypeOf, fileHeaders } from "../api/files";
import { isDynamic } from "../api/models";
import type { Model } from "../api/types";
import { type Choice, ChoiceField, type Fields, ListField, TextField } from "../ui/fields";
import type { Transfer } from "../ui/Upload";

export const dataKinds = "CSV, Excel, Parquet or JSON";

const headers: Choice[] = [
  ["", "is found out"],
  ["true", "names the columns"],
  ["false", "is a row of data"],
];

/** The options of every route that takes rows. */
export function RowFields() {
  return (
    <>
      <ListField name="ignore" label="Columns to ignore" />
      <ChoiceField name="header" label="The first line" choices={headers} />
      <TextField name="sheet" label="Sheet of a workbook" placeholder="the first" />
      <CharsetField />
    </>
  );
}

export function CharsetField() {
  return <TextField name="charset" label="Charset" placeholder="utf-8" />;
}

export function WeightField() {
  return <TextField name="weight" label="Column of weights" />;
}

export function SequenceField({ model }: { model: Model }) {
  if (!isDynamic(model)) return null;
  return <TextField name="sequence" label="Column that tells sequences apart" placeholder="none: one sequence" />;
}

export function UnknownField({ canAdd }: { canAdd?: boolean }) {
  const choices: Choice[] = [
    ["", "is an error"],
    ["missing", "is missing"],
  ];
  if (canAdd) choices.push(["add", "becomes a state"]);
  return <ChoiceField name="unknown" label="A value that is no state" choices={choices} />;
}

/** The text of some fields, as query parameters of the same names. */
export function parametersOf(fields: Fields, names: string[]): Record<string, string> {
  return Object.fromEntries(names.map((name) => [name, fields.text(name)]));
}

/** A request that sends rows. Of the fields above, those that the form lacks are empty, and so left out. */
export function rowsCall(transfer: Transfer, fields: Fields, more: Call): Call {
  return {
    ...transfer,
    headers: { ...fileHeaders(transfer.file, dataTypeOf(transfer.file), fields.text("charset")), ...more.headers },
    query: {
      ignore: fields.list("ignore"),
      ...parametersOf(fields, ["header", "sheet", "weight", "unknown", "sequence"]),
      ...more.query,
    },
  };
}
