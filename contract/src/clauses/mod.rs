//! The contract. Expected values follow IBM's manual, so a failure against a real queue manager
//! is a misreading that the sandbox shares.

pub mod async_puts;
pub mod getting;
pub mod limits;
pub mod messages;
pub mod opening;
pub mod routing;
pub mod segments;
pub mod selectors;
pub mod streaming;
pub mod topics;
pub mod units_of_work;

use crate::Subject;

/// Gives every clause to a macro. A test of the sandbox fails if one is missing here.
#[macro_export]
macro_rules! with_clauses {
    ($receiver:ident) => {
        $receiver! {
            async_puts {
                successes_are_counted_and_reading_resets_the_count,
                a_failure_shows_only_in_mqstat_which_names_the_first,
                a_failed_put_of_a_persistent_message_turns_the_commit_into_a_backout,
            }
            getting {
                a_wait_on_an_empty_queue_lasts_its_interval,
                a_wait_ends_when_a_message_is_committed,
                a_get_matches_on_the_ids_that_it_is_told_to,
                browsing_walks_the_queue_and_removes_nothing,
                the_message_under_the_cursor_can_be_taken_once,
                browsing_passes_over_what_another_connection_has_not_committed,
                a_short_buffer_leaves_the_message_and_reports_its_length,
                accepting_truncation_removes_the_message_unless_backed_out,
                the_cursor_moves_past_a_truncated_message_only_if_that_was_accepted,
                a_get_by_correlation_id_needs_no_buffer_and_keeps_delivery_order,
                a_waiting_browse_with_no_buffer_sees_a_message_come_and_leaves_it,
            }
            limits {
                maxdepth_counts_uncommitted_puts,
                a_queue_takes_messages_up_to_its_maxmsgl,
                a_channel_carries_nothing_above_its_maxmsgl,
                maxumsgs_bounds_the_gets_and_puts_of_a_unit_of_work,
                a_get_inhibited_queue_opens_but_refuses_gets_and_browses,
                a_put_inhibited_queue_opens_but_refuses_puts,
            }
            messages {
                higher_priorities_come_first_and_equals_keep_their_order,
                a_fifo_queue_ignores_priority,
                a_priority_above_nine_is_kept_but_queues_as_nine,
                the_persistence_flag_is_kept,
                the_queue_supplies_default_priority_and_persistence,
                an_expired_message_is_never_delivered,
                expiry_counts_down_and_cannot_start_at_zero,
                the_descriptor_arrives_as_it_was_put,
                a_message_id_is_generated_when_absent_or_asked_for,
                a_message_of_many_segments_arrives_whole,
            }
            opening {
                an_unknown_channel_is_refused,
                wrong_names_are_refused,
                exclusive_input_shuts_out_other_input_and_nothing_else,
                asking_to_share_overrides_an_exclusive_default,
                noshare_makes_every_input_exclusive,
                a_handle_allows_only_what_it_was_opened_for,
                contradictory_options_are_refused,
            }
            routing {
                an_alias_leads_to_its_base_queue_and_has_attributes_of_its_own,
                a_message_for_a_remote_queue_waits_behind_a_transmission_header,
                a_route_that_leads_nowhere_is_refused,
                an_unknown_queue_manager_is_refused,
            }
            segments {
                segments_are_joined_only_on_request_and_once_all_are_there,
            }
            selectors {
                a_selector_sees_properties_jms_headers_and_the_descriptor,
                a_get_leaves_what_is_not_selected,
                a_bad_selector_is_refused_at_the_open,
            }
            streaming {
                a_copy_differs_only_in_its_expiry_and_its_reports,
                a_copy_shares_the_unit_of_work_of_the_put_and_nothing_after_it,
                best_effort_puts_the_original_without_its_copy,
                must_duplicate_puts_both_or_neither,
                a_refused_original_has_no_copy,
            }
            topics {
                wildcards_stand_for_levels_or_for_characters,
                a_publication_follows_its_unit_of_work_and_carries_its_topic,
                a_durable_subscription_lasts_until_it_is_removed,
                any_other_subscription_ends_with_its_connection,
                an_alias_publishes_to_an_administrators_subscription,
            }
            units_of_work {
                a_put_counts_towards_depth_at_once_but_shows_only_when_committed,
                a_get_hides_the_message_and_a_backout_returns_it_to_its_place,
                each_backout_raises_the_count_of_every_message_got,
                a_unit_of_work_sees_its_own_puts,
                closing_a_queue_leaves_the_unit_of_work_open,
                disconnecting_commits,
            }
        }
    };
}

/// Why the clause cannot be tried on this subject.
pub(crate) fn obstacle(subject: &Subject, clause: &str) -> Option<String> {
    match clause {
        "an_unknown_channel_is_refused" | "a_channel_carries_nothing_above_its_maxmsgl" => (!subject
            .defines_channel())
        .then(|| "it needs a channel that the connector itself defines".into()),
        "an_unknown_queue_manager_is_refused" => {
            let default = subject.connect().manager_name(libmqm_sys::MQCA_DEF_XMIT_Q_NAME);
            (!default.is_empty())
                .then(|| format!("the default transmission queue, {default}, leads anywhere"))
        }
        _ => None,
    }
}
