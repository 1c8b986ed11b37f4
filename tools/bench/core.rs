//! Times the core as a Rust program calls it.

use idempotency_calculator::formula::Estimate;
use idempotency_plan::plan::{Form, Plan};
use idempotency_plan::report::Report;
use idempotency_plan::response::Shape;
use std::hint::black_box;
use std::time::{Duration, Instant};

const LARGEST: &str = "?v=2&hours=400d&rate=6M&response-bytes=8MB&library=unknown&server=valkey-9.1&shards=500&budget-mb=9TB&retries=1000x1h";

fn time<T>(name: &str, work: impl Fn() -> T) {
    let (start, mut runs) = (Instant::now(), 0);
    while start.elapsed() < Duration::from_millis(500) {
        black_box(work());
        runs += 1;
    }
    println!(
        "  {name:<36}{:>8.1}",
        start.elapsed().as_secs_f64() * 1e6 / f64::from(runs)
    );
}

fn main() {
    println!("\nThe core in Rust, µs");
    time("Estimate, from text", || {
        Some(Estimate::new(black_box("7 days").parse().ok()?, "10,000".parse().ok()?).keys())
    });
    for (name, link) in [("default", "?v=2"), ("largest", LARGEST)] {
        let form = Form::from_link(link).expect("a link of this version");
        time(&format!("Link to maxmemory, {name}"), || {
            link.parse().map(|plan: Plan| plan.provision().maxmemory())
        });
        time(&format!("Report, {name}"), || {
            Report::new(black_box(&form)).sections
        });
    }
    for (name, items) in [("1 KB", 32), ("8 MB", 250_000)] {
        let response = format!("[{}0]", r#"{"id":"pi_3Mt","amount":200000},"#.repeat(items));
        time(&format!("Shape of {name}"), || {
            Shape::from_text(black_box(&response))
        });
    }
}
