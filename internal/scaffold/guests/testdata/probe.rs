//! Logs what each part of the SDK says, and tries every point.

use tunerd::{Ledger, Outcome, Point, Space, Status, Strategy, log, options};

tunerd::export!(Probe);

struct Probe {
    ledger: Ledger,
    panic: bool,
}

impl Strategy for Probe {
    fn start(space: Space) -> Self {
        let panic = options::count("panic", 0, 0..=1) == 1;
        if options::text("hoard").is_some() {
            std::hint::black_box(Vec::<u8>::with_capacity(1 << 29));
        }
        if let Some(label) = options::text("label") {
            describe(&space, &label);
        }
        Self { ledger: Ledger::new(&space), panic }
    }

    fn ask(&mut self) -> Option<Point> {
        assert!(!self.panic, "défaut {}", 42);
        self.ledger.take_random()
    }

    fn tell(&mut self, outcome: Outcome) {
        self.ledger.take(&outcome.point);
        match outcome.status {
            Status::Ok(loss) => {
                log!("ok {} {loss} {}", outcome.point[0], outcome.measure_seconds > 0.0)
            }
            Status::RunFailed => log!("failed {}", outcome.point[0]),
            _ => {}
        }
    }
}

fn describe(space: &Space, label: &str) {
    let axes = space.axes();
    for axis in axes {
        log!("axis {} {} {} {}", axis.name, axis.kind as i32, axis.slots.start, axis.size);
    }
    log!("values {} {}", axes[0].text(1), axes[1].number(2));
    log!("space {} {} {}", space.width(), space.size(), space.row_count().unwrap());
    let rows = space.rows(1, 1000);
    let second = space.next(&space.first().unwrap()).unwrap();
    let neighbours = space.neighbours(&second, 2);
    log!("rows {} {} {}", rows.len(), space.row_index(&second).unwrap(), neighbours.len());
    let kept = rows.iter().filter(|&row| space.decode(&space.encode(row)) == *row);
    log!("round trips {}", kept.count());
    log!("middle {}", axes[1].text(space.decode(&[0.5; 5])[1]));
    let unset = options::text("unset").is_none();
    log!("options {label} {unset}");
    log!("budget {} {}", tunerd::max_trials().unwrap(), tunerd::parallel());
    for hint in tunerd::hints() {
        let layout = axes[0].text(hint.point[0]);
        log!("hint {layout} {} {}", hint.source, hint.loss.unwrap_or(-1.0));
    }
}
