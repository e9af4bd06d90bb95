//! The calls to Kubernetes.

use std::error::Error;
use std::sync::Arc;
use std::time::Duration;

use futures_util::StreamExt;
use kube::api::{
    Api, ApiResource, DynamicObject, GroupVersionKind, ListParams, Patch, PatchParams, PostParams,
    WatchEvent, WatchParams,
};
use kube::{Client, ResourceExt};
use serde_json::{Value, json};
use tokio::sync::Semaphore;

use crate::Settings;
use crate::resource::{GROUPS, Group};

const TIMEOUT: Duration = Duration::from_secs(20);
const WRITES_AT_ONCE: usize = 4;

pub struct Kubernetes {
    client: Client,
    pub namespace: String,
    pub cluster: String,
    writes: Arc<Semaphore>,
}

/// One group's resources that have the cluster's label.
pub struct Listing {
    pub resources: Vec<DynamicObject>,
    /// Whether a `KafkaConnect` resource has the label's value for its name.
    pub is_claimed: bool,
    pub writer: Writer,
    watched: Vec<Watched>,
}

struct Watched {
    api: Api<DynamicObject>,
    selection: WatchParams,
    since: String,
}

#[derive(Clone)]
pub struct Writer {
    api: Api<DynamicObject>,
    turns: Arc<Semaphore>,
}

impl Kubernetes {
    /// Reads the kubeconfig or the pod's service account, and calls nobody.
    pub async fn new(settings: Settings) -> Result<Self, String> {
        let config = kube::Config::infer().await.map_err(|error| error.to_string())?;
        let namespace = settings.namespace.unwrap_or_else(|| config.default_namespace.clone());
        let client = Client::try_from(config).map_err(|error| explain(&error))?;
        Ok(Self {
            client,
            namespace,
            cluster: settings.cluster,
            writes: Semaphore::new(WRITES_AT_ONCE).into(),
        })
    }

    /// A group is left out if Kubernetes has no `KafkaConnector` in it.
    pub async fn survey(&self) -> Result<Vec<(Group, Result<Listing, String>)>, String> {
        let served = call(self.client.list_api_groups()).await?.unwrap_or_default().groups;
        let mut listings = Vec::new();
        for group in GROUPS {
            let versions = served.iter().filter(|it| it.name == group.name).flat_map(|it| &it.versions);
            let versions = Vec::from_iter(versions.map(|version| version.version.as_str()));
            listings.extend(self.list(group, &versions).await.transpose().map(|listing| (group, listing)));
        }
        Ok(listings)
    }

    async fn list(&self, group: Group, versions: &[&str]) -> Result<Option<Listing>, String> {
        let labelled = ListParams::default().labels(&format!("{}={}", group.label(), self.cluster));
        let Some((resources, connectors)) = self.find(group, versions, "KafkaConnector", labelled).await?
        else {
            return Ok(None);
        };
        let named = ListParams::default().fields(&format!("metadata.name={}", self.cluster));
        let (claims, connects) = self.find(group, versions, "KafkaConnect", named).await?.unzip();
        Ok(Some(Listing {
            resources,
            is_claimed: claims.is_some_and(|claims| !claims.is_empty()),
            writer: Writer { api: connectors.api.clone(), turns: self.writes.clone() },
            watched: [connectors].into_iter().chain(connects).collect(),
        }))
    }

    /// A group's kinds need not have the same versions. Kubernetes lists the preferred one first.
    async fn find(
        &self,
        group: Group,
        versions: &[&str],
        kind: &str,
        selection: ListParams,
    ) -> Result<Option<(Vec<DynamicObject>, Watched)>, String> {
        for version in versions {
            let resource = ApiResource::from_gvk(&GroupVersionKind::gvk(group.name, version, kind));
            let api = Api::namespaced_with(self.client.clone(), &self.namespace, &resource);
            if let Some(list) = call(api.list(&selection)).await? {
                let ListParams { label_selector, field_selector, .. } = selection;
                let selection = WatchParams { label_selector, field_selector, ..WatchParams::default() };
                let since = list.metadata.resource_version.unwrap_or_default();
                return Ok(Some((
                    list.items,
                    Watched { api, selection: selection.disable_bookmarks(), since },
                )));
            }
        }
        Ok(None)
    }
}

/// Resolves once any of the listings is out of date. Where a watch cannot be had, it never does.
pub async fn outdated(listings: &[Listing]) {
    let watches = listings.iter().flat_map(|listing| &listing.watched).map(Watched::changes);
    let mut changes = futures_util::stream::FuturesUnordered::from_iter(watches);
    while let Some(has_changed) = changes.next().await {
        if has_changed {
            return;
        }
    }
    std::future::pending().await
}

impl Watched {
    async fn changes(&self) -> bool {
        let Ok(events) = self.api.watch(&self.selection, &self.since).await else { return false };
        let event = std::pin::pin!(events).next().await;
        matches!(event, Some(Ok(WatchEvent::Added(_) | WatchEvent::Modified(_) | WatchEvent::Deleted(_))))
    }
}

impl Writer {
    /// Whether it was written. It is not if the resource has changed since it was read.
    pub async fn set_status(&self, resource: &DynamicObject, status: Value) -> Result<bool, String> {
        let _turn = self.turns.acquire().await;
        let mut resource = resource.clone();
        resource.data["status"] = status;
        let (name, options) = (resource.name_any(), PostParams::default());
        Ok(call(self.api.replace_status(&name, &options, &resource)).await?.is_some())
    }

    /// The resource without it. `None` if the resource has changed since it was read.
    pub async fn remove_annotation(
        &self,
        resource: &DynamicObject,
        key: &str,
    ) -> Result<Option<DynamicObject>, String> {
        let _turn = self.turns.acquire().await;
        let patch =
            json!({"metadata": {"resourceVersion": resource.resource_version(), "annotations": {key: null}}});
        call(self.api.patch(&resource.name_any(), &PatchParams::default(), &Patch::Merge(patch))).await
    }
}

/// `None` if the object is not there, or has changed.
async fn call<T>(call: impl Future<Output = kube::Result<T>>) -> Result<Option<T>, String> {
    match tokio::time::timeout(TIMEOUT, call).await {
        Ok(Err(kube::Error::Api(status))) if matches!(status.code, 404 | 409) => Ok(None),
        Ok(outcome) => outcome.map(Some).map_err(|error| explain(&error)),
        Err(_) => Err(format!("no answer within {} s", TIMEOUT.as_secs())),
    }
}

fn explain(error: &kube::Error) -> String {
    if let kube::Error::Api(status) = error {
        return format!("{} (HTTP {})", status.message, status.code);
    }
    match std::iter::successors(error.source(), |cause| Error::source(*cause)).last() {
        Some(root) if !error.to_string().contains(&root.to_string()) => format!("{error}: {root}"),
        _ => error.to_string(),
    }
}
