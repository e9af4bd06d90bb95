//! Numbered messages, and the check that each has arrived whole and once.

use mqferry_tests::route::{QUEUE, Route};
use serde_json::{Value, json};

use super::{Load, kafka};

const DIGITS: usize = 10;

pub const TRANSFORMS: &[(&str, &str)] = &[
    ("mq.record.builder", "com.ibm.eventstreams.connect.mqsource.builders.JsonRecordBuilder"),
    ("value.converter", "org.apache.kafka.connect.json.JsonConverter"),
    ("value.converter.schemas.enable", "false"),
    ("transforms", "flatten,mask,drop,insert,cast"),
    ("transforms.flatten.type", "org.apache.kafka.connect.transforms.Flatten$Value"),
    ("transforms.flatten.delimiter", "_"),
    ("transforms.mask.type", "org.apache.kafka.connect.transforms.MaskField$Value"),
    ("transforms.mask.fields", "card_number"),
    ("transforms.mask.replacement", "****"),
    ("transforms.drop.type", "org.apache.kafka.connect.transforms.ReplaceField$Value"),
    ("transforms.drop.exclude", "customer_name"),
    ("transforms.insert.type", "org.apache.kafka.connect.transforms.InsertField$Value"),
    ("transforms.insert.static.field", "origin"),
    ("transforms.insert.static.value", "mq"),
    ("transforms.cast.type", "org.apache.kafka.connect.transforms.Cast$Value"),
    ("transforms.cast.spec", "order_quantity:string"),
];

/// Its number is at both ends.
pub fn text(number: usize, bytes: usize) -> String {
    let number = format!("{number:0DIGITS$}");
    [&*number, &"x".repeat(bytes - 2 * DIGITS), &*number].concat()
}

/// An invented order of 24 fields, with a note that brings it to its size.
pub fn order(number: usize, bytes: usize) -> String {
    let address = |street| {
        json!({"street": format!("{} {street}", number % 200), "city": "Winchester", "region": "Hampshire",
               "postcode": "SO23 9ZZ", "country": "GB"})
    };
    let mut order = json!({
        "id": number,
        "placed": "2024-05-17T09:30:00Z",
        "customer": {"id": number % 9973, "name": "Alex Example", "email": "alex@example.com", "member": true},
        "card": {"number": format!("4000{number:012}"), "expiry": "04/31"},
        "order": {"product": "Walnut desk, 140 cm", "quantity": number % 9 + 1, "pence": 24_999, "currency": "GBP",
                  "channel": "web"},
        "billing": address("High Street"),
        "shipping": address("Station Road"),
        "note": "",
    });
    order["note"] = "x".repeat(bytes - order.to_string().len()).into();
    order.to_string()
}

/// What Kafka's manual says that [`TRANSFORMS`] make of an order.
fn transformed(order: &str) -> Value {
    let order: Value = serde_json::from_str(order).expect("an order is JSON");
    let mut flat = json!({"origin": "mq"});
    for (name, value) in order.as_object().expect("an object") {
        match value.as_object() {
            Some(inner) => {
                inner.iter().for_each(|(part, value)| flat[format!("{name}_{part}")] = value.clone())
            }
            None => flat[name] = value.clone(),
        }
    }
    flat["card_number"] = "****".into();
    flat["order_quantity"] = flat["order_quantity"].to_string().into();
    flat.as_object_mut().expect("an object").remove("customer_name");
    flat
}

/// The number of a message that has arrived, if it is as it should be.
pub fn number_of(load: &Load, arrived: &[u8]) -> Option<usize> {
    if load.is_json {
        let arrived: Value = serde_json::from_slice(arrived).ok()?;
        let number = arrived["id"].as_u64()? as usize;
        return (arrived == transformed(&load.body(number))).then_some(number);
    }
    let number = str::from_utf8(arrived.get(..DIGITS)?).ok()?.parse().ok()?;
    (arrived == load.body(number).as_bytes()).then_some(number)
}

/// Reads all that has arrived. One task must have kept the order.
pub fn verify(load: &Load, route: &Route) -> Result<(), String> {
    let (mut seen, mut count) = (vec![false; load.messages], 0);
    let mut check = |body: &[u8]| {
        let number = number_of(load, body).filter(|number| *number < load.messages);
        let number = number.ok_or_else(|| format!("the message in place {count} is damaged"))?;
        if std::mem::replace(&mut seen[number], true) || (load.tasks == 1 && number != count) {
            return Err(format!("message {number} is repeated or out of order, in place {count}"));
        }
        count += 1;
        Ok(())
    };
    if load.is_source() {
        kafka::read_committed(&route.topic, check)?;
    } else {
        while let Some(message) = route.sandbox.take(QUEUE) {
            if !message.persistent {
                return Err("a message is not persistent".into());
            }
            check(&message.data)?;
        }
    }
    if count == load.messages {
        Ok(())
    } else {
        Err(format!("{count} of {} messages arrived", load.messages))
    }
}
