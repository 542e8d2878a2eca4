#pragma once

#include <cstdint>
#include <string_view>
#include <variant>

namespace wr {

/// Why a value is missing. Captures store these numbers, so add only at the end.
enum class Unavailable : uint32_t {
  none,
  // Work that was never meant to be timed, or not on its own.
  not_selected,
  sampled_out,
  queue_cannot_time,
  protected_work,
  device_group,
  scope_known_late,     ///< Selected by a scope that was not yet known when the work was recorded.
  overlaps_unselected,  ///< Selected, but no barrier parts it from unselected work.
  shared_interval,      ///< The timing mode gives it an interval together with its neighbours.
  simultaneous_use,     ///< Its query slots could collide with those of another execution.
  secondary_contents,   ///< The pass allows no stamp here.
  suspended_pass,
  // Losses.
  budget,
  allocation_failed,
  unwrappable_submit,  ///< The submission's pNext chain left no way to add the readback.
  bad_timestamps,      ///< The driver gave ticks that cannot be true.
  submit_failed,
  device_lost,
  unfinished,
  // State.
  indirect,
  not_requested,
  unsupported,  ///< By the device or driver.
  program_query_active,
  not_set,
  disturbed,  ///< By an incompatible pipeline layout.
  destroyed,
  null_descriptor,
  descriptor_buffer,
  untracked,  ///< Made or bound in a way that the layer does not follow.
  no_spirv,   ///< The program gave a module identifier or a driver binary.
  too_large,
  update_after_bind,
  // Found by the readers.
  not_applicable,
  unreadable_shader,
  undefined_result,
  no_timed_work,
  frame_not_closed,
  clocks_not_aligned,
  loop_not_fixed,  ///< Constants do not fix a trip count.

  // Why a dispatch is timed by timestamps, and not by the clock.
  shader_not_rewritten,  ///< The rewriter does not fully understand its module.
  rewrite_refused,       ///< The driver did not accept the rewritten module.
  no_free_binding,       ///< Its layout, or what else is bound, leaves no place to tell the shader where to store.
  dispatch_base,         ///< Its groups do not count from zero.
  clock_wrapped,         ///< It ran for longer than the device's clock can count.

  not_used,               ///< The shader does not use the binding, so the layer did not touch it.
  may_be_unused,          ///< An image that the shader may never access, and whose layout is therefore unknown.
  tiled_pass,             ///< The GPU runs a pass tile by tile, so no draw has a time of its own.
  may_be_rewritten,       ///< A later part of its pass could change the arguments before they can be copied.
  program_could_tell,     ///< Asking the driver for it could change what the program finds in its pipeline cache.
  recorded_while_paused,  ///< Its command buffer was recorded for one submission before `wr-control start`.
  unknown_format,         ///< Neither the shader nor the bound image gives the size of a texel.
};
inline constexpr Unavailable kLastReason = Unavailable::unknown_format;

std::string_view name_of(Unavailable reason);

/// Whether a time was meant to be taken and went missing. A reason from a later release counts as a loss.
constexpr bool is_loss(Unavailable reason) {
  return (reason >= Unavailable::budget && reason <= Unavailable::unfinished) ||
         reason == Unavailable::recorded_while_paused || reason > kLastReason;
}

/// A value, or the reason why the capture can't supply it.
template <class T>
using Measured = std::variant<T, Unavailable>;

}  // namespace wr
