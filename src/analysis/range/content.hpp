#pragma once

// What a group's work is, apart from its time. Nothing here depends on handles, addresses or debug information.

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "trace/capture.hpp"

namespace wr::shader {
class ReflectionCache;
}

namespace wr::analysis {

using Extent = std::array<uint32_t, 3>;

struct ConstantContent {
  uint32_t id = 0;
  std::string name;
  std::string value;
};

struct StageContent {
  std::string stage;
  std::string code;  ///< A hash.
  std::optional<Extent> local_size;
  uint32_t subgroup_size = 0;  ///< 0 unless the program required one.
  std::vector<ConstantContent> constants;
};

/// A pipeline's code and specialization. Pipelines that differ only in debug information share one.
struct Code {
  std::string key;   ///< A hash of the stages.
  std::string name;  ///< Of the first pipeline seen with it.
  std::vector<StageContent> stages;
  std::map<std::string, std::string> resources;  ///< The driver's word on registers and spills. It explains only.

  /// The values of its specialization constants as one text, which is empty if it has none.
  std::string constants() const;
};

Code describe_code(const trace::Capture& capture, shader::ReflectionCache& shaders, uint32_t pipeline);

/// How launch sizes are spread over calls. Beyond kMaxListed different ones, only their bounds and mean remain.
struct Sizes {
  static constexpr size_t kMaxListed = 16;

  uint64_t calls = 0;
  std::map<Extent, uint64_t> listed;  ///< Empty if there are too many.
  Extent min{};
  Extent max{};
  double volume = 0;  ///< x·y·z, summed over the calls.

  void add(const Extent& size, uint64_t count);
  void add(const Sizes& other);
};

/// The calls of one code, or of one command that has no pipeline, whose sizes count the same thing.
struct Launches {
  std::string code;  ///< A Code's key, or empty.
  std::string command;
  std::string unit;  ///< groups, vertices, indices, rays, indirect or none.
  Sizes sizes;
};

struct Content {
  uint64_t frames = 0;  ///< In which the group ran, and all work is listed.
  uint64_t calls = 0;
  uint64_t untimed_calls = 0;  ///< With no time, of their own or shared, and never meant to have one.
  uint64_t min_calls = 0;      ///< In one frame.
  uint64_t max_calls = 0;
  std::vector<Launches> launches;

  /// Joins the content of other frames.
  void add(const Content& other);
  /// Leaves the counts of frames and calls alone.
  void add(const Launches& more);
};

}  // namespace wr::analysis
