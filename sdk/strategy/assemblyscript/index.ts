// The SDK for tunerd strategies. A module's entry file has `export * from "./tunerd/exports"`, and calls register.

export { Axis, AxisKind } from "./axis";
export { Ledger } from "./ledger";
export { numberOption, rejectOption, textOption } from "./options";
export { Point } from "./point";
export { fail, Hint, hints, log, maxTrials, Outcome, parallel, register, Status, Strategy } from "./search";
export { Space } from "./space";
