//! `Cast`: changes the type of some fields, or of the whole key or value.

mod target;

use mqferry_config::Key;

use self::target::Target;
use super::shared::maps::{self, MapCopy};
use super::shared::settings::{self, REPLACE_NULL};
use super::shared::structs::{self, Nulls};
use super::shared::{ByName, Edit, SchemaCache, key_and_value};
use crate::{DataError, Datum, Definition, Field, Options, Record, Schema, TableSize, Text, java};

const SPEC: Key = Key::list("spec").required().doc(
    "Pairs such as `amount:float64,id:string`, or one type for the whole key or value. The types are int8, \
     int16, int32, int64, float32, float64, boolean and string. A number that is too big for its type wraps.",
);

key_and_value!(Cast, &[SPEC, REPLACE_NULL]);

#[derive(Debug)]
struct Cast {
    spec: Spec,
    nulls: Nulls,
    schemas: SchemaCache<Schema>,
}

#[derive(Debug)]
enum Spec {
    Whole(Target),
    Fields { in_order: Vec<(Text, Target)>, by_name: ByName<Target> },
}

impl Spec {
    fn parse(entries: &[&str]) -> Result<Self, String> {
        if entries.is_empty() {
            return Err("Must specify at least one field to cast".into());
        }
        let mut pairs = Vec::new();
        for entry in entries {
            match settings::split_at_colons(entry)[..] {
                [name, target] => pairs.push((Text::from(java::trim(name)), Target::parse(target)?)),
                [target] if entries.len() == 1 => return Target::parse(target).map(Self::Whole),
                [_] => {
                    return Err(format!(
                        "\"{entry}\" is not field:type, and a type alone must be the only entry"
                    ));
                }
                _ => return Err(format!("\"{entry}\" is not field:type")),
            }
        }
        let names = maps::in_hash_order(TableSize::Default, pairs.iter().map(|(name, _)| name));
        let by_name = ByName::new(pairs);
        let in_order = names.into_iter().filter_map(|name| by_name.get(&name).map(|target| (name, *target)));
        Ok(Self::Fields { in_order: in_order.collect(), by_name })
    }
}

impl Cast {
    fn configure(options: &mut Options) -> Option<Self> {
        let entries = options.list(&SPEC);
        let spec = options.parse(&SPEC, |_| Spec::parse(&entries))?;
        Some(Self { spec, nulls: settings::nulls(options), schemas: SchemaCache::default() })
    }
}

impl Edit for Cast {
    fn edit(&self, datum: Datum, _: &mut Record) -> Result<Datum, DataError> {
        if datum.value.is_null() {
            return Ok(datum);
        }
        match (&self.spec, datum.schema) {
            (Spec::Whole(target), None) => target.cast(None, datum.value).map(Datum::schemaless),
            (Spec::Whole(target), Some(source)) => {
                // The name stays even if it is a logical type's, which most converters then refuse.
                let derive = || retyped(&source, *target, structs::reshaped(&source, target.shape()));
                let schema = self.schemas.get(&source, derive)?;
                Ok(Datum::typed(Schema::clone(&schema), target.cast(Some(&source), datum.value)?))
            }
            (Spec::Fields { in_order, .. }, None) => {
                let mut map = MapCopy::of(datum.value)?;
                for (name, target) in in_order {
                    map.update(name, |value| target.cast(None, value))?;
                }
                Ok(map.finish())
            }
            (Spec::Fields { by_name, .. }, Some(_)) => {
                let source = structs::require(datum.value)?;
                let schema =
                    self.schemas.get(&source.schema, || with_retyped_fields(&source.schema, by_name))?;
                let values =
                    self.nulls.rewrite(source, &schema, |field, value| match by_name.get(&field.name) {
                        Some(target) => target.cast(Some(&field.schema), value),
                        None => Ok(value),
                    })?;
                Ok(structs::datum(&schema, values))
            }
        }
    }
}

/// Completes `base` with the optionality of `source`, and with its default after the cast.
fn retyped(source: &Schema, target: Target, base: Definition) -> Result<Schema, DataError> {
    let in_default = |error: DataError| error.within("the schema's default");
    let default = target.cast(Some(source), source.default.clone()).map_err(in_default)?;
    let schema = Schema::from(Definition { optional: source.optional, default, ..base });
    if !schema.default.is_null() {
        schema.validate(&schema.default).map_err(in_default)?;
    }
    Ok(schema)
}

fn with_retyped_fields(source: &Schema, targets: &ByName<Target>) -> Result<Schema, DataError> {
    let fields = source.fields().iter().map(|field| {
        let Some(&target) = targets.get(&field.name) else { return Ok(field.clone()) };
        let schema = retyped(&field.schema, target, Definition::of(target.shape()));
        Ok(Field { name: field.name.clone(), schema: schema.map_err(structs::within(field))? })
    });
    let shape = structs::shape(fields.collect::<Result<_, DataError>>()?)?;
    Ok(Definition { optional: source.optional, ..structs::reshaped(source, shape) }.into())
}
