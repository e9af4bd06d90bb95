//! A value in Avro's binary encoding, with no schema or schema id before it.

use mqferry_record::{DataError, Datum, Logical, Schema, Shape, Value};

const DAY_MS: i64 = 86_400_000;

/// The outermost value is never a union, as in a schema that Confluent's converter registers.
pub(super) fn encode(datum: &Datum) -> Result<Vec<u8>, DataError> {
    let schema = datum.schema.as_ref();
    let schema =
        schema.ok_or_else(|| DataError::new("format avro takes a value with a schema, and this has none"))?;
    let mut out = Vec::new();
    write_present(schema, &datum.value, &mut out)?;
    Ok(out)
}

/// An optional type is a union with null, which comes first unless there is a default.
fn write(schema: &Schema, value: &Value, out: &mut Vec<u8>) -> Result<(), DataError> {
    let value = if value.is_null() { &schema.default } else { value };
    if schema.optional {
        write_long((!value.is_null() && schema.default.is_null()).into(), out);
    }
    if schema.optional && value.is_null() { Ok(()) } else { write_present(schema, value, out) }
}

fn write_present(schema: &Schema, value: &Value, out: &mut Vec<u8>) -> Result<(), DataError> {
    match (&schema.shape, value) {
        (Shape::Boolean, Value::Boolean(flag)) => out.push((*flag).into()),
        (Shape::Int8, Value::Int8(number)) => write_long((*number).into(), out),
        (Shape::Int16, Value::Int16(number)) => write_long((*number).into(), out),
        (Shape::Int32, Value::Int32(number)) => write_long((*number).into(), out),
        (Shape::Int64, Value::Int64(number)) => write_long(*number, out),
        (Shape::Float32, Value::Float32(number)) => out.extend(number.to_le_bytes()),
        (Shape::Float64, Value::Float64(number)) => out.extend(number.to_le_bytes()),
        (Shape::String, Value::String(text)) => write_bytes(text.to_str().as_bytes(), out),
        (Shape::Bytes, Value::Bytes(bytes)) => write_bytes(bytes, out),
        (Shape::Bytes, Value::Decimal(decimal)) => {
            let (unscaled, scale) = decimal.as_bigint_and_scale();
            if !schema.parameters.iter().any(|(name, text)| name == "scale" && *text == *scale.to_string()) {
                return Err(DataError::new("a decimal has another scale than its schema"));
            }
            write_bytes(&unscaled.to_signed_bytes_be(), out);
        }
        (Shape::Int32, Value::Date(millis)) if schema.logical() == Some(Logical::Date) => {
            write_long(millis.div_euclid(DAY_MS), out)
        }
        (Shape::Int32 | Shape::Int64, Value::Date(millis)) => write_long(*millis, out),
        (Shape::Array(Some(items)), Value::Array(values)) => {
            write_block(values.iter(), out, |value, out| write(items, value, out))?
        }
        // An array of key and value records, which other keys than strings need, has the same bytes.
        (Shape::Map(Some(keys), Some(values)), Value::Map(map)) => {
            write_block(map.iter(), out, |(key, value), out| {
                write(keys, key, out).and_then(|()| write(values, value, out))
            })?;
        }
        (Shape::Struct(fields), Value::Struct(given)) => {
            for (field, value) in fields.iter().zip(&given.values) {
                write(&field.schema, value, out)
                    .map_err(|error| error.within(format_args!("field {:?}", field.name)))?;
            }
        }
        (shape, _) => {
            return Err(DataError::new(format!(
                "it is {}, but its schema says {}",
                value.kind(),
                shape.name()
            )));
        }
    }
    Ok(())
}

fn write_block<T>(
    mut items: impl ExactSizeIterator<Item = T>,
    out: &mut Vec<u8>,
    write_item: impl Fn(T, &mut Vec<u8>) -> Result<(), DataError>,
) -> Result<(), DataError> {
    if items.len() > 0 {
        write_long(items.len() as i64, out);
    }
    items.try_for_each(|item| write_item(item, out))?;
    out.push(0);
    Ok(())
}

fn write_bytes(bytes: &[u8], out: &mut Vec<u8>) {
    write_long(bytes.len() as i64, out);
    out.extend(bytes);
}

fn write_long(number: i64, out: &mut Vec<u8>) {
    let mut zigzag = ((number << 1) ^ (number >> 63)) as u64;
    while zigzag >= 0x80 {
        out.push(zigzag as u8 | 0x80);
        zigzag >>= 7;
    }
    out.push(zigzag as u8);
}
