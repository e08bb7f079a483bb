#include "trainer/input/table.hpp"

#include <algorithm>
#include <cmath>

#include "trainer/input/array.hpp"
#include "trainer/input/cell.hpp"
#include "trainer/input/mat.hpp"
#include "trainer/input/text_file.hpp"
#include "trainer/input/text_table.hpp"

namespace trainer {

std::string shape_text(const std::vector<Index>& shape) {
  std::string text;
  for (const Index size : shape) text += (text.empty() ? "" : " x ") + std::to_string(size);
  return text;
}

Index checked_entries(const std::filesystem::path& path, const std::vector<Index>& shape) {
  if (shape.empty()) refuse(path, "holds a single number, not an array");
  if (std::ranges::count(shape, 0) > 0) refuse(path, "is empty: its shape is " + shape_text(shape));
  Index entries = 1;
  for (const Index extent : shape) {
    if (extent < 0 || extent > max_entries / entries) {
      refuse(path, "has the shape " + shape_text(shape) + ", but a file may hold at most " +
                       std::to_string(max_entries) + " numbers");
    }
    entries *= extent;
  }
  return entries;
}

void Table::set_shape(std::vector<Index> shape) {
  const Index entries = checked_entries(path_, shape);
  columns_ = entries / shape.front();
  shape_ = std::move(shape);
}

std::optional<Index> Table::find_column(const std::string& name) const {
  const auto named = [&](auto spelling) {
    std::optional<Index> found;
    for (Index j = 0; j < std::ssize(header_); ++j) {
      if (spelling(header_[static_cast<std::size_t>(j)]) != spelling(name)) continue;
      if (found) refuse("has two columns named " + in_quotes(name) + "; give its number instead");
      found = j;
    }
    return found;
  };
  if (const auto found = named([](const std::string& text) { return text; })) return found;
  if (const auto found = named(lower_case)) return found;
  const std::optional<Index> number = whole_number_in(name);
  if (!number || *number == 0 || std::abs(*number) > columns()) return {};
  return *number > 0 ? *number - 1 : columns() + *number;
}

Index Table::column(const std::string& name, const std::string& flag) const {
  if (const auto found = find_column(name)) return *found;
  refuse("has no column " + in_quotes(name) + " for " + flag + "; " +
         (header_.empty() ? "it has no header" : "it has " + listed(header_)) +
         ", and numbers go from 1 to " + std::to_string(columns()) + ", or back from -1");
}

void Table::refuse(Index row, Index column, const std::string& rule) const {
  const std::string value = text(row, column);
  const std::string shown = is_number(value) ? value : in_quotes(value);
  refuse(place(row, column) + " is " + (value.empty() ? "empty" : shown) + ", but " + rule);
}

std::filesystem::path file_of(const std::filesystem::path& path) {
  const std::size_t end = lower_case(path.string()).rfind(".mat:");
  if (end == std::string::npos || std::filesystem::exists(path)) return path;
  return path.string().substr(0, end + 4);
}

std::unique_ptr<Table> open_table(const std::filesystem::path& path, const Expectation& expected) {
  if (const std::filesystem::path mat = file_of(path); mat != path) {
    return read_mat(mat, path.string().substr(mat.string().size() + 1), expected);
  }
  InputFile file{path};
  const std::string start = file.read_at_most(4);
  if (start.empty()) file.refuse("is empty");
  if (start == "\x93NUM") return std::make_unique<Array>(path, read_npy_header(file), file);
  if (start.size() == 4 && start[0] == 0 && start[1] == 0) {
    return std::make_unique<Array>(path, read_idx_header(file, start), file);
  }
  if (start == "PK\3\4") {
    file.refuse("is a zip archive: save a spreadsheet as CSV, and each array of an .npz as .npy");
  }
  if (lower_case(path.extension().string()) == ".mat") return read_mat(path, "", expected);
  return std::make_unique<TextTable>(path, read_text(file, start, expected.text.encoding),
                                     expected);
}

}  // namespace trainer
