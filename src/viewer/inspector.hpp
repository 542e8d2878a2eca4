#pragma once

#include <QTabWidget>
#include <string>

#include "viewer/query.hpp"

namespace wr::viewer {

class DumpPanel;
class ShaderPanel;
class TextPanel;

/// All that the capture knows of one work item.
class Inspector : public QTabWidget {
 public:
  Inspector();
  void show_work(const Source& source, uint64_t work);
  void show_instead(const std::string& text);

 private:
  void show_rest(const report::Value& detail);

  Source source_;
  std::string linted_;  ///< The pipeline whose findings are shown, which take a pass over the capture.
  TextPanel* state_;
  ShaderPanel* shader_;
  TextPanel* messages_;
  TextPanel* findings_;
  DumpPanel* dumps_;
};

}  // namespace wr::viewer
