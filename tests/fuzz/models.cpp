// The trainer's model is refused, or else reads new rows and predicts them or refuses them.

#include <sstream>

#include "checkpoint/records.hpp"
#include "fuzz/fuzzer.hpp"
#include "trainer/files.hpp"
#include "trainer/input/data_files.hpp"
#include "trainer/input/input_file.hpp"
#include "trainer/model.hpp"
#include "trainer/prediction.hpp"

namespace test {
namespace {

/// Those of a model with every kind of column, and trees.
const std::vector<Record>& stored_records() {
  static const std::vector<Record> records = records_of(
      trainer::InputFile{fs::path{__FILE__}.replace_filename("../trainer/format_3/model.candor.gz")}
          .read_rest(1U << 24U, "a model"));
  return records;
}

/// A forest is XGBoost's to parse, so the model goes without.
bool is_forest(const Record& record) {
  return record.name.starts_with("trees/") && record.kind == 't' && record.name != "trees/policy";
}

/// A large table is only numbers, and stays as it is.
bool is_fixed(const Record& record) { return record.entries.size() > 1000 && !is_forest(record); }

void keep_small(std::vector<Record>& records) {
  std::erase_if(records,
                [](const Record& record) { return is_fixed(record) || is_forest(record); });
}

}  // namespace

std::vector<std::string> seeds() {
  std::vector<Record> records = stored_records();
  keep_small(records);
  std::ranges::find(records, "trees/forests", &Record::name)->entries = little_endian(0, 8);
  return {file_of(records)};
}

void try_input(const std::string& bytes) {
  static const TemporaryFolder folder;
  static const fs::path rows =
      folder.write("new.csv",
                   "tag,girth,healthy,seen,site,remark\nA,30,yes,2022-11-11,north,has acorns\n"
                   "B,,no,,bog,\nC,50.5,,2030-10-05,coast,keys\n");
  try {
    std::vector<Record> records = records_of(bytes);
    keep_small(records);
    std::ranges::copy_if(stored_records(), std::back_inserter(records), is_fixed);
    std::istringstream file{file_of(records)};
    trainer::Model model = trainer::Model::read(file, "model");
    trainer::DataFiles files;
    files.test_features = rows;
    const trainer::Dataset data =
        trainer::read_new_rows(files, model.schema, model.classifier().trees() != nullptr);
    const auto predictions =
        trainer::predict(model.classifier(), data.test_features, data.test_facts.tree_inputs);
    for (const auto& [label, confidence] : predictions) {
      require(label >= 0 && label < std::ssize(model.schema.classes.names));
      require(confidence >= 0 && confidence <= 1.001F);
    }
  } catch (const std::out_of_range&) {
    // The records cannot be told apart, which the fuzzer of checkpoints covers.
    return;
  } catch (const candor::InvalidArgument&) {
    return;
  } catch (const std::runtime_error&) {
    return;
  }
}

}  // namespace test
