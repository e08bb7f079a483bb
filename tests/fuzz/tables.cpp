// A file is read, or refused with a message that names it: as features, labels, both, votes or
// answers.

#include <cmath>
#include <stdexcept>
#include <string_view>

#include "fuzz/fuzzer.hpp"
#include "trainer/files.hpp"
#include "trainer/input/data_files.hpp"

#ifndef CANDOR_PARSER
#define CANDOR_PARSER "csv"
#endif

namespace test {
namespace {

constexpr std::string_view parser = CANDOR_PARSER;

/// As the trainer tells the formats apart.
bool is_for_parser(const std::string& bytes) {
  if (bytes.starts_with("\x93NUM")) return parser == "npy";
  if (bytes.starts_with(std::string(2, 0))) return parser == "idx";
  return parser != "npy" && parser != "idx";
}

/// The roles in which a file is read, beside sound ones.
std::vector<trainer::DataFiles> uses_of(const fs::path& file, const TemporaryFolder& folder) {
  static const fs::path sound = folder.write("sound", "0\n1\n0\n1\n");
  static const fs::path with_ids = folder.write("ids", "id,x\nA,0.5\nB,1\nC,0\nD,2\n");
  std::vector<trainer::DataFiles> uses;
  for (const fs::path& features : {sound, with_ids}) {
    if (parser != "csv" && parser != "answers")
      uses.emplace_back(trainer::DataFiles{{}, features}).annotations = file;
    if (parser != "csv" && parser != "votes")
      uses.emplace_back(trainer::DataFiles{{}, features, sound}).verified = {file};
  }
  if (parser == "votes" || parser == "answers") return uses;
  uses.insert(uses.end(), {{{}, file, sound, file},
                           {{}, sound, file, sound, file},
                           {{}, with_ids, file},
                           {{.label_column = "-1"}, file, {}, file}});
  return uses;
}

bool is_finite(const trainer::Features& x) {
  return std::all_of(x.data(), x.data() + x.rows() * x.columns(),
                     [](float entry) { return std::isfinite(entry); });
}

}  // namespace

std::vector<std::string> seeds() {
  const std::vector<double> values{0, 1, 1, 0, 1, 1, 0, 1};
  if (parser == "npy") {
    return {npy("<f4", "4, 2", bytes_of<float>(values)),
            npy("|b1", "4, 2", bytes_of<bool>(values), true),
            npy(">i2", "4, 1, 2", bytes_of<short>(values)),
            npy("|S3", "4,", "cata|bdog?  "),
            npy("<U1", "4,", bytes_of<int>({65, 66, 65, 63})),
            npy("<f8", "4,", bytes_of<double>({0, 1, 2, 1}))};
  }
  if (parser == "idx") {
    return {idx(8, {4, 1, 2}, bytes_of<char>(values)), idx(8, {4}, "abab"),
            idx(13, {4, 2}, bytes_of<float>(values, std::endian::big))};
  }
  if (parser == "votes") {
    return {"row,worker,label\n0,a,0\n0,b,1\n3,a,1\n", "0,a,cat\n1,b,dog\n2,a,abstain\n",
            "ann,bob\ncat,\n?,dog\ncat,cat\ndog,dog\n", "row;r1;r2\n3;-1;0\n1;1;1\n0;0;NA\n",
            "id,rater_id,answer\nA,1,x\nB,1,y\nD,2,x\n"};
  }
  if (parser == "answers") {
    return {"row,given,answer\n0,0,1\n1,1,\n", "id,label\nA,1\nC,?\n",
            "\xef\xbb\xbfrow;id;given;suggested;score;answer\r\n2;C;0;1;0,9;1\r\n"};
  }
  return {"a,b,kind\n1,2.5,cat\n3,4e1,dog\n5,6,cat|dog\n7,8,\n",
          "0\n1\nNA\n1\n",
          "id,on,fee,at,kind\nA,13/1/24 9:00,$1.5,é,x\nB,1 May 2024,,é,y\nC,,(2),a,x\nD,,3%,a,y\n",
          "\xef\xbb\xbfTitle\r\n\r\n;a;kind\r\n0;1.200,5;x\r\n1;2,5;x\r\n2;3;y\r\n3;4;?\r\n",
          "\"['x', 'y']\"\nx\ny\n{x}\n",
          "1\t0\t2\n0\t1\t1\n1\t1\t0\n0\t3\t1\n",
          "1 2 0\n3 4 1\n5 6 0\n7 8 1\n"};
}

void try_input(const std::string& bytes) {
  if (!is_for_parser(bytes)) return;
  static const TemporaryFolder folder;
  for (trainer::DataFiles& files : uses_of(folder.write("input", bytes), folder)) {
    files.wants_pictures = files.centred = true;
    try {
      const trainer::Dataset data = trainer::read_dataset(files);
      require(is_finite(data.features) && is_finite(data.test_features));
    } catch (const std::runtime_error& error) {
      if (!std::string_view{error.what()}.starts_with(folder.path().string())) throw;
    }
  }
}

}  // namespace test
