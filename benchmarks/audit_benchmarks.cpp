// From the tables that compare.py makes to ranked suspects. Each case leaves its scores beside its
// data, to be checked.

#include <algorithm>
#include <string>

#include <benchmark/benchmark.h>
#include <candor/candor.hpp>

#include "memory.hpp"
#include "table_file.hpp"

namespace bench {
namespace {

using candor::CandidateSets;
using candor::par;
using Table = candor::MatrixView<const float>;
using Audit = candor::LabelAudit (*)(Table, const CandidateSets&);

void time_audit(benchmark::State& state, const std::string& name, Audit audit, bool warm) {
  const auto folder = data_folder();
  if (folder.empty()) {
    state.SkipWithError("run benchmarks/compare.py, which makes the data");
    return;
  }
  const MemoryMeter memory;
  const auto table = read_table(folder / name);
  const auto file = read_table<candor::Index>(folder / (name + ".labels"));
  const auto labels = file.view().column(0);
  const candor::Index classes = labels[candor::detail::top_class(labels)] + 1;
  if (warm) audit(table, {labels, classes});

  candor::LabelAudit found;
  for ([[maybe_unused]] auto iteration : state) {
    found = audit(table, {labels, classes});
    benchmark::DoNotOptimize(found.suspects());
  }
  state.counters["megabytes"] = memory.peak_bytes() / 1e6;
  candor::Matrix<double> scores(table.rows(), 1);
  std::ranges::transform(found.rows, scores.data(), &candor::Verdict::score);
  write_table(folder / (name + ".scores"), scores);
}

void add_audits(const std::string& kind, std::initializer_list<const char*> names, Audit audit) {
  for (const char* name : names) {
    benchmark::RegisterBenchmark(("audit/" + kind + '/' + name).c_str(), time_audit,
                                 kind + '-' + name, audit, kind == "given")
        ->Iterations(1)
        ->UseRealTime()
        ->Unit(benchmark::kSecond);
  }
}

bool add_audits() {
  add_audits("given", {"1000000x10", "100000x100", "50000x1000"},
             [](Table held_out, const CandidateSets& given) {
               return candor::audit_labels(par, held_out, given);
             });
  add_audits("features", {"embeddings", "pairs"}, [](Table features, const CandidateSets& given) {
    return candor::audit_labels(par, candor::held_out_probabilities(par, features, given), given);
  });
  add_audits("evidence", {"128000", "1280000"}, [](Table features, const CandidateSets& given) {
    return candor::audit_labels(par, candor::fit_evidence(par, features, candor::Evidence{given}));
  });
  return true;
}

const bool audits_added = add_audits();

}  // namespace
}  // namespace bench
