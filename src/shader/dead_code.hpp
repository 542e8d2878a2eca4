#pragma once

#include <vector>

#include "shader/program.hpp"

namespace wr::shader {

struct LiveCode {
  /// By position in the module: whether an instruction of the program's functions has an effect, or feeds one that has.
  std::vector<bool> is_live;
  /// It uses what an atomic returns or the clock reads, so two runs on equal input may take different paths.
  bool may_vary = false;
};

/// Debug instructions keep nothing alive. Throws Unreadable.
LiveCode find_live_code(const Program& program);

}  // namespace wr::shader
