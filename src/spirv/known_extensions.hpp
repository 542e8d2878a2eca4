#pragma once

// The extensions that a rewritten module may use. An extension can change what existing instructions mean, as
// descriptor heaps do for bindings, so one is added here only after reading it with every pass in mind.

#include <string_view>

namespace wr::spirv {

bool is_known_extension(std::string_view name);
/// Of an OpExtInstImport.
bool is_known_instruction_set(std::string_view name);

}  // namespace wr::spirv
