#pragma once

// `save_checkpoint` and `load_checkpoint`; `export_changes` and `merge_changes`.

#include "candor/checkpoint/changes.hpp"
#include "candor/checkpoint/reader.hpp"
#include "candor/checkpoint/stateful.hpp"
#include "candor/checkpoint/writer.hpp"
