// Logs what each part of the SDK says, and tries every point.

import * as tunerd from "./tunerd";
import { Ledger, log, Outcome, Point, Space, Status, Strategy } from "./tunerd";

export * from "./tunerd/exports";

tunerd.register((space: Space): Strategy => new Probe(space));

class Probe implements Strategy {
  private readonly ledger: Ledger;
  private readonly panics: bool = tunerd.numberOption<i32>("panic", 0, 0, 1) == 1;

  constructor(space: Space) {
    this.ledger = new Ledger(space);
    if (tunerd.textOption("hoard")) log(`${new ArrayBuffer(1 << 30).byteLength}`);
    const label = tunerd.textOption("label");
    if (label) describe(space, label);
  }

  ask(): Point | null {
    if (this.panics) throw new Error(`défaut ${42}`);
    return this.ledger.takeRandom();
  }

  tell(outcome: Outcome): void {
    this.ledger.take(outcome.point);
    if (outcome.status == Status.Ok) log(`ok ${outcome.point[0]} ${i32(outcome.loss)} ${outcome.measureSeconds > 0}`);
    if (outcome.status == Status.RunFailed) log(`failed ${outcome.point[0]}`);
  }
}

function describe(space: Space, label: string): void {
  const axes = space.axes;
  axes.forEach((axis) => log(`axis ${axis.name} ${axis.kind} ${axis.slot} ${axis.size}`));
  log(`values ${axes[0].text(1)} ${i32(axes[1].number(2))}`);
  log(`space ${space.width} ${i32(space.size())} ${space.rowCount()}`);
  const rows = space.rows(1, 1000);
  const second = space.next(space.next(null))!;
  log(`rows ${rows.length} ${space.rowIndex(second)} ${space.neighbours(second, 2).length}`);
  let kept = 0;
  for (let i = 0; i < rows.length; i++) kept += i32(space.decode(space.encode(rows[i])).join() == rows[i].join());
  log(`round trips ${kept}`);
  log(`middle ${axes[1].text(space.decode(new Float64Array(5).fill(0.5))[1])}`);
  log(`options ${label} ${tunerd.textOption("unset") == null}`);
  log(`budget ${tunerd.maxTrials()} ${tunerd.parallel()}`);
  const hints = tunerd.hints();
  for (let i = 0; i < hints.length; i++) {
    const hint = hints[i];
    log(`hint ${axes[0].text(hint.point[0])} ${hint.source} ${isNaN(hint.loss) ? -1 : i32(hint.loss)}`);
  }
}
