#pragma once

// What `--by shape` tells calls apart by: their launch size, and chosen push constants.

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "trace/capture.hpp"

namespace wr::shader {
class ReflectionCache;
}

namespace wr::analysis {

/// Such as `64×1×1`, `36 vertices` or `4096 bytes`. Empty for work that has no size.
std::string launch_shape(const trace::Site& site);

/// Reads `MEMBER,...`, where each is a name or `@OFFSET`. Throws Error on anything else.
std::vector<std::string> parse_shape_members(std::string_view text);

/// Gives the calls of one site a site for each value of some push constants.
class ShapeSplitter {
 public:
  /// The capture must outlive it.
  ShapeSplitter(const trace::Capture& capture, std::vector<std::string> members);
  ~ShapeSplitter();

  /// The result lasts until the next call.
  const trace::WorkBlock& split(const trace::WorkBlock& block);
  /// Of a site of that result, as in `K=512 @8=3`.
  const std::string& constants_of(const trace::Site& site) const;
  /// Throws Error if no call so far had one of the members.
  void require_members() const;

 private:
  std::string read_constants(uint32_t pipeline, uint64_t work);

  const trace::Capture& capture_;
  std::vector<std::string> members_;
  std::vector<bool> found_;
  std::vector<std::string> known_names_;
  std::unique_ptr<shader::ReflectionCache> shaders_;
  trace::WorkBlock block_;
  std::vector<std::string> constants_;  ///< By site.
};

}  // namespace wr::analysis
