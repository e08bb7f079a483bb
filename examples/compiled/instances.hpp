#pragma once

#include <cstdint>
#include <type_traits>

#include "compiled/any_loss.hpp"

// All that candor_compiled holds. A file that includes this calls the library as usual, and leaves
// these templates to the linker. losses.cpp and updaters.cpp each define their own macro as empty.
#ifndef CANDOR_EXTERN_LOSSES
#define CANDOR_EXTERN_LOSSES extern
#endif
#ifndef CANDOR_EXTERN_UPDATERS
#define CANDOR_EXTERN_UPDATERS extern
#endif

// NOLINTBEGIN(bugprone-macro-parentheses): their arguments are types.
namespace candor::detail::instances {

template <class T>
using ShortRows = RowsAcrossLanes<Simd<T, NativeIsa>>;
template <class T>
using LongRows = ClassesAcrossLanes<Simd<T, NativeIsa>>;

template <class L, Field Wanted, class Source>
using Read = std::conditional_t<contains(L::needs, Wanted), Source, Unused>;
template <class L, class T, class Targets, class Candidates>
using KernelOf = Planned<LossKernel<L, const L*, T, T, Read<L, Field::targets, Targets>,
                                    Read<L, Field::candidates, Candidates>>,
                         T>;
template <class L, class T>
using OnLabels = KernelOf<L, T, FromLabels, FromLabels>;
template <class L, class T>
using OnMatrices = KernelOf<L, T, MatrixView<const T>, MatrixView<const std::uint8_t>>;

using SymmetricLoss = Sum<CrossEntropy, ReverseCrossEntropy>;
using ActivePassiveLoss = Sum<NormalizedCrossEntropy, ReverseCrossEntropy>;

using Ids = VectorView<const Index>;
using Floats = MatrixView<const float>;
template <class U>
using ReadOf =
    decltype(std::declval<const U&>().read(par, Ids{}, std::declval<SupervisionBuffer<>&>()));

}  // namespace candor::detail::instances

namespace candor::detail {

#define CANDOR_IN_LAYOUT(Layout, ...)                                                          \
  CANDOR_EXTERN_LOSSES template void run_rows<Layout>(const __VA_ARGS__&, Index, Index, Index, \
                                                      VectorView<Layout::Real>);
#define CANDOR_KERNEL_IN(T, ...)                         \
  CANDOR_IN_LAYOUT(instances::ShortRows<T>, __VA_ARGS__) \
  CANDOR_IN_LAYOUT(instances::LongRows<T>, __VA_ARGS__)
#define CANDOR_LOSS_IN(T, L) \
  CANDOR_KERNEL_IN(T, instances::OnLabels<L, T>) CANDOR_KERNEL_IN(T, instances::OnMatrices<L, T>)
#define CANDOR_LOSS_KERNELS(L) CANDOR_LOSS_IN(float, L) CANDOR_LOSS_IN(double, L)

/// The losses that are compiled, and that `erase` takes.
#define CANDOR_EACH_LOSS(X)                       \
  X(candor::ClassifierConsistent)                 \
  X(candor::CrossEntropy)                         \
  X(candor::Evidential)                           \
  X(candor::Focal)                                \
  X(candor::GeneralizedCrossEntropy)              \
  X(candor::MeanAbsoluteError)                    \
  X(candor::NegativeLearning)                     \
  X(candor::NormalizedCrossEntropy)               \
  X(candor::NormalizedFocal)                      \
  X(candor::PartiallyHuberized)                   \
  X(candor::ReverseCrossEntropy)                  \
  X(candor::Sparse<candor::CrossEntropy>)         \
  X(candor::detail::instances::ActivePassiveLoss) \
  X(candor::detail::instances::SymmetricLoss)

CANDOR_EACH_LOSS(CANDOR_LOSS_KERNELS)

#define CANDOR_SUMS_IN_LAYOUT(Layout, T, ...)                                          \
  CANDOR_EXTERN_UPDATERS template void reduce_rows<Layout>(                            \
      const __VA_ARGS__&, Index, Index, double, std::plus<>, VectorView<Layout::Real>, \
      VectorView<T>);
#define CANDOR_SUMS_IN(T, ...)                                   \
  CANDOR_SUMS_IN_LAYOUT(instances::ShortRows<T>, T, __VA_ARGS__) \
  CANDOR_SUMS_IN_LAYOUT(instances::LongRows<T>, T, __VA_ARGS__)
#define CANDOR_EM_IN(T)                                       \
  CANDOR_SUMS_IN(T, Planned<CleanSoftmaxKernel<T, false>, T>) \
  CANDOR_SUMS_IN(T, Planned<EmKernel<T, T, T>, T>)            \
  CANDOR_SUMS_IN(T, ScaledTotalKernel<T>)                     \
  CANDOR_KERNEL_IN(T, CleanGradientKernel<T, T>)              \
  CANDOR_KERNEL_IN(T, LogProbabilityKernel<PlainSoftmax, T, T>)

CANDOR_EM_IN(float)
CANDOR_EM_IN(double)
CANDOR_SUMS_IN(float, PoolSlopeKernel)
CANDOR_KERNEL_IN(float, ListedSlopeKernel)
CANDOR_KERNEL_IN(float, PoolKernel)
CANDOR_KERNEL_IN(float, LogRatioKernel)
CANDOR_KERNEL_IN(float, ListKernel<float>)
CANDOR_KERNEL_IN(float, RestKernel<float>)

// The steps that take longest to compile. Tests run them on both executors.
#define CANDOR_STEPS_ON(E)                                                                       \
  CANDOR_EXTERN_UPDATERS template void exact_graph(const E&, instances::Floats, Metric, Index,   \
                                                   NeighbourGraph&);                             \
  CANDOR_EXTERN_UPDATERS template SearchReport approximate_graph(                                \
      const E&, instances::Floats, Index, const DescentGoal&, NeighbourGraph&);                  \
  CANDOR_EXTERN_UPDATERS template PseudoLabels vote_and_select(                                  \
      const E&, const NeighbourGraph&, SetsView, const CandidateSets&, const PseudoLabelSteps&); \
  CANDOR_EXTERN_UPDATERS template LossMixture fit_mixture(                                       \
      const E&, VectorView<const float>, const std::int32_t*, Index, LossMixtureOptions);        \
  CANDOR_EXTERN_UPDATERS template Matrix<float> anchors_of(const E&, instances::Floats,          \
                                                           const LabelShares&, double);          \
  CANDOR_EXTERN_UPDATERS template NoiseFit<TransitionNoise> fit_noise(                           \
      const E&, instances::Floats, const LabelShares&, const TransitionNoise&);                  \
  CANDOR_EXTERN_UPDATERS template TransitionFit<E> fit_transition(                               \
      const E&, instances::Floats, const LabelShares&, const TransitionNoise&);                  \
  CANDOR_EXTERN_UPDATERS template void use_lists(const E&, LabelShares&, Matrix<std::int32_t>,   \
                                                 instances::Floats);

CANDOR_STEPS_ON(Sequential)
CANDOR_STEPS_ON(Parallel)

CANDOR_EXTERN_UPDATERS template WeighedEvidence held_out_and_groups(
    const Parallel&, instances::Floats, const LabelShares&, const HeldOutOptions&, AutoIndex&);
CANDOR_EXTERN_UPDATERS template EvidenceFit evidence_and_classifier(const Parallel&, PreparedPoints,
                                                                    const Evidence&,
                                                                    const HeldOutOptions&,
                                                                    AutoIndex&, const Scorer&);
CANDOR_EXTERN_UPDATERS template PreparedPoints points_of(const Parallel&, instances::Floats,
                                                         const LabelShares&, const PointOptions&,
                                                         AutoIndex&);
CANDOR_EXTERN_UPDATERS template std::pair<WeighedEvidence, Matrix<float>> weigh(
    const Parallel&, const Evidence&, Matrix<float>, const Scorer&, const TrainingPoints&,
    EstimateOptions, const Matrix<std::int32_t>&);

}  // namespace candor::detail

namespace candor {

#define CANDOR_UPDATER(U)                                                                    \
  CANDOR_EXTERN_UPDATERS template void U::begin_epoch(const Parallel&, Progress);            \
  CANDOR_EXTERN_UPDATERS template detail::instances::ReadOf<U> U::read(                      \
      const Parallel&, detail::instances::Ids, SupervisionBuffer<>&) const;                  \
  CANDOR_EXTERN_UPDATERS template void Stateful<U>::save(const Parallel&, CheckpointWriter&) \
      const;                                                                                 \
  CANDOR_EXTERN_UPDATERS template void Stateful<U>::load(const Parallel&, CheckpointReader&);
#define CANDOR_UPDATE(U)                                                                  \
  CANDOR_EXTERN_UPDATERS template void U::update(const Parallel&, detail::instances::Ids, \
                                                 detail::instances::Floats);

CANDOR_UPDATER(BasicComplementaryLabels<Host>)
CANDOR_UPDATER(BasicConsensus<Host>)
CANDOR_UPDATER(BasicPlsPrior<Host>)
CANDOR_UPDATER(BasicTransitionEm<Host>)
CANDOR_UPDATER(KnnPseudoLabeller<>)
CANDOR_UPDATE(BasicConsensus<Host>)
CANDOR_UPDATE(BasicPlsPrior<Host>)
CANDOR_UPDATE(BasicTransitionEm<Host>)
CANDOR_UPDATE(Proden<>)
CANDOR_UPDATE(Redistribution<>)

}  // namespace candor
// NOLINTEND(bugprone-macro-parentheses)
