#include "trace/measured.hpp"

namespace wr {

std::string_view name_of(Unavailable reason) {
  switch (reason) {
    case Unavailable::none: return "none";
    case Unavailable::not_selected: return "not_selected";
    case Unavailable::sampled_out: return "sampled_out";
    case Unavailable::queue_cannot_time: return "queue_cannot_time";
    case Unavailable::protected_work: return "protected_work";
    case Unavailable::device_group: return "device_group";
    case Unavailable::scope_known_late: return "scope_known_late";
    case Unavailable::overlaps_unselected: return "overlaps_unselected";
    case Unavailable::shared_interval: return "shared_interval";
    case Unavailable::simultaneous_use: return "simultaneous_use";
    case Unavailable::secondary_contents: return "secondary_contents";
    case Unavailable::suspended_pass: return "suspended_pass";
    case Unavailable::budget: return "budget";
    case Unavailable::allocation_failed: return "allocation_failed";
    case Unavailable::unwrappable_submit: return "unwrappable_submit";
    case Unavailable::bad_timestamps: return "bad_timestamps";
    case Unavailable::submit_failed: return "submit_failed";
    case Unavailable::device_lost: return "device_lost";
    case Unavailable::unfinished: return "unfinished";
    case Unavailable::indirect: return "indirect";
    case Unavailable::not_requested: return "not_requested";
    case Unavailable::unsupported: return "unsupported";
    case Unavailable::program_query_active: return "program_query_active";
    case Unavailable::not_set: return "not_set";
    case Unavailable::disturbed: return "disturbed";
    case Unavailable::destroyed: return "destroyed";
    case Unavailable::null_descriptor: return "null_descriptor";
    case Unavailable::descriptor_buffer: return "descriptor_buffer";
    case Unavailable::untracked: return "untracked";
    case Unavailable::no_spirv: return "no_spirv";
    case Unavailable::too_large: return "too_large";
    case Unavailable::update_after_bind: return "update_after_bind";
    case Unavailable::not_applicable: return "not_applicable";
    case Unavailable::unreadable_shader: return "unreadable_shader";
    case Unavailable::undefined_result: return "undefined_result";
    case Unavailable::no_timed_work: return "no_timed_work";
    case Unavailable::frame_not_closed: return "frame_not_closed";
    case Unavailable::clocks_not_aligned: return "clocks_not_aligned";
    case Unavailable::loop_not_fixed: return "loop_not_fixed";
    case Unavailable::shader_not_rewritten: return "shader_not_rewritten";
    case Unavailable::rewrite_refused: return "rewrite_refused";
    case Unavailable::no_free_binding: return "no_free_binding";
    case Unavailable::dispatch_base: return "dispatch_base";
    case Unavailable::clock_wrapped: return "clock_wrapped";
    case Unavailable::not_used: return "not_used";
    case Unavailable::may_be_unused: return "may_be_unused";
    case Unavailable::tiled_pass: return "tiled_pass";
    case Unavailable::may_be_rewritten: return "may_be_rewritten";
    case Unavailable::program_could_tell: return "program_could_tell";
    case Unavailable::recorded_while_paused: return "recorded_while_paused";
    case Unavailable::unknown_format: return "unknown_format";
  }
  return "unknown";
}

}  // namespace wr
