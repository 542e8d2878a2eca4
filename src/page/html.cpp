#include "page/html.hpp"

#include <fmt/core.h>
#include <algorithm>
#include <array>
#include <utility>

#include "report/render.hpp"
#include "report/text.hpp"
#include "trace/version.hpp"

namespace wr::page {
namespace {

using report::Tone;
using report::Unit;

constexpr char kChartLibrary[] = {
#include <chart.js.inc>
};
constexpr char kScript[] = {
#include <page.js.inc>
};
constexpr char kStyle[] = {
#include <page.css.inc>
};

// With the scripts and the last row of each table, the page then stays under 5 MB.
constexpr size_t kBytesForDetails = 2'500'000;
constexpr size_t kBytesForAll = 4'200'000;
constexpr size_t kMostRows = 200;
constexpr size_t kWidestText = 600;
constexpr size_t kMostCodeLines = 3000;

constexpr std::array kToneClasses{"", "dim", "strong", "good", "warning", "bad"};

const char* class_of(Tone tone) { return kToneClasses[static_cast<size_t>(tone)]; }

void append_escaped(std::string& html, std::string_view text) {
  for (const char letter : text) {
    switch (letter) {
      case '<': html += "&lt;"; break;
      case '>': html += "&gt;"; break;
      case '&': html += "&amp;"; break;
      case '"': html += "&quot;"; break;
      default: html += letter;
    }
  }
}

/// The comment at its end would make a browser's tools ask for a source map.
std::string_view chart_library() {
  const std::string_view all(kChartLibrary, sizeof kChartLibrary);
  return all.substr(0, all.rfind("//# sourceMappingURL"));
}

}  // namespace

Html& Html::markup(std::string_view html) {
  body_ += html;
  return *this;
}

std::string Html::harmless(std::string_view text) const {
  return report::shorten(paths_.without_folders(report::printable(text)), kWidestText);
}

Html& Html::text(std::string_view text) {
  append_escaped(body_, harmless(text));
  return *this;
}

Html& Html::element(std::string_view tag, std::string_view contents) {
  return markup(fmt::format("<{}>", tag)).text(contents).markup(fmt::format("</{}>", tag.substr(0, tag.find(' '))));
}

Html& Html::cell(const report::Cell& cell, Unit unit, std::optional<double> sort_key) {
  std::string classes = class_of(cell.tone);
  if (report::aligns_right(unit)) classes += " number";
  if (unit == Unit::share || unit == Unit::sparkline) classes += " graphic";
  markup(classes.empty() ? "<td" : fmt::format("<td class=\"{}\"", classes));
  if (sort_key) markup(fmt::format(" data-value=\"{}\"", *sort_key));
  return markup(">").text(cell.text).markup("</td>");
}

void Html::begin_section(std::string_view id, std::string_view title) {
  if (!links_.empty()) markup("</section>\n");
  links_ += fmt::format("<a href=\"#{}\">{}</a>", id, title);
  markup(fmt::format("<section id=\"{}\"><h2>{}</h2>\n", id, title));
}

void Html::show(const report::Report& report) {
  lay_out(report, *this);
  end_table();
}

void Html::chart(std::string_view kind, std::string_view description, const report::Value& data) {
  markup(fmt::format("<figure data-chart=\"{}\"><div class=\"plot\"><canvas role=\"img\" aria-label=\"", kind));
  text(description).markup("\"></canvas></div><script type=\"application/json\">");
  for (const char letter : report::to_json(data)) letter == '<' ? body_ += "\\u003c" : body_ += letter;
  markup("</script>").element("figcaption", description).markup("</figure>\n");
}

bool Html::has_room() const { return body_.size() < kBytesForDetails; }

bool Html::is_full() {
  if (body_.size() < kBytesForAll) return false;
  leave_out("The page reached its limit of 5 MB, so some rows and lines are missing.");
  return true;
}

void Html::leave_out(std::string sentence) {
  if (std::ranges::count(left_out_, sentence) == 0) left_out_.push_back(std::move(sentence));
}

void Html::begin_block(const std::string& title) {
  end_table();
  if (!title.empty() && !is_full()) element("h3", title);
}

void Html::note(const report::Note& note) {
  if (!is_full()) element(fmt::format("p class=\"{}\"", class_of(note.tone)), note.text);
}

void Html::begin_table(const std::vector<report::Heading>& headings, const std::vector<report::Cells>& /*sample*/) {
  headings_ = headings;
  markup("<div class=\"scroll\" tabindex=\"0\"><table><thead><tr>");
  for (const report::Heading& heading : headings)
    element(report::aligns_right(heading.unit) ? "th class=\"number\"" : "th", heading.title);
  markup("</tr></thead><tbody>\n");
}

void Html::row(const report::Cells& row) {
  const bool is_source = headings_.back().title == "code";
  if (rows_++ >= (is_source ? kMostCodeLines : kMostRows) || is_full()) return void(++rows_left_out_);
  markup(is_source ? "<tr class=\"source\">" : "<tr>");
  for (size_t column = 0; column + (is_source ? 1 : 0) < row.size(); ++column)
    cell(row[column], headings_[column].unit);
  if (is_source) {
    markup(fmt::format("<td class=\"{}\">", class_of(row.back().tone)));
    append_escaped(body_,
                   report::shorten(paths_.code_without_folders(report::printable(row.back().text)), kWidestText));
    markup("</td>");
  }
  markup("</tr>\n");
}

void Html::end_table() {
  if (headings_.empty()) return;
  markup("</tbody></table></div>\n");
  if (rows_left_out_ > 0) element("p class=\"dim\"", "Left out: " + report::counted(rows_left_out_, "more row") + ".");
  headings_.clear();
  rows_ = rows_left_out_ = 0;
}

void Html::fields(const std::vector<std::string>& names, const report::Cells& cells) {
  if (is_full()) return;
  markup("<dl>");
  for (size_t index = 0; index < names.size(); ++index)
    element("dt", names[index]).element(fmt::format("dd class=\"{}\"", class_of(cells[index].tone)), cells[index].text);
  markup("</dl>\n");
}

void Html::code_line(std::string_view line, std::string_view css_class) {
  if (is_full()) return;
  if (!css_class.empty()) markup(fmt::format("<span class=\"{}\">", css_class));
  append_escaped(body_, report::shorten(paths_.code_without_folders(line), kWidestText));
  markup(css_class.empty() ? "\n" : "\n</span>");
}

void Html::code(std::string_view text, const std::string& /*language*/) {
  const std::vector<std::string> lines = report::printable_lines(text);
  markup("<pre tabindex=\"0\">");
  for (size_t line = 0; line < std::min(lines.size(), kMostCodeLines); ++line) code_line(lines[line]);
  markup("</pre>\n");
  if (lines.size() > kMostCodeLines)
    element("p class=\"dim\"", "Left out: " + report::counted(lines.size() - kMostCodeLines, "more line") + ".");
}

std::string Html::finish(std::string_view title, std::string_view subtitle) {
  if (!left_out_.empty()) begin_section("left-out", "Left out");
  for (const std::string& sentence : left_out_) element("p", sentence);
  const std::string sections = std::exchange(body_, {});
  markup(
      "<!DOCTYPE html>\n<html lang=\"en\"><head><meta charset=\"utf-8\">\n"
      "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
      "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; script-src 'unsafe-inline'; "
      "style-src 'unsafe-inline'; img-src data:\">\n<link rel=\"icon\" href=\"data:,\">\n");
  element("title", title).markup("<style>").markup({kStyle, sizeof kStyle}).markup("</style></head>\n<body><header>");
  element("h1", title).element("p class=\"dim\"", subtitle).markup("<nav>" + links_ + "</nav></header>\n<main>");
  markup(sections).markup("</section></main>\n");
  element("footer class=\"dim\"", fmt::format("Made by Wayrender {}.", version()));
  markup("\n<script>").markup(chart_library()).markup("</script>\n<script>").markup({kScript, sizeof kScript});
  markup("</script></body></html>\n");
  return std::move(body_);
}

}  // namespace wr::page
