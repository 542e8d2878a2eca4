#pragma once

#include <unordered_map>

#include "shader/reflection_cache.hpp"

namespace wr::analysis {

/// The local size of each pipeline, found once for each id. It keeps no reflection, since one can hold a whole module
/// and a capture can have many thousands of pipelines. The capture must outlive it.
class LocalSizes {
 public:
  explicit LocalSizes(const trace::Capture& capture) : capture_(capture) {}

  Measured<shader::Extent> of(uint32_t pipeline) {
    if (pipeline >= capture_.pipelines().size()) return Unavailable::untracked;
    const auto [entry, added] = by_id_.try_emplace(capture_.pipelines()[pipeline].id, Unavailable::untracked);
    if (added) entry->second = shader::ReflectionCache(capture_).local_size(pipeline);
    return entry->second;
  }

 private:
  const trace::Capture& capture_;
  std::unordered_map<ContentId, Measured<shader::Extent>> by_id_;
};

}  // namespace wr::analysis
