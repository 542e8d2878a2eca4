#pragma once

#include <string>
#include <vector>

#include "shader/module.hpp"

namespace wr::shader {

struct BlockText {
  uint32_t label = 0;
  std::string text;  ///< Its lines, from its label on. Empty if the installed SPIRV-Tools can't read the module.
};

/// Every basic block, in the module's order.
std::vector<BlockText> disassemble_blocks(const Module& module);

}  // namespace wr::shader
