#pragma once

// A kernel with no host program: a shader, and files for its bindings.

#include "replay/changes.hpp"

namespace wr::replay {

/// Each setting's name is SET.BINDING[.ELEMENT], the shader's name for the binding, or that of a push constant that
/// holds an address. Its value is a path, or `zeros:` and a size.
struct NewInputs {
  std::vector<analysis::Setting> buffers;
  std::vector<analysis::Setting> images;
  std::vector<analysis::Setting> expected;
};

/// `settings` has the constants, the push constants and the groups. Throws Error.
Kernel make_kernel(const std::string& path, const compile::Result& compiled, const NewInputs& inputs, Changes settings);

}  // namespace wr::replay
