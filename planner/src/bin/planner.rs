//! The entry point of `planner.html`.

use idempotency_planner::PlannerPage;

// Two compressed kilobytes smaller than the default allocator.
#[cfg(target_arch = "wasm32")]
#[global_allocator]
static ALLOCATOR: rlsf::GlobalTlsf = rlsf::GlobalTlsf::new();

fn main() {
    leptos::mount::mount_to_body(PlannerPage);
}
