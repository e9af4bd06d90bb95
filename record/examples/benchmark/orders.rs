//! Invented orders.

use fastrand::Rng;
use serde_json::{Value as Json, json};

pub fn small(rng: &mut Rng) -> String {
    order(rng).to_string()
}

/// About 1 KiB.
pub fn large(rng: &mut Rng) -> String {
    let mut order = order(rng);
    order["customer"]["email"] = format!("{}@example.com", word(rng)).into();
    order["customer"]["phone"] = digits(rng, 11).into();
    order["customer"]["address"] = address(rng);
    order["shipping"] = json!({"address": address(rng), "express": rng.bool(), "notes": null});
    order["order"]["currency"] = "EUR".into();
    order["order"]["lines"] = (0..5).map(|_| line(rng)).collect();
    order.to_string()
}

fn order(rng: &mut Rng) -> Json {
    json!({
        "id": digits(rng, 12),
        "customer": {"id": rng.u32(..), "name": words(rng, 2)},
        "creditcard": {"number": digits(rng, 16), "expiry": format!("{:02}/29", rng.u8(1..=12))},
        "order": {"description": words(rng, 4), "price": price(rng), "quantity": rng.u8(1..50).to_string()},
        "ordertime": format!("2026-03-14 09:{:02}:{:02}.{:03}", rng.u8(..60), rng.u8(..60), rng.u16(..1000)),
    })
}

fn address(rng: &mut Rng) -> Json {
    let city = rng.choice(["Zürich", "Leeds", "Lyon", "Utrecht"]);
    json!({"street": words(rng, 3), "city": city, "postcode": digits(rng, 5)})
}

fn line(rng: &mut Rng) -> Json {
    json!({"sku": digits(rng, 10), "description": words(rng, 4), "count": rng.u8(1..10), "price": price(rng)})
}

fn price(rng: &mut Rng) -> f64 {
    f64::from(rng.u32(100..50_000)) / 100.0
}

fn digits(rng: &mut Rng, count: usize) -> String {
    (0..count).map(|_| rng.digit(10)).collect()
}

fn word(rng: &mut Rng) -> String {
    (0..rng.u8(3..10)).map(|_| rng.lowercase()).collect()
}

fn words(rng: &mut Rng, count: usize) -> String {
    (0..count).map(|_| word(rng)).collect::<Vec<_>>().join(" ")
}
