#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "trainer/input/labels.hpp"
#include "trainer/input/pictures.hpp"
#include "trainer/input/scaling.hpp"

namespace trainer {

/// The most that the neighbour search takes.
inline constexpr Index max_features = Index{1} << 18;

struct DataFiles {
  std::filesystem::path features;
  /// If empty, the labels are in the features' file.
  std::filesystem::path labels;
  std::filesystem::path test_features;
  std::filesystem::path test_labels;
  std::optional<Index> rows;
  std::string label_column{};
  std::vector<std::string> ignored_columns{};
  std::filesystem::path class_names{};
  TextOptions text{};
  LabelOptions label_options{};
  /// Whether to take the training rows' mean from all rows.
  bool centred = false;
  /// Whether the scaling draws in stray cells and heavy tails.
  bool draws_in_tails = false;
  // For the report.
  std::string caption_column{};
  std::filesystem::path pictures{};
  bool wants_pictures = false;
  /// Votes, in place of the labels, and the seed for their majority's ties.
  std::filesystem::path annotations{};
  std::uint64_t seed = 0;
  std::vector<std::filesystem::path> verified{};
  /// Whether to make the `embeddings` too.
  bool wants_embeddings = false;
};

/// Where Debian's dataset-fashion-mnist installs it.
inline constexpr const char* fashion_mnist_folder = "/usr/share/datasets/fashion-mnist";

/// The four gzipped IDX files of MNIST and its relatives.
inline DataFiles mnist_files(const std::filesystem::path& folder, std::optional<Index> rows) {
  return {folder / "train-images-idx3-ubyte.gz", folder / "train-labels-idx1-ubyte.gz",
          folder / "t10k-images-idx3-ubyte.gz", folder / "t10k-labels-idx1-ubyte.gz", rows};
}

/// What new rows are read by, so that they mean what the training rows did.
struct Schema {
  Classes classes{};
  /// Empty if the training file had no header.
  std::vector<std::string> feature_names{};
  Scaling scaling{};
};

struct Dataset {
  Features features;
  Labels labels;
  Features test_features;
  /// For the final score only.
  std::optional<candor::CandidateSets> test_labels;
  Schema schema{};
  std::optional<Pictures> pictures{};
  std::vector<std::string> captions{};
  /// What the user should know of how the files were read.
  std::vector<std::string> notes{};
  /// The features as the default method scales them, so that every method's audit sees the same.
  std::optional<Features> embeddings{};
};

/// Reads, checks and scales all files. An error names the file, the place and the cause.
Dataset read_dataset(const DataFiles& files);

/// The same for the test files alone, for a saved model.
Dataset read_new_rows(const DataFiles& files, Schema schema);

}  // namespace trainer
