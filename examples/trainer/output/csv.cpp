#include "trainer/output/csv.hpp"

#include <algorithm>
#include <span>
#include <sstream>

#include "trainer/output/csv_cell.hpp"
#include "trainer/output/markup.hpp"
#include "trainer/output/review_data.hpp"

namespace trainer {
namespace {

/// Without a byte-order mark, a spreadsheet would take UTF-8 for its own encoding, and save a mix.
std::string for_editing(const std::string& csv) {
  return is_ascii(csv) ? csv : byte_order_mark + csv;
}

std::string given_cell(const Dataset& data, Index row) {
  return csv_cell(given_text(data.labels, data.schema.classes, row));
}

/// Empty for -1.
std::string class_cell(const Dataset& data, Index label) {
  return label < 0 ? "" : csv_cell(data.schema.classes.name(label));
}

/// Such as "cat (3), dog (1)".
std::string votes_cell(const Dataset& data, const candor::WeightedSets& counts, Index row) {
  std::string text;
  for (const Index j : counts.support()[row]) {
    text += (text.empty() ? "" : ", ") + data.schema.classes.name(j) + " (" +
            fixed(counts(row, j), 0) + ')';
  }
  return data.labels.given(row).empty() ? "" : csv_cell(text);
}

/// The named columns that stand in for a caption.
std::vector<SourceColumn> caption_columns(const Dataset& data) {
  std::vector<SourceColumn> columns = shown_columns(data);
  std::erase_if(columns, [&](const SourceColumn& own) {
    const auto is_it = [&](const SourceColumn& id) {
      return id.table == own.table && id.column == own.column;
    };
    return own.table->header().empty() || std::ranges::any_of(data.facts.ids, is_it);
  });
  return columns;
}

/// Such as "size: 12 | note: barks". It is one cell, so that no name clashes with an answer's.
std::string caption_of(const std::vector<SourceColumn>& columns, Index row) {
  std::string text;
  for (const SourceColumn& own : columns) {
    if (const std::string cell = own.text(row); !cell.empty())
      text +=
          (text.empty() ? "" : " | ") + own.table->name(own.column) + ": " + shortened(cell, 500);
  }
  return text;
}

}  // namespace

std::string predictions_csv(const std::vector<Prediction>& predictions, const Dataset& data) {
  std::ostringstream csv;
  csv << "row,label,confidence" << id_names(data.test_facts.ids) << '\n';
  Index row = 0;
  for (const auto& [label, confidence] : predictions) {
    csv << row << ',' << class_cell(data, label) << ',' << confidence
        << id_cells(data.test_facts.ids, row) << '\n';
    ++row;
  }
  return csv.str();
}

std::string suspects_csv(const Dataset& data, const candor::LabelAudit& audit) {
  std::ostringstream csv;
  // Many scores lie very near 1.
  csv.precision(12);
  csv << "row,given,suggested,score,verdict,alternative" << id_names(data.facts.ids) << '\n';
  for (const Index row : audit.suspects()) {
    const candor::Verdict& verdict = candor::VectorView{audit.rows}[row];
    csv << row << ',' << given_cell(data, row) << ',' << class_cell(data, verdict.suggested) << ','
        << verdict.score << ',' << verdict.name() << ',';
    if (verdict.kind != candor::Verdict::Kind::fine) {
      csv << class_cell(data, verdict.alternative);
    }
    csv << id_cells(data.facts.ids, row) << '\n';
  }
  return csv.str();
}

std::string to_review_csv(const Dataset& data, const Findings& findings) {
  // More than anyone checks, and few enough for a spreadsheet.
  constexpr std::size_t most = 100'000;
  constexpr Index most_with_cells = 2000;
  const std::vector<SourceColumn> cells = caption_columns(data);
  const bool has_captions = !data.captions.empty() || !cells.empty();
  const auto counts =
      data.labels.crowd ? data.labels.crowd->annotations.counts() : data.labels.votes;
  std::ostringstream csv;
  const char delimiter = spreadsheet_dialect(data).delimiter;
  const auto add = [&](const auto&... texts) { ((csv << delimiter << texts), ...); };
  csv << "row" << id_names(data.facts.ids, delimiter);
  add("given", "suggested", "score", "alternative");
  if (counts) add("votes");
  if (has_captions) add("caption");
  add("answer\n");
  for (Index line = 0; const Index row : std::span{findings.to_review}.first(
                           std::min(findings.to_review.size(), most))) {
    csv << row << id_cells(data.facts.ids, row, delimiter);
    add(given_cell(data, row));
    if (findings.audit) {
      const candor::Verdict& verdict = candor::VectorView{findings.audit->rows}[row];
      add(class_cell(data, verdict.suggested), fixed(verdict.score, 4),
          class_cell(data, verdict.alternative));
    } else {
      add("", "", "");
    }
    if (counts) add(votes_cell(data, *counts, row));
    if (!data.captions.empty()) {
      add(csv_cell(shortened(candor::VectorView{data.captions}[row], 2000)));
    } else if (has_captions) {
      add(line++ < most_with_cells ? csv_cell(shortened(caption_of(cells, row), 2000)) : "");
    }
    add('\n');
  }
  return for_editing(csv.str());
}

std::string answer_line_end(const Dataset& data, Index row) {
  return ',' + given_cell(data, row) + id_cells(data.facts.ids, row) + '\n';
}

std::string verified_csv(const Dataset& data) {
  std::ostringstream csv;
  csv << "row,label,given" << id_names(data.facts.ids) << '\n';
  for (const auto& [row, label] : data.labels.verified)
    csv << row << ',' << class_cell(data, label) << answer_line_end(data, row);
  return for_editing(csv.str());
}

std::string annotators_csv(const Dataset& data, const Findings& findings) {
  std::ostringstream csv;
  csv << annotators_header << '\n';
  for (const candor::AnnotatorQuality& own : findings.annotators) {
    csv << csv_cell(data.labels.annotator_name(own.annotator)) << ',' << own.votes << ','
        << fixed(own.accuracy, 4) << ',' << fixed(own.accuracy_low, 4) << ','
        << fixed(own.accuracy_high, 4) << ',' << class_cell(data, own.confused_class) << ','
        << class_cell(data, own.confused_with) << ','
        << (own.confused_class < 0 ? "" : fixed(own.confusions, 1)) << '\n';
  }
  return csv.str();
}

std::string duplicates_csv(const Dataset& data, const Findings& findings) {
  const std::vector<SourceColumn>& ids = data.facts.ids;
  const auto test_ids = [&](Index row) {
    std::string cells;
    for (const SourceColumn& id : ids) {
      const auto own = std::ranges::find(
          data.test_facts.ids, carried_name(*id.table, id.column),
          [](const SourceColumn& other) { return carried_name(*other.table, other.column); });
      cells += own == data.test_facts.ids.end() ? "," : id_cells({*own}, row);
    }
    return cells;
  };
  const auto test_label = [&](Index row) {
    const Index label = data.test_labels ? (*data.test_labels)[row].front() : -1;
    return label < data.labels.sets.classes() ? class_cell(data, label) : "";
  };
  std::ostringstream csv;
  csv << duplicates_header << id_names(ids) << '\n';
  for (Index n = 0; const DuplicateSet& set : findings.duplicates) {
    const std::string start = std::to_string(++n) + (set.identical ? ",copy," : ",near copy,");
    for (const Index row : set.rows)
      csv << start << "training," << row << ',' << given_cell(data, row) << id_cells(ids, row)
          << '\n';
    for (const Index row : set.test_rows)
      csv << start << "test," << row << ',' << test_label(row) << test_ids(row) << '\n';
  }
  return csv.str();
}

}  // namespace trainer
