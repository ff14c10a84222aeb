add_library(markova STATIC
  about.cpp
  core/archive.cpp
  core/array.cpp
  core/buffer.cpp
  core/checks.cpp
  core/join.cpp
  core/linear_algebra.cpp
  core/matching.cpp
  core/names.cpp
  core/observations.cpp
  core/parallel.cpp
  core/probability.cpp
  core/quote.cpp
  core/random.cpp
  core/scratch.cpp
  core/shape.cpp
  core/table.cpp
  core/unicode.cpp
  core/utf8.cpp
  emission/alphabet.cpp
  emission/bernoulli.cpp
  emission/bigram.cpp
  emission/case_density.cpp
  emission/categorical.cpp
  emission/column_scale.cpp
  emission/column_words.cpp
  emission/columns.cpp
  emission/columns_family.cpp
  emission/custom.cpp
  emission/custom_definition.cpp
  emission/custom_density.cpp
  emission/emission.cpp
  emission/gamma.cpp
  emission/gaussian.cpp
  emission/gaussian_diagonal.cpp
  emission/gaussian_full.cpp
  emission/gaussian_gaps.cpp
  emission/gaussian_mixture.cpp
  emission/gaussian_update.cpp
  emission/law.cpp
  emission/log_normal.cpp
  emission/multinomial.cpp
  emission/negative_binomial.cpp
  emission/open_vocabulary.cpp
  emission/parameter_reader.cpp
  emission/poisson.cpp
  emission/precomputed.cpp
  emission/quantiles.cpp
  emission/registry.cpp
  emission/regression.cpp
  emission/regression_density.cpp
  emission/rules.cpp
  emission/spelling.cpp
  emission/student_t.cpp
  emission/tails.cpp
  emission/von_mises.cpp
  emission/zero_inflated.cpp
  hmm/batches/batches.cpp
  hmm/batches/exchange.cpp
  hmm/batches/fingerprint.cpp
  hmm/batches/outline.cpp
  hmm/batches/partitions.cpp
  hmm/batches/questions.cpp
  hmm/batches/source.cpp
  hmm/batches/statistics.cpp
  hmm/batches/sums.cpp
  hmm/batches/survey.cpp
  hmm/batches/transfers.cpp
  hmm/bound.cpp
  hmm/checking.cpp
  hmm/classifier.cpp
  hmm/covariates.cpp
  hmm/durations/ages.cpp
  hmm/durations/checks.cpp
  hmm/durations/exact.cpp
  hmm/durations/form.cpp
  hmm/durations/long_stays.cpp
  hmm/durations/oldest_age.cpp
  hmm/durations/openings.cpp
  hmm/durations/stay_law.cpp
  hmm/durations/update.cpp
  hmm/durations/variations.cpp
  hmm/durations/watch.cpp
  hmm/dynamics.cpp
  hmm/engine/cell_reader.cpp
  hmm/engine/engine.cpp
  hmm/engine/forgetting.cpp
  hmm/engine/ledger.cpp
  hmm/engine/max_plus_recursion.cpp
  hmm/engine/move_reader.cpp
  hmm/engine/plan.cpp
  hmm/engine/recursion.cpp
  hmm/engine/scaled_recursion.cpp
  hmm/engine/schedule.cpp
  hmm/engine/sweep.cpp
  hmm/engine/wide_recursion.cpp
  hmm/enumeration.cpp
  hmm/evaluation.cpp
  hmm/forecast.cpp
  hmm/hmm.cpp
  hmm/inference.cpp
  hmm/labels.cpp
  hmm/links.cpp
  hmm/logit.cpp
  hmm/model.cpp
  hmm/online/filter.cpp
  hmm/online/forecaster.cpp
  hmm/online/line_forecast.cpp
  hmm/online/normal_mixture.cpp
  hmm/online/step_reader.cpp
  hmm/online/stream.cpp
  hmm/online/survivors.cpp
  hmm/online/symbol_table.cpp
  hmm/paths/best.cpp
  hmm/paths/sampled.cpp
  hmm/paths/sequences.cpp
  hmm/reference.cpp
  hmm/sampling.cpp
  hmm/second_order.cpp
  hmm/segmentation.cpp
  hmm/step_moves.cpp
  hmm/training/assignment.cpp
  hmm/training/bootstrap.cpp
  hmm/training/chain_update.cpp
  hmm/training/checkpoint.cpp
  hmm/training/classes.cpp
  hmm/training/climb.cpp
  hmm/training/coordinates.cpp
  hmm/training/data.cpp
  hmm/training/driving_moments.cpp
  hmm/training/excerpt.cpp
  hmm/training/explorer.cpp
  hmm/training/extent.cpp
  hmm/training/features.cpp
  hmm/training/fit.cpp
  hmm/training/forms.cpp
  hmm/training/logit_search.cpp
  hmm/training/logit_start.cpp
  hmm/training/logit_update.cpp
  hmm/training/measures.cpp
  hmm/training/monitor.cpp
  hmm/training/option_checks.cpp
  hmm/training/rearrangements.cpp
  hmm/training/report.cpp
  hmm/training/search.cpp
  hmm/training/selection.cpp
  hmm/training/setup.cpp
  hmm/training/starting_model.cpp
  hmm/training/starts.cpp
  hmm/training/stationary_update.cpp
  hmm/training/statistics.cpp
  hmm/training/stepwise.cpp
  hmm/training/supervised.cpp
  hmm/training/trainer.cpp
  kernels/contraction.cpp
  kernels/densities.cpp
  kernels/elementary.cpp
  kernels/logit.cpp
  kernels/max_plus.cpp
  kernels/one_step.cpp
  kernels/scaled.cpp
  kernels/sums.cpp
  kernels/target.cpp
  kernels/transfer.cpp
  kernels/wide.cpp
  progress.cpp)
add_library(markova::markova ALIAS markova)

target_compile_features(markova PUBLIC cxx_std_23)
target_include_directories(markova
  PUBLIC "$<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>"
  PRIVATE "${CMAKE_CURRENT_SOURCE_DIR}")
# Libraries of headers alone are marked BUILD_INTERFACE, since an installed Markova needs none.
target_link_libraries(markova PRIVATE hwy::hwy TBB::tbb Threads::Threads fmt::fmt markova::utf8proc
  $<BUILD_INTERFACE:Eigen3::Eigen> $<BUILD_INTERFACE:Boost::headers>)
set_source_files_properties(about.cpp PROPERTIES COMPILE_DEFINITIONS MARKOVA_VERSION="${PROJECT_VERSION}")
markova_warnings(markova)
markova_precompile(markova)

add_subdirectory(chain)
add_subdirectory(io)
add_subdirectory(network)

# Kernels include themselves once for each vector target.
markova_compile_in_groups(markova EXCEPT "kernels/|about|core/linear_algebra")

if(MARKOVA_SANITIZE)
  # Watching scopes puts every vector in memory, which makes the kernels slow to compile and run.
  get_target_property(kernels markova SOURCES)
  list(FILTER kernels INCLUDE REGEX "^kernels/")
  set_source_files_properties(${kernels} PROPERTIES COMPILE_OPTIONS -fno-sanitize-address-use-after-scope)
endif()
