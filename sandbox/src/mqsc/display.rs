//! DISPLAY QLOCAL, for one queue and the attributes that the sandbox keeps.

use super::script::Word;
use crate::manager::QueueManager;

/// `None` if the command asks for more than that, such as a generic name or a WHERE.
pub fn queue(manager: &QueueManager, name: &str, wanted: &[&Word]) -> Option<String> {
    let (queue, status) = (manager.queue_attributes(name)?, manager.queue_status(name)?);
    let either = |is_first, first: &str, second: &str| if is_first { first } else { second }.to_owned();
    let name_or_blank = |name: &str| either(name.is_empty(), " ", name);
    let all = [
        ("BOQNAME", name_or_blank(&queue.backout_queue)),
        ("BOTHRESH", queue.backout_threshold.to_string()),
        ("CAPEXPRY", queue.longest_expiry.map_or("NOLIMIT".to_owned(), |tenths| tenths.to_string())),
        ("CURDEPTH", status.depth.to_string()),
        ("DEFPRTY", queue.put.default_priority.to_string()),
        ("DEFPSIST", either(queue.put.default_persistent, "YES", "NO")),
        ("DEFSOPT", either(queue.default_exclusive, "EXCL", "SHARED")),
        ("GET", either(queue.get_inhibited, "DISABLED", "ENABLED")),
        ("MAXDEPTH", queue.max_depth.to_string()),
        ("MAXMSGL", queue.max_message_length.to_string()),
        ("MSGDLVSQ", either(queue.first_in_first_out, "FIFO", "PRIORITY")),
        ("PUT", either(queue.put.inhibited, "DISABLED", "ENABLED")),
        ("STREAMQ", name_or_blank(&queue.stream_queue)),
        ("STRMQOS", either(queue.must_duplicate, "MUSTDUP", "BESTEF")),
    ];
    let is_kept = |word: &&Word| word.keyword == "ALL" || all.iter().any(|(name, _)| *name == word.keyword);
    if !wanted.iter().all(|word| word.value.is_none() && is_kept(word)) {
        return None;
    }
    let is_wanted =
        |name| wanted.is_empty() || wanted.iter().any(|word| word.keyword == "ALL" || word.keyword == name);
    let shown =
        all.iter().filter(|(name, _)| is_wanted(*name)).map(|(name, value)| format!(" {name}({value})"));
    Some(format!("QUEUE({name}) TYPE(QLOCAL){}", shown.collect::<String>()))
}
