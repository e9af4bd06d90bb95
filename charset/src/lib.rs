//! Character sets by their Java names and MQ CCSIDs.
