#include "trainer/data/encoding_records.hpp"

#include <algorithm>
#include <cmath>
#include <sstream>
#include <utility>

#include "trainer/data/dataset.hpp"

namespace trainer {
namespace {

bool is_finite(double x) { return std::isfinite(x); }
auto up_to(Index most) {
  return [most](Index n) { return n >= 0 && n <= most; };
}

/// Of a column that is more than a number.
void write_details(candor::CheckpointWriter& out, const std::string& part, const Column& column) {
  if (!column.unit.empty()) out.write(part + "unit", column.unit);
  if (column.kind == ColumnKind::date) {
    out.write(part + "date_order", static_cast<Index>(column.date_order));
    out.write(part + "earliest", column.earliest);
    out.write(part + "latest", column.latest);
    out.write(part + "cycles", column.cycles);
  } else if (column.has_keys()) {
    out.write(part + "keys", column.keys);
    out.write(part + "keeps_zeros", Index{column.keeps_zeros ? 1 : 0});
    out.write(part + "weights", column.weights);
    out.write(part + "keys_for_trees", column.keys_for_trees);
    out.write(part + "width", column.width);
  }
}

void read_details(candor::CheckpointReader& in, const std::string& part, Column& column) {
  if (in.has(part + "unit")) column.unit = in.read<std::string>(part + "unit");
  if (column.kind == ColumnKind::date) {
    column.date_order = static_cast<DateOrder>(in.read<Index>(part + "date_order", up_to(3)));
    column.earliest = in.read<double>(part + "earliest", is_finite);
    column.latest =
        in.read<double>(part + "latest", [&](double x) { return x >= column.earliest; });
    column.cycles = in.read<std::vector<double>>(part + "cycles", [](double x) { return x >= 1; });
  } else if (column.has_keys()) {
    column.keys = in.read<std::vector<std::uint64_t>>(part + "keys");
    column.keeps_zeros = in.read<Index>(part + "keeps_zeros", up_to(1)) == 1;
    column.weights = in.read<std::vector<float>>(part + "weights", is_finite);
    column.keys_for_trees = in.read<Index>(part + "keys_for_trees", up_to(std::ssize(column.keys)));
    column.width = in.read<Index>(part + "width", up_to(std::ssize(column.keys)));
    if (column.weights.size() != (column.kind == ColumnKind::text ? column.keys.size() : 0) ||
        (column.width == 0) != column.keys.empty())
      in.refuse(part + "keys", "do not agree with their weights or their width");
  }
}

std::string part_of(std::size_t column) { return "columns/" + std::to_string(column) + '/'; }

std::vector<Column> read_columns(candor::CheckpointReader& in) {
  const auto kinds =
      in.read<std::vector<Index>>("kinds", up_to(static_cast<Index>(ColumnKind::id)));
  const auto gaps = in.read<std::vector<Index>>("gaps", [](Index n) { return n >= 0; });
  const auto medians = in.read<std::vector<double>>("medians", is_finite);
  if (gaps.size() != kinds.size() || medians.size() != kinds.size())
    in.refuse("kinds", "do not agree with its gaps and medians");
  std::vector<Column> columns(kinds.size());
  for (std::size_t n = 0; n < columns.size(); ++n) {
    columns[n] = {.kind = static_cast<ColumnKind>(kinds[n]), .gaps = gaps[n], .median = medians[n]};
    read_details(in, part_of(n), columns[n]);
  }
  return columns;
}

}  // namespace

void write_texts(candor::CheckpointWriter& out, const std::string& name,
                 const std::vector<std::string>& texts) {
  std::string all;
  for (const std::string& text : texts) (all += text) += '\0';
  out.write(name, all);
}

std::vector<std::string> read_texts(candor::CheckpointReader& in, const std::string& name) {
  std::vector<std::string> texts;
  std::istringstream stream{in.read<std::string>(name)};
  for (std::string text; std::getline(stream, text, '\0');) texts.push_back(text);
  return texts;
}

void write_encoding(candor::CheckpointWriter& out, const Encoding& encoding) {
  std::vector<std::string> names;
  std::vector<Index> kinds;
  std::vector<Index> gaps;
  std::vector<double> medians;
  for (const Column& column : encoding.columns) {
    write_details(out, part_of(names.size()), column);
    names.push_back(column.name);
    kinds.push_back(static_cast<Index>(column.kind));
    gaps.push_back(column.gaps);
    medians.push_back(column.median.value_or(0));
  }
  write_texts(out, "feature_names", names);
  write_texts(out, "missing", encoding.missing);
  out.write("kinds", kinds);
  out.write("gaps", gaps);
  out.write("medians", medians);
  const Scaling& scaling = encoding.scaling;
  out.write("offsets", scaling.offsets);
  out.write("ranges", scaling.ranges);
  out.write("typical", scaling.typical);
  out.write("means", scaling.means);
  candor::TailMap::write_all(out, "tails", scaling.tails);
}

Encoding read_encoding(candor::CheckpointReader& in, Index format) {
  Encoding encoding;
  Scaling& scaling = encoding.scaling;
  scaling = {in.read<std::vector<double>>("offsets", is_finite),
             in.read<std::vector<double>>("ranges", [](double x) { return x > 0; }),
             in.read<double>("typical", is_finite),
             in.read<std::vector<float>>("means", is_finite)};
  const Index values = std::ssize(scaling.offsets);
  scaling.tails = format == 1 ? std::vector<candor::TailMap>(scaling.offsets.size())
                              : candor::TailMap::read_all(in, "tails", values);
  scaling.holds_new_rows = format >= 3;
  encoding.columns = format < 3 ? std::vector<Column>(scaling.offsets.size()) : read_columns(in);
  if (format >= 3) encoding.missing = read_texts(in, "missing");
  const std::vector<std::string> names = read_texts(in, "feature_names");
  const Index features = encoding.features();
  if (features < 1 || features > max_features || std::ssize(scaling.ranges) != values ||
      std::ranges::count_if(encoding.columns, &Column::has_values) != values ||
      (!scaling.means.empty() && std::ssize(scaling.means) != features) ||
      (!names.empty() && names.size() != encoding.columns.size())) {
    in.refuse("offsets", "do not agree with its names");
  }
  for (std::size_t n = 0; n < names.size(); ++n) encoding.columns[n].name = names[n];
  return encoding;
}

}  // namespace trainer
