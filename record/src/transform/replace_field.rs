//! `ReplaceField`: drops and renames fields.

use mqferry_config::Key;

use super::shared::settings::{self, REPLACE_NULL};
use super::shared::structs::{self, Nulls, Selection};
use super::shared::{ByName, Edit, SchemaCache, key_and_value, maps};
use crate::{DataError, Datum, Field, Map, Options, Record, Schema, Struct, TableSize, Text};

const EXCLUDE: Key = settings::with_default(Key::list("exclude"), "")
    .doc("The fields to drop, even if `include` has them. Kafka 3's name for it, `blacklist`, is accepted.");
const INCLUDE: Key = settings::with_default(Key::list("include"), "")
    .doc("If it is not empty, the only fields to keep. Kafka 3's name for it, `whitelist`, is accepted.");
const RENAMES: Key = settings::with_default(Key::list("renames"), "")
    .doc("Pairs such as `old:new`. `exclude` and `include` go by the old names.");

/// Kafka 4 ignores these, and so lets through the fields that they were to drop.
pub const BLACKLIST: Key = Key::list("blacklist");
pub const WHITELIST: Key = Key::list("whitelist");

key_and_value!(ReplaceField, &[EXCLUDE, INCLUDE, RENAMES, REPLACE_NULL]);

#[derive(Debug)]
struct ReplaceField {
    excluded: ByName<()>,
    included: ByName<()>,
    new_names: ByName<Text>,
    old_names: ByName<Text>,
    nulls: Nulls,
    plans: SchemaCache<Plan>,
}

struct Plan {
    selection: Selection,
    /// Whether a field is filled from another than the one whose schema it has.
    is_crossed: bool,
}

impl ReplaceField {
    fn configure(options: &mut Options) -> Option<Self> {
        let (excluded, included) =
            (names(options, &EXCLUDE, &BLACKLIST), names(options, &INCLUDE, &WHITELIST));
        let entries = options.list(&RENAMES);
        let pairs: Vec<_> = options.parse(&RENAMES, |_| entries.into_iter().map(parse_rename).collect())?;
        let olds = maps::in_hash_order(TableSize::Default, pairs.iter().map(|(old, _)| old));
        let new_names = ByName::new(pairs);
        let old_names =
            ByName::new(olds.into_iter().filter_map(|old| Some((new_names.get(&old)?.clone(), old))));
        let (nulls, plans) = (settings::nulls(options), SchemaCache::default());
        Some(Self { excluded: excluded?, included: included?, new_names, old_names, nulls, plans })
    }

    #[inline(always)]
    fn keeps(&self, name: &Text) -> bool {
        !self.excluded.has(name) && (self.included.is_empty() || self.included.has(name))
    }

    fn edit_map(&self, map: Map) -> Result<Datum, DataError> {
        let (table, mut entries) = (TableSize::Capacity(map.len()), map.into_entries());
        let (mut kept, mut is_renamed) = (0, false);
        for index in 0..entries.len() {
            let (key, _) = &mut entries[index];
            let name = maps::name_of(key)?;
            if !self.keeps(name) {
                continue;
            }
            if let Some(new) = self.new_names.get(name) {
                (*key, is_renamed) = (new.clone().into(), true);
            }
            if kept < index {
                entries.swap(kept, index);
            }
            kept += 1;
        }
        entries.truncate(kept);
        let map = if is_renamed { Map::hashed(table, entries) } else { Map::of_distinct(table, entries) };
        Ok(Datum::schemaless(map))
    }

    fn edit_struct(&self, mut source: Struct) -> Result<Datum, DataError> {
        let plan = self.plans.get(&source.schema, || self.plan(&source.schema))?;
        let datum = plan.selection.fill(|index| self.nulls.take(&mut source, index))?;
        if plan.is_crossed {
            plan.selection.schema.validate(&datum.value)?;
        }
        Ok(datum)
    }

    /// Connect finds a field's value by undoing the rename, even if that field was never renamed.
    fn plan(&self, source: &Schema) -> Result<Plan, DataError> {
        let (mut fields, mut sources, mut is_crossed) = (Vec::new(), Vec::new(), false);
        for field in source.fields().iter().filter(|field| self.keeps(&field.name)) {
            let name = self.new_names.get(&field.name).unwrap_or(&field.name);
            let old = self.old_names.get(name).unwrap_or(name);
            let (index, _) = structs::find(source, old)
                .map_err(|error| error.within(format_args!("renaming to {name:?}")))?;
            is_crossed |= *old != field.name;
            sources.push(index);
            fields.push(Field { name: name.clone(), schema: field.schema.clone() });
        }
        let schema = structs::reshaped(source, structs::shape(fields)?).into();
        Ok(Plan { selection: Selection { schema, sources }, is_crossed })
    }
}

impl Edit for ReplaceField {
    fn edit(&self, datum: Datum, _: &mut Record) -> Result<Datum, DataError> {
        match datum.schema {
            _ if datum.value.is_null() => Ok(datum),
            None => self.edit_map(maps::require(datum.value)?),
            Some(_) => self.edit_struct(structs::require(datum.value)?),
        }
    }
}

/// As in Kafka 3, the present name wins, and a list under the former one may repeat itself.
fn names(options: &mut Options, key: &Key, former: &Key) -> Option<ByName<()>> {
    let (name, former_name) = (options.name(key), options.name(former));
    let names = match (options.raw(key.name), options.raw(former.name)) {
        (_, None) => settings::distinct_names(options, key),
        (Some(_), Some(_)) => {
            options.warn(format!("The key \"{former_name}\" is ignored, because \"{name}\" is set."));
            settings::distinct_names(options, key)
        }
        (None, Some(_)) => {
            options.warn(format!(
                "The key \"{former_name}\" is read as \"{name}\". Rename it, because Kafka Connect 4 ignores it."
            ));
            settings::names(options, former)
        }
    };
    names.as_deref().map(ByName::set)
}

fn parse_rename(entry: &str) -> Result<(Text, Text), String> {
    match settings::split_at_colons(entry)[..] {
        [old, new] => Ok((old.into(), new.into())),
        _ => Err(format!("\"{entry}\" is not old:new")),
    }
}
