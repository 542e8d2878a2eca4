#pragma once

#include <vector>

#include "shader/module.hpp"

namespace wr::shader {

/// As spirv::mark_ids, for an instruction of this module.
void mark_ids(const Module& module, const Instruction& instruction, std::vector<bool>& is_id);

/// In bits, of an OpSwitch. Its literals are as wide.
uint32_t selector_width(const Module& module, const Instruction& branch);

}  // namespace wr::shader
