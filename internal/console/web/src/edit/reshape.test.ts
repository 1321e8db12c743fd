import assert from "node:assert/strict";
import { test } from "node:test";
import { dropped, kept, regroupedColumns, regroupedRows } from "./reshape";

const rows = [[1], [2], [3], [5], [6], [10]];

test("a dropped parent's rows are averaged", () => {
  assert.deepEqual(regroupedRows(rows, [dropped(2), kept(3)]).flat(), [3, 4, 6.5]);
  assert.deepEqual(regroupedRows(rows, [kept(2), dropped(3)]).flat(), [2, 7]);
});

test("merged and new states", () => {
  const groups = [[0, 2], [1], []];
  assert.deepEqual(regroupedRows(rows, [kept(2), { size: 3, groups }]).flat(), [2, 2, 2, 7.5, 6, 7]);
  assert.deepEqual(regroupedColumns([[0.25, 0.5, 0.25]], groups).flat(), [0.5, 0.5, 0]);
});
