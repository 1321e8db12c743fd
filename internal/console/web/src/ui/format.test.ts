import assert from "node:assert/strict";
import { test } from "node:test";
import { numberIn, percent } from "./format";

test("only certainty reads as 0% or 100%", () => {
  const texts = [0, 3e-9, 0.0003, 0.004, 0.4621, 0.9997, 1 - 1e-9, 1].map(percent);
  assert.deepEqual(texts, ["0%", "3e-7%", "0.030%", "0.40%", "46.2%", "99.97%", ">99.999%", "100%"]);
});

test("a number is read as it was meant, or refused", () => {
  assert.deepEqual(["0,5", " 1e3", "25 %", "−70", "0,125"].map(numberIn), [0.5, 1000, 0.25, -70, 0.125]);
  for (const text of ["1,000", "1,000.5", "", "0x10", "1e999", "1 2"]) assert.throws(() => numberIn(text), text);
});
