#pragma once

#include <cstdint>

// PyPI's XGBoost has the library without its header. These are the functions that Candor calls.
// NOLINTBEGIN: the names are XGBoost's.
using bst_ulong = std::uint64_t;
using DMatrixHandle = void*;
using BoosterHandle = void*;

extern "C" {
const char* XGBGetLastError();
int XGDMatrixCreateFromMat_omp(const float*, bst_ulong, bst_ulong, float, DMatrixHandle*, int);
int XGDMatrixSetStrFeatureInfo(DMatrixHandle, const char*, const char**, bst_ulong);
int XGDMatrixFree(DMatrixHandle);
int XGBoosterCreate(const DMatrixHandle*, bst_ulong, BoosterHandle*);
int XGBoosterFree(BoosterHandle);
int XGBoosterSetParam(BoosterHandle, const char*, const char*);
int XGBoosterTrainOneIter(BoosterHandle, DMatrixHandle, int, const char*, const char*);
int XGBoosterPredictFromDMatrix(BoosterHandle, DMatrixHandle, const char*, const bst_ulong**,
                                bst_ulong*, const float**);
int XGBoosterSlice(BoosterHandle, int, int, int, BoosterHandle*);
int XGBoosterSaveModelToBuffer(BoosterHandle, const char*, bst_ulong*, const char**);
int XGBoosterLoadModelFromBuffer(BoosterHandle, const void*, bst_ulong);
}
// NOLINTEND
