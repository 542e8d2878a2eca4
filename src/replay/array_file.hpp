#pragma once

// Arrays in NumPy's .npy files, or as raw bytes.

#include <optional>
#include <string>
#include <vector>

#include "replay/kernel.hpp"

namespace wr::replay {

struct Array {
  std::string bytes;
  std::optional<shader::ScalarType> type;  ///< This and the shape are of a .npy file.
  std::vector<size_t> shape;
};

/// A .npy file is known by its first bytes, and anything else is raw. Throws Error.
Array read_array(const std::string& path);

struct OutputFile {
  std::string name;
  std::string head;
  std::string_view data;
};

/// A .npy file if the output's numbers are all of one type that NumPy has, and else a .bin file.
OutputFile file_of(const Kernel& kernel, const analysis::OutputView& view, std::string_view region);

}  // namespace wr::replay
