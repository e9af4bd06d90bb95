//! Serves the console's files from the binary. `docs/console.md` is its manual.

use axum::http::header;
use axum::response::{IntoResponse, Redirect, Response};

use crate::error::{ApiError, ApiResult};
use crate::extract::InPath;

/// With Trusted Types and no policy, the browser refuses every way of turning a text into markup.
const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; \
    connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; \
    require-trusted-types-for 'script'; trusted-types 'none'";

macro_rules! embedded {
    ($($name:literal),* $(,)?) => { &[$(($name, include_str!(concat!("../console/", $name)))),*] };
}

const FILES: &[(&str, &str)] = embedded![
    "actions.js",
    "api.js",
    "base.css",
    "connector.js",
    "connectors.js",
    "dom.js",
    "download.js",
    "draft.js",
    "editor.css",
    "editor.js",
    "field.js",
    "form.js",
    "format.js",
    "frame.css",
    "icon.svg",
    "index.html",
    "live.js",
    "login.js",
    "main.js",
    "preview.js",
    "views.css",
    "widgets.js",
    "workers.js",
];

/// The page's addresses are relative, so that it works under a proxy's prefix. They need the slash.
pub(crate) async fn redirect() -> Redirect {
    Redirect::temporary("console/")
}

pub(crate) async fn file(InPath(name): InPath<String>) -> ApiResult<Response> {
    let found = FILES.iter().find(|(known, _)| *known == name);
    let (_, content) = found.ok_or_else(|| ApiError::not_found(format!("The console has no file {name}")))?;
    let media_type = match name.rsplit('.').next() {
        Some("html") => "text/html; charset=utf-8",
        Some("css") => "text/css; charset=utf-8",
        Some("svg") => "image/svg+xml",
        _ => "text/javascript; charset=utf-8",
    };
    let headers = [
        (header::CONTENT_TYPE, media_type),
        (header::CONTENT_SECURITY_POLICY, POLICY),
        // Or a browser would mix the files of two versions after an upgrade.
        (header::CACHE_CONTROL, "no-cache"),
    ];
    Ok((headers, *content).into_response())
}
