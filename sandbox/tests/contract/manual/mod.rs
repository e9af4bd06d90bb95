//! The contract. Expected values follow IBM's manual, so a failure against a real queue manager
//! is a misreading that the sandbox shares.

mod async_puts;
mod getting;
mod limits;
mod messages;
mod opening;
mod routing;
mod segments;
mod selectors;
mod streaming;
mod topics;
mod units_of_work;
