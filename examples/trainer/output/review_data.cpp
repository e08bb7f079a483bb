#include "trainer/output/review_data.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <vector>

#include <nlohmann/json.hpp>

#include "trainer/neighbours.hpp"
#include "trainer/output/csv.hpp"
#include "trainer/output/csv_cell.hpp"
#include "trainer/output/png.hpp"

namespace trainer {
namespace {

using Json = nlohmann::json;

// Whatever the data's size, the page stays small.
constexpr std::size_t to_review_shown = 200;
constexpr std::size_t suspects_shown = 300;
constexpr std::size_t suspects_of_each_class = 3;
constexpr Index neighbours_shown = 4;
constexpr std::size_t columns_shown = 60;

/// The top suspects, and then the top few of each class that those leave out.
std::vector<Index> shown_suspects(const Dataset& data, const candor::LabelAudit& audit) {
  std::vector<Index> rows;
  std::map<Index, std::size_t> of_class;
  for (const Index row : audit.suspects()) {
    const candor::Verdict& verdict = candor::VectorView{audit.rows}[row];
    const bool is_fine = verdict.kind == candor::Verdict::Kind::fine;
    if (rows.size() >= 2 * suspects_shown || (is_fine && rows.size() >= 50)) break;
    if (verdict.alternative < 0 ||
        std::ranges::binary_search(data.labels.verified, row, {}, &candor::VerifiedRow::sample))
      continue;
    if (++of_class[data.labels.sets[row].front()] <= suspects_of_each_class ||
        rows.size() < suspects_shown)
      rows.push_back(row);
  }
  return rows;
}

/// What a row is. One that is only a neighbour has less of its texts.
Json contents_of(const Dataset& data, const std::vector<SourceColumn>& columns, Index row,
                 std::size_t text_bytes) {
  Json own{{"given", data.labels.given(row)}, {"cells", Json::array()}};
  for (const SourceColumn& column : columns)
    own["cells"].push_back(shortened(column.text(row), text_bytes));
  if (!data.captions.empty())
    own["caption"] = shortened(candor::VectorView{data.captions}[row], text_bytes);
  if (data.pictures) own["picture"] = picture_address(*data.pictures, row);
  return own;
}

/// A browser keeps answers under it, so that they never reach other data.
std::string fingerprint(const Dataset& data) {
  std::uint64_t hash = hash_of("");
  for (Index i = 0; const std::uint64_t row : data.facts.hashes)
    hash = hash_of(given_text(data.labels, data.schema.classes, i++), hash ^ row);
  return std::to_string(hash);
}

}  // namespace

std::vector<SourceColumn> shown_columns(const Dataset& data) {
  std::vector<SourceColumn> columns;
  for (std::size_t n = 0; n < data.source.columns.size(); ++n) {
    const SourceColumn& own = data.source.columns[n];
    const bool is_pixel = data.pictures && data.source.columns.size() > columns_shown;
    if (n != data.source.label && !own.table->is_result(own.column) && !is_pixel &&
        columns.size() < columns_shown)
      columns.push_back(own);
  }
  return columns;
}

std::string review_data(const Dataset& data, const candor::LabelAudit& audit,
                        const std::vector<Index>& to_review) {
  const std::vector<Index> next{
      to_review.begin(),
      to_review.begin() + static_cast<Index>(std::min(to_review.size(), to_review_shown))};
  const std::vector<Index> suspects = shown_suspects(data, audit);
  const std::vector<SourceColumn> columns = shown_columns(data);
  std::set<Index> distinct{next.begin(), next.end()};
  distinct.insert(suspects.begin(), suspects.end());
  const std::vector<Index> rows{distinct.begin(), distinct.end()};
  const auto nearest = data.features.columns() > 0
                           ? nearest_rows(data.features, rows, neighbours_shown + 1)
                           : candor::Matrix<std::int32_t>(std::ssize(rows), 0);

  Json shown = Json::object();
  for (Index n = 0; const Index row : rows) {
    const auto* first = nearest.data() + n++ * nearest.columns();
    std::vector<Index> neighbours{first, first + nearest.columns()};
    std::erase(neighbours, row);
    neighbours.resize(std::min<std::size_t>(neighbours.size(), neighbours_shown));
    for (const Index other : neighbours) {
      if (!distinct.contains(other))
        shown[std::to_string(other)] = contents_of(data, columns, other, 300);
    }
    const candor::Verdict& verdict = candor::VectorView{audit.rows}[row];
    Json own = contents_of(data, columns, row, 2000);
    own.update({{"suggested", verdict.suggested},
                {"alternative", verdict.alternative},
                {"score", verdict.score},
                {"verdict", verdict.name()},
                {"neighbours", neighbours},
                {"line_end", answer_line_end(data, row)}});
    shown[std::to_string(row)] = std::move(own);
  }

  Json page{{"fingerprint", fingerprint(data)},
            {"classes", data.schema.classes.names},
            {"class_cells", Json::array()},
            {"columns", Json::array()},
            {"to_review", next},
            {"suspects", suspects},
            {"rows", std::move(shown)},
            {"verified_rows", Json::array()},
            {"verified_csv", verified_csv(data)}};
  for (const std::string& name : data.schema.classes.names)
    page["class_cells"].push_back(csv_cell(name));
  for (const auto& [table, column] : columns)
    page["columns"].push_back(table->header().empty() ? "column " + std::to_string(column + 1)
                                                      : shortened(table->name(column), 60));
  for (const auto& [row, label] : data.labels.verified) page["verified_rows"].push_back(row);

  std::string text;
  for (const char c : page.dump(-1, ' ', false, Json::error_handler_t::replace)) {
    c == '<' ? text += "\\u003c" : text += c;
  }
  return text;
}

}  // namespace trainer
