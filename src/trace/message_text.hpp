#pragma once

// The few things that both the layer and the readers need to know of the validation layer's prose. The layer uses them
// only to count repeats, which keeps a chatty shader within the budget.

#include <optional>
#include <string>
#include <string_view>

namespace wr::trace {

/// The layer labels work with this and 16 hexadecimal digits, so that it can tell where a message belongs.
inline constexpr std::string_view kTagLead = "wayrender-";
inline constexpr size_t kTagDigits = 16;

/// Empty if the lead is not there.
std::string_view text_after(std::string_view text, std::string_view lead);
/// Where a shader's own text lies in the report around it.
std::optional<std::string_view> printed_part(std::string_view text);
/// Repeats of one fault differ in handles and indices.
std::string without_numbers(std::string_view text);

}  // namespace wr::trace
