#pragma once

// Holds names against the patterns that the user gave. Any thread may use it.

#include <cstdint>
#include <string>
#include <vector>

#include "trace/definitions.hpp"

namespace wr::layer {

/// A bit for each pattern that matches.
struct Matches {
  uint64_t selectors = 0;
  uint64_t dumps = 0;  ///< Those of --dump, and then those of --extract.

  Matches operator|(const Matches& other) const { return {selectors | other.selectors, dumps | other.dumps}; }
};

class Matcher {
 public:
  explicit Matcher(const trace::Settings& settings) : settings_(settings), copied_(settings.dump) {
    for (const std::string& text : settings.extract) copied_.push_back(trace::ExtractPattern(text).pattern);
    for (const trace::Selector& selector : settings.selectors) {
      (selector.kind == trace::SelectorKind::scope ? scopes_ : pipelines_) = true;
    }
    scopes_ |= !copied_.empty();
    pipelines_ |= !copied_.empty();
  }

  bool asks_for_scopes() const { return scopes_; }
  bool asks_for_pipelines() const { return pipelines_; }
  bool selects(const Matches& found) const { return settings_.selectors.empty() || found.selectors != 0; }

  Matches scope(const std::string& name, const std::string& path) const {
    return match(trace::SelectorKind::scope, [&](const std::string& text) { return matches_scope(text, name, path); });
  }
  Matches pipeline(const trace::Pipeline& pipeline) const {
    return match(trace::SelectorKind::pipeline,
                 [&](const std::string& text) { return trace::matches_pipeline(text, pipeline); });
  }
  bool has_frame_scope() const { return settings_.boundary == trace::Boundary::scope; }
  bool starts_frame(const std::string& name, const std::string& path) const {
    return has_frame_scope() && matches_scope(settings_.boundary_scope, name, path);
  }

 private:
  template <class Test>
  Matches match(trace::SelectorKind kind, const Test& test) const {
    Matches found;
    for (size_t i = 0; i < settings_.selectors.size(); ++i) {
      if (settings_.selectors[i].kind == kind && test(settings_.selectors[i].pattern))
        found.selectors |= uint64_t{1} << i;
    }
    for (size_t i = 0; i < copied_.size(); ++i) {
      if (test(copied_[i])) found.dumps |= uint64_t{1} << i;
    }
    return found;
  }

  const trace::Settings& settings_;
  std::vector<std::string> copied_;
  bool scopes_ = false;
  bool pipelines_ = false;
};

}  // namespace wr::layer
