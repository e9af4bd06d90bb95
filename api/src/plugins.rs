//! Routes that list the built-in plugins, describe their keys, and validate a config.

use axum::Json;
use axum::extract::State;
use mqferry_client::{self as rest, ConfigBody, KeyValue, PluginInfo, ValidatedKey, Validation};
use mqferry_control::{Control, Direction, KeyDefinition, PLUGIN_VERSION, Plugin, PluginKind, ReviewedKey};

use crate::error::{ApiError, ApiResult};
use crate::extract::{InPath, JsonBody, Options};
use crate::security::session::Session;
use crate::{shapes, version_range};

pub(crate) async fn list(options: Options) -> Json<Vec<PluginInfo>> {
    let connectors_only = options.values("connectorsOnly").next().is_none() || options.flag("connectorsOnly");
    let info = |plugin: Plugin| {
        let kind = match plugin.kind {
            PluginKind::Connector(Direction::Source) => "source",
            PluginKind::Connector(Direction::Sink) => "sink",
            _ if connectors_only => return None,
            PluginKind::Transformation => "transformation",
            PluginKind::Predicate => "predicate",
            PluginKind::Converter => "converter",
            PluginKind::HeaderConverter => "header_converter",
        };
        Some(PluginInfo {
            class: plugin.class.into(),
            kind: kind.into(),
            version: Some(PLUGIN_VERSION.into()),
        })
    };
    Json(Plugin::all().filter_map(info).collect())
}

pub(crate) async fn definitions(
    InPath(name): InPath<String>,
    options: Options,
) -> ApiResult<Json<Vec<rest::KeyDefinition>>> {
    let range = options.values("version").next().filter(|range| *range != "latest").unwrap_or(PLUGIN_VERSION);
    let is_in_range = version_range::includes(range, PLUGIN_VERSION)
        .ok_or_else(|| ApiError::bad_request(format!("Invalid version specification: {range}")))?;
    let plugin =
        Plugin::named(&name).ok_or_else(|| ApiError::not_found(format!("Unknown plugin {name}.")))?;
    if !is_in_range {
        let exact = range.trim_matches(['[', ']']);
        let range = if range.contains(',') { range.to_owned() } else { format!("[{exact},{exact}]") };
        return Err(ApiError::bad_request(format!(
            "Plugin {} not found that matches the version range {range}, available versions: [{PLUGIN_VERSION}]",
            plugin.class
        )));
    }
    Ok(Json(plugin.definitions().into_iter().map(definition).collect()))
}

pub(crate) async fn validate(
    State(control): State<Control>,
    InPath(plugin): InPath<String>,
    session: Session,
    JsonBody(mut body): JsonBody<ConfigBody>,
) -> ApiResult<Json<Validation>> {
    let unmasked = session.unmask(&control, &mut body);
    let config = shapes::patch(body);
    let class = config.get("connector.class").cloned().flatten();
    if let Some(class) = class.as_ref().filter(|class| !stem(class).ends_with(stem(&plugin))) {
        let message = format!("Included connector type {class} does not match request type {plugin}");
        return Err(ApiError::bad_request(message));
    }
    let mut keys = control.review(&config)?;
    for ReviewedKey { definition, value, errors } in &mut keys {
        value.iter_mut().chain(errors).for_each(|text| unmasked.mask_again(&definition.name, text));
    }
    let mut groups: Vec<String> =
        keys.iter().filter_map(|key| Some(key.definition.group?.0.into())).collect();
    groups.dedup();
    Ok(Json(Validation {
        name: class.unwrap_or_default(),
        error_count: keys.iter().map(|key| key.errors.len()).sum(),
        groups,
        configs: keys.into_iter().map(validated).collect(),
    }))
}

fn stem(class: &str) -> &str {
    class.strip_suffix("Connector").filter(|stem| !stem.is_empty()).unwrap_or(class)
}

fn validated(ReviewedKey { definition: key, value, errors }: ReviewedKey) -> ValidatedKey {
    let recommended_values = key.choices.iter().map(|choice| (*choice).to_owned()).collect();
    let value = KeyValue { name: key.name.clone(), value, recommended_values, errors, visible: true };
    ValidatedKey { definition: Some(definition(key)), value }
}

fn definition(key: KeyDefinition) -> rest::KeyDefinition {
    rest::KeyDefinition {
        display_name: key.name.clone(),
        name: key.name,
        kind: key.type_name.into(),
        required: key.required,
        default_value: key.default.map(Into::into),
        importance: key.importance.into(),
        documentation: key.documentation,
        group: key.group.map(|(group, _)| group.into()),
        order_in_group: key.group.map_or(-1, |(_, order)| order),
        width: key.width.into(),
        dependents: Vec::new(),
    }
}
