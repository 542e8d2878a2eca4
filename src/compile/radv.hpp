#pragma once

// AMD's compiler in Mesa's RADV, which can stand for a GPU that is not there. Such a device makes pipelines and nothing
// else. RADV reads the GPU's name from the environment, and exits or crashes on what it dislikes, so `describe` and
// `compile` must each be the only work of a child process.

#include <string>
#include <vector>

#include "trace/compiled.hpp"

namespace wr::compile {

/// The names that releases of RADV may have for what the user typed.
std::vector<std::string> radv_names_for(std::string gpu);

class Radv {
 public:
  /// Loads the driver itself, so no loader, layer or real GPU takes part. Throws Error if it is not installed.
  Radv();

  /// Throws Error if this RADV can't stand for the GPU.
  trace::TargetGpu describe(const std::string& gpu) const;
  /// Makes a device in this process, which later children inherit: from GFX10.3 on, making one takes far longer than
  /// compiling a shader. Call it only after a child has compiled for this GPU, and then use no other GPU.
  void keep_device(const std::string& gpu) const;
  /// Throws Error with the reason why the stage can't be compiled.
  trace::TargetCode compile(const std::string& gpu, const trace::TargetRequest& request) const;

 private:
  void* find_command_ = nullptr;
};

}  // namespace wr::compile
