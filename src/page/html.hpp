#pragma once

// Builds the page. Only `markup` takes HTML, and all other text is escaped. It keeps the page within its limit.

#include <functional>

#include "page/private_paths.hpp"
#include "report/render/page.hpp"

namespace wr::page {

class Html : public report::Page {
 public:
  explicit Html(const PrivatePaths& paths) : paths_(paths) {}

  Html& markup(std::string_view html);
  Html& text(std::string_view text);
  /// `tag` may go on with attributes, as in `p class="dim"`.
  Html& element(std::string_view tag, std::string_view text);
  Html& cell(const report::Cell& cell, report::Unit unit, std::optional<double> sort_key = {});
  /// Begins a part of the page, which the navigation links to.
  void begin_section(std::string_view id, std::string_view title);
  void show(const report::Report& report);
  /// A canvas that page.js draws from `data`. The description stands in for it with a screen reader.
  void chart(std::string_view kind, std::string_view description, const report::Value& data);
  /// For names in a chart's data.
  std::string harmless(std::string_view text) const;
  /// One line of a diff, or of code if its class is empty.
  void code_line(std::string_view line, std::string_view css_class = {});

  /// Whether there is room for more details.
  bool has_room() const;
  /// The page ends with these sentences.
  void leave_out(std::string sentence);
  std::string finish(std::string_view title, std::string_view subtitle);

  void begin_block(const std::string& title) override;
  void note(const report::Note& note) override;
  void begin_table(const std::vector<report::Heading>& headings, const std::vector<report::Cells>& sample) override;
  void row(const report::Cells& row) override;
  void fields(const std::vector<std::string>& names, const report::Cells& cells) override;
  void code(std::string_view text, const std::string& language) override;

 private:
  void end_table();
  bool is_full();

  const PrivatePaths& paths_;
  std::string body_;
  std::string links_;
  std::vector<std::string> left_out_;
  std::vector<report::Heading> headings_;  ///< Of the open table.
  uint64_t rows_ = 0;
  uint64_t rows_left_out_ = 0;
};

/// A table that sorts and filters. `details` gives what writes the contents that a row opens to, or null.
using RowDetails = std::function<std::function<void()>(const report::Value& row)>;
void show_open_table(Html& html, std::string_view noun, const report::Section& section, const report::Value& rows,
                     const RowDetails& details);

}  // namespace wr::page
