// Pattern search. It polls a step up and down each coordinate from the best point so far, in random order, and moves as
// soon as a poll does better. A round of polls that finds nothing halves the step.

import { hints, Ledger, log, numberOption, Outcome, Point, register, Space, Status, Strategy } from "./tunerd";

export * from "./tunerd/exports";

register((space: Space): Strategy => new PatternSearch(space));

class PatternSearch implements Strategy {
  // Steps are in the unit cube, where ranges, lists and permutations all look alike.
  private readonly firstStep: f64 = numberOption<f64>("step", 0.5, 1e-9, 1);
  private readonly lastStep: f64 = numberOption<f64>("min_step", 0.001, 1e-9, 1);
  private readonly ledger: Ledger;
  private hint: Point | null = bestHint();
  private best: Outcome | null = null;
  private step: f64 = 0;
  /** What is left of this round: 2 * i is a step up coordinate i, and 2 * i + 1 a step down. */
  private readonly polls: i32[] = [];
  private improved: bool = false;

  constructor(private readonly space: Space) {
    this.ledger = new Ledger(space);
  }

  ask(): Point | null {
    const hint = this.hint;
    this.hint = null;
    if (hint && this.ledger.take(hint)) return hint;
    const best = this.best;
    if (!best) return this.ledger.takeRandom();

    while (this.polls.length > 0 || this.beginRound()) {
      const poll = this.polls.splice(i32(Math.random() * this.polls.length), 1)[0];
      const position = this.space.encode(best.point);
      position[poll / 2] += poll % 2 == 0 ? this.step : -this.step;
      const point = this.space.decode(position);
      if (this.ledger.take(point)) return point;
    }
    // No step helps. Look further afield, until a better point starts the pattern again.
    return this.ledger.takeNear(best.point);
  }

  tell(outcome: Outcome): void {
    this.ledger.take(outcome.point);
    const best = this.best;
    if (outcome.status != Status.Ok || (best && outcome.loss >= best.loss)) return;
    log(`best loss ${outcome.loss} at ${outcome.point}`);
    this.best = outcome;
    this.improved = true;
    if (this.step < this.lastStep) this.step = this.firstStep;
  }

  private beginRound(): bool {
    if (!this.improved) this.step /= 2;
    this.improved = false;
    if (this.step < this.lastStep) return false;
    for (let poll = 0; poll < 2 * this.space.width; poll++) this.polls.push(poll);
    return this.polls.length > 0;
  }
}

function bestHint(): Point | null {
  const usable = hints().filter((hint) => hint.source == 0 && !isNaN(hint.loss));
  return usable.length > 0 ? usable.sort((a, b) => i32(Math.sign(a.loss - b.loss)))[0].point : null;
}
