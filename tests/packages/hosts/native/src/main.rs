use idempotency_calculator::format::{format_megabytes, format_with_separators};
use idempotency_calculator::{formula::Estimate, sizing::Store};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let estimate = Estimate::new("7 days".parse()?, "10,000".parse()?);
    println!(
        "{} {} {}",
        format_with_separators(estimate.keys()),
        format_megabytes(estimate.bytes()),
        format_megabytes(Store::default().used(estimate.keys()))
    );
    Ok(())
}
