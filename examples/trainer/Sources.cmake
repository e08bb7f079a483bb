# What the trainer and the Python package are both made of. `candor_data_sources` go from columns to a
# data set, `candor_trainer_sources` train, and `candor_pipeline_sources` judge and report.
set(candor_data_sources
    data/answers.cpp
    data/cell.cpp
    data/column_roles.cpp
    data/column_table.cpp
    data/columns.cpp
    data/dataset_builder.cpp
    data/dates.cpp
    data/decimal_mark.cpp
    data/encoding.cpp
    data/encoding_records.cpp
    data/ids.cpp
    data/join.cpp
    data/label_cells.cpp
    data/label_copies.cpp
    data/labels.cpp
    data/pictures.cpp
    data/row_names.cpp
    data/scaling.cpp
    data/table.cpp
    data/test_rows.cpp
    data/unicode.cpp
    data/vocabulary.cpp
    data/vote_columns.cpp
    data/votes.cpp)
set(candor_trainer_sources
    checkpoint_file.cpp
    consensus.cpp
    em.cpp
    method.cpp
    methods.cpp
    network.cpp
    optimizer.cpp
    pals.cpp
    prediction.cpp
    progress.cpp
    several_networks.cpp
    training.cpp
    transition_head.cpp)
set(candor_pipeline_sources
    duplicates.cpp
    findings.cpp
    model.cpp
    output/charts.cpp
    output/cleaned.cpp
    output/csv.cpp
    output/png.cpp
    output/report.cpp
    output/review_data.cpp
    output/summary.cpp
    pipeline.cpp)
foreach(part data trainer pipeline)
  list(TRANSFORM candor_${part}_sources PREPEND ${CMAKE_CURRENT_LIST_DIR}/)
endforeach()

foreach(part report.css review.js)
  string(MAKE_C_IDENTIFIER ${part} variable)
  file(READ ${CMAKE_CURRENT_LIST_DIR}/output/${part} ${variable})
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${CMAKE_CURRENT_LIST_DIR}/output/${part})
endforeach()
configure_file(${CMAKE_CURRENT_LIST_DIR}/output/page_parts.hpp.in generated/page_parts.hpp @ONLY)
