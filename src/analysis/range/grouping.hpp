#pragma once

// Which groups a piece of work belongs to. Groups are made as they are met, and last from one run to the next.

#include <deque>
#include <map>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <tuple>
#include <unordered_map>
#include <vector>

#include "analysis/nearest.hpp"
#include "analysis/range/range.hpp"
#include "analysis/range/shapes.hpp"
#include "trace/scope_paths.hpp"

namespace wr::analysis {

using GroupIndex = uint32_t;
inline constexpr GroupIndex kTotal = 0;

struct Membership {
  std::vector<GroupIndex> rows;       ///< The total first and the innermost last. Empty if the work is not selected.
  GroupIndex variant = trace::kNone;  ///< Only if pipelines share the name.
};

class Grouping {
 public:
  static constexpr size_t kMaxGroups = 250'000;
  /// Of all groups' names and places together. Each is held several times over.
  static constexpr size_t kMaxNameBytes = size_t{32} << 20;

  struct Entry {
    Group group;                     ///< Its identity so far.
    GroupIndex host = trace::kNone;  ///< The group that a variant or a remainder is part of.
    bool is_variant = false;
  };

  explicit Grouping(const Selection& selection);

  void begin_run(const trace::Capture& capture);
  /// Throws Error if a selector matched nothing in the run.
  void end_run();
  /// For `shape:MEMBER`, a copy whose sites also differ in those push constants. Otherwise the block itself.
  const trace::WorkBlock& prepare(const trace::WorkBlock& block) { return splitter_ ? splitter_->split(block) : block; }
  /// Takes what `prepare` gave.
  void begin_block(const trace::WorkBlock& block);

  bool selects_all() const { return selection_.named.empty(); }
  /// Throws Error if two named selections claim the work.
  Membership membership(const trace::Site& site);
  /// The row for a batch whose members belong to different groups. `parent` is the innermost that holds them all.
  GroupIndex batch_group(std::span<const trace::Site* const> members, GroupIndex parent);
  GroupIndex remainder_of(GroupIndex group);
  /// Stands for what the site launches. `launch` gives it back, without sizes.
  uint32_t launch_of(const trace::Site& site);
  const Launches& launch(uint32_t index) const { return launches_[index]; }

  std::deque<Entry>& entries() { return entries_; }
  std::map<std::string, Code>& codes() { return codes_; }

 private:
  /// A selector that matched, by its position in the selection.
  struct Match {
    uint32_t selection = 0;
    uint32_t selector = 0;
    uint32_t scope = trace::kNone;  ///< The outermost scope that it matched.
  };
  struct ScopeInfo {
    std::vector<Match> matches;  ///< Those of its ancestors too.
    ContentId path_id;           ///< Of its parent's and its own name, so that a known path need not be spelled.
    GroupIndex group = trace::kNone;
  };
  struct PipelineInfo {
    std::string name;
    std::string id;
    bool unnamed = false;
    std::vector<Match> matches;
    const Code* code = nullptr;
    Membership membership;
  };
  /// What one named selection has matched.
  struct Matched {
    std::vector<bool> selectors;  ///< In this run.
    std::optional<std::string> name;
    std::string id;
    bool several = false;
  };

  ScopeInfo& scope_info(uint32_t scope);
  /// After renaming. The result lasts until the next call.
  const std::string& path_of(uint32_t scope);
  PipelineInfo& pipeline_info(uint32_t pipeline);
  const Code& code_of(uint32_t pipeline);
  /// Of work that has no pipeline.
  std::vector<Match> command_matches(const trace::Site& site);
  std::string work_name(const trace::Site& site);
  std::optional<Match> select(const trace::Site& site);
  void note_match(const Match& match, const std::string& name, const std::string& id);
  Membership by_pipeline(const trace::Site& site);
  std::string shape_of(const trace::Site& site) const;
  Membership by_scope(const trace::Site& site, uint32_t outermost);
  /// `parent` is the scope of the row above it, or kNone.
  GroupIndex scope_group(uint32_t scope, uint32_t parent);
  GroupIndex command_group(const trace::Site& site);
  /// Also says whether it is new.
  std::pair<GroupIndex, bool> intern(GroupKind kind, const std::string& name, const std::string& key);
  void count_name(const std::string& name);
  Place place_of(const trace::Site& site, GroupIndex group);

  Selection selection_;
  std::function<std::string(std::string_view)> rename_;
  std::deque<Entry> entries_;
  std::unordered_map<std::string, GroupIndex> by_key_;
  std::unordered_map<ContentId, GroupIndex> group_by_path_;
  size_t name_bytes_ = 0;
  std::map<std::string, Code> codes_;
  std::vector<Launches> launches_;
  std::map<std::tuple<const Code*, std::string, std::string_view>, uint32_t> launch_index_;
  std::vector<Matched> matched_;

  const trace::Capture* capture_ = nullptr;
  std::unordered_map<std::string, const Code*> code_by_id_;
  std::vector<std::optional<PipelineInfo>> pipelines_;
  std::unordered_map<std::string, size_t> pipelines_named_;
  std::map<trace::SelectorKind, Suggestions> names_;

  std::optional<ShapeSplitter> splitter_;
  const trace::WorkBlock* block_ = nullptr;
  std::vector<std::optional<ScopeInfo>> scopes_;
  std::vector<trace::Scope> renamed_;  ///< A name is filled in with its ScopeInfo.
  std::optional<trace::ScopePaths> paths_;
};

}  // namespace wr::analysis
